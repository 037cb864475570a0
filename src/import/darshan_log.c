#include "import/darshan_log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "model/error.h"
#include "model/format.h"
#include "store/files.h"

#define MAGIC 6567223
#define MAGIC_AT 8 // After the version.
#define LONGEST_COMPLAINT 300

static const char *const parsers[] = { "darshan-parser", "darshan-dxt-parser" };

bool ws_is_darshan_log(const char *head, size_t size)
{
	uint64_t magic = 0;
	if (size >= MAGIC_AT + sizeof(magic))
		memcpy(&magic, head + MAGIC_AT, sizeof(magic));
	return magic == MAGIC || GUINT64_SWAP_LE_BE(magic) == MAGIC;
}

bool ws_darshan_parsers_exist(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(parsers); i++) {
		g_autofree char *path = g_find_program_in_path(parsers[i]);
		if (!path)
			return false;
	}
	return true;
}

/** The parsers seek, and the log may have come through a pipe or out of an archive. */
static gboolean save(ws_input *log, const char *path, GError **error)
{
	g_auto(ws_draft) draft = { 0 };
	if (!ws_draft_begin(&draft, path, error))
		return FALSE;
	for (size_t size = 1; size > 0;) {
		const char *bytes = ws_input_bytes(log, &size);
		if (!ws_draft_add(&draft, bytes, size, error))
			return FALSE;
	}
	ws_stream ending = { 0 };
	return ws_input_pass_on_ending(log, &ending, error) && ws_draft_publish(&draft, error);
}

static gboolean report_failure(const char *name, const char *parser, int complaints, GError **error)
{
	char text[LONGEST_COMPLAINT] = { 0 };
	ws_read_at(complaints, text, sizeof(text) - 1, 0);
	g_autofree char *printable = ws_format_printable(g_strstrip(g_strdelimit(text, "\n", ' ')));
	g_clear_error(error);
	return ws_fail(error, WS_ERROR_FORMAT, "%s: %s failed%s%s", name, parser, *text ? ": " : "",
	               printable);
}

static gboolean parse(const char *name, const char *parser, const char *path,
                      gboolean (*take)(ws_input *text, void *data, GError **error), void *data,
                      GError **error)
{
	g_autofree char *complaints_path = g_strconcat(path, ".errors", NULL);
	g_auto(ws_fd) complaints = open(complaints_path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (complaints < 0)
		return ws_fail_errno(error, "can't write %s", complaints_path);
	const char *const words[] = { parser, "--show-incomplete", path, NULL };
	GPid pid;
	int output;
	if (!g_spawn_async_with_pipes_and_fds(
	            NULL, words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, -1, -1,
	            complaints, NULL, NULL, 0, &pid, NULL, &output, NULL, error))
		return FALSE;
	ws_input *text = ws_input_new(name, ws_stream_of_fd(output));
	gboolean is_taken = take(text, data, error);
	ws_input_free(text);

	int status = 0;
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	bool was_not_heard_out = WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE;
	return status == 0 || was_not_heard_out ? is_taken : report_failure(name, parser, complaints, error);
}

gboolean ws_each_darshan_text(ws_input *log, const char *folder,
                              gboolean (*take)(ws_input *text, void *data, GError **error), void *data,
                              GError **error)
{
	g_autofree char *path = g_build_filename(folder, "log.darshan", NULL);
	gboolean is_done = save(log, path, error);
	for (size_t i = 0; is_done && i < G_N_ELEMENTS(parsers); i++)
		is_done = parse(ws_input_name(log), parsers[i], path, take, data, error);
	return is_done;
}
