#include "import/formats/darshan.h"

#include <string.h>

#include "import/words.h"

#define FIRST_LINE "# darshan log version:"
#define MOST_LINES_BEFORE 30
#define KEY_PREFIX "darshan."

bool ws_darshan_find_header(ws_input *input)
{
	for (int i = 0; i < MOST_LINES_BEFORE; i++) {
		const char *line = ws_input_line(input);
		if (!line || g_str_has_prefix(line, FIRST_LINE))
			return line != NULL;
	}
	return false;
}

struct header {
	char *command;
	char *job_id;
	int64_t start;
	int64_t ranks;
	double run_time;
	bool is_whole;
};

/** False if @value is not what @key calls for. */
static bool take_field(struct header *header, const char *key, const char *value)
{
	if (g_str_equal(key, "exe"))
		ws_import_offer(&header->command, value);
	if (g_str_equal(key, "jobid") && !g_str_equal(value, "0"))
		ws_import_offer(&header->job_id, value);
	if (g_str_equal(key, "start_time"))
		return ws_parse_seconds(value, &header->start) && header->start > 0;
	if (g_str_equal(key, "nprocs"))
		return ws_parse_integer(value, &header->ranks) && header->ranks > 0 &&
		       header->ranks <= WS_MOST_RANKS;
	if (g_str_equal(key, "run time")) {
		header->is_whole = true;
		return ws_parse_number(value, &header->run_time);
	}
	return true;
}

static gboolean read_header(ws_input *input, struct header *header, GError **error)
{
	if (!ws_darshan_find_header(input))
		return ws_input_fail(input, error, "there is no line \"" FIRST_LINE "\"");
	while (!header->is_whole) {
		char *line = ws_input_line(input);
		if (!line || ws_input_line_is_open(input))
			return ws_input_cut_short(input, error);
		if (line[0] != '#' && *g_strstrip(line))
			return ws_input_fail(input, error, "the header ends before its \"run time\"");
		char *colon = strchr(line, ':');
		if (!colon)
			continue;
		*colon = '\0';
		const char *key = g_strstrip(line + 1);
		const char *value = g_strstrip(colon + 1);
		if (!take_field(header, key, value))
			return ws_input_fail(input, error, "%s can't be \"%.60s\"", key, value);
	}
	if (!header->start || !header->ranks)
		return ws_input_fail(input, error, "the header lacks start_time or nprocs");
	return TRUE;
}

gboolean ws_darshan_survey(ws_input *input, GPtrArray *clues, GError **error)
{
	struct header header = { 0 };
	gboolean is_read = read_header(input, &header, error);
	g_autofree char *command = header.command;
	g_autofree char *job_id = header.job_id;
	if (!is_read)
		return FALSE;
	ws_clue *clue = ws_clue_add(clues, WS_FOUNDS);
	clue->command = g_steal_pointer(&command);
	clue->job_id = g_steal_pointer(&job_id);
	clue->ranks = header.ranks;
	clue->start = header.start;
	clue->start_is_exact = true;

	// A job that was killed has a negative one.
	if (header.run_time >= 0 && header.run_time < (double)WS_MOST_SECONDS)
		clue->end = clue->start + (int64_t)(header.run_time * 1e6 + 0.5) * 1000;
	return TRUE;
}

void ws_darshan_begin(ws_input *input, const ws_clue *clue, ws_import_job *job)
{
	ws_darshan_find_header(input);
	ws_import_offer(&job->command, clue->command);
	job->start = clue->start;
	job->world_size = clue->ranks;
	if (clue->end)
		job->duration = clue->end - clue->start;
	else
		ws_import_warn(
		        job,
		        "the log of job %s has no end, as when a job is killed, so the run ends with its last I/O",
		        clue->job_id ? clue->job_id : "0");
}

static void take_metadata(const char *text, ws_import_job *job)
{
	g_auto(GStrv) parts = g_strsplit(text, "=", 2);
	if (!parts[0] || !parts[1])
		return;
	g_autofree char *key = g_strconcat(KEY_PREFIX, g_strstrip(parts[0]), NULL);
	ws_batch_attribute(job->batch, WS_RUN, key, g_strstrip(parts[1]));
	ws_import_flush(job);
}

gboolean ws_darshan_comment(const ws_input *input, const char *line, ws_import_job *job, GError **error)
{
	if (ws_input_line_is_open(input))
		return TRUE;
	if (g_str_has_prefix(line, FIRST_LINE))
		return ws_input_fail(input, error,
		                     "a second log begins here; keep each in a file of its own");
	const char *metadata = ws_after_prefix(line, "# metadata:");
	const char *user = ws_after_prefix(line, "# uid: ");
	const char *module = ws_after_prefix(line, "# *WARNING*: The ");
	if (metadata)
		take_metadata(metadata, job);
	if (user)
		ws_batch_attribute(job->batch, WS_RUN, KEY_PREFIX "uid", user);
	if (module && strstr(module, "incomplete")) {
		job->is_partial = true;
		ws_import_warn(job,
		               "%s: Darshan ran out of memory for its %.*s module, whose data is incomplete",
		               ws_input_name(input), (int)MIN(strcspn(module, " "), 32), module);
	}
	return TRUE;
}

char *ws_darshan_listed_module(const char *line)
{
	const char *name = ws_after_prefix(line, "# ");
	size_t length = name ? strcspn(name, " ") : 0;
	return length && g_str_has_prefix(name + length, " module: ") ? g_strndup(name, length) : NULL;
}

gboolean ws_darshan_rank(const ws_input *input, const ws_clue *clue, const char *text, int least, int *rank,
                         GError **error)
{
	int64_t number;
	if (!ws_parse_integer(text, &number) || number < least || number >= clue->ranks)
		return ws_input_fail(input, error, "\"%.60s\" is no rank of a job of %d", text,
		                     (int)clue->ranks);
	*rank = (int)number;
	return TRUE;
}
