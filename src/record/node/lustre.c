// The Lustre client's counters for each mounted file system.
#include <errno.h>

#include "record/node/source.h"

// The "stats" file has moved between versions, and its folder often stays behind with other files in it.
static const char *const places[] = {
	"proc/fs/lustre/llite",
	"sys/fs/lustre/llite",
	"sys/kernel/debug/lustre/llite",
};

// A line is NAME COUNT samples [UNIT], then perhaps LEAST MOST SUM.
enum {
	COUNT,
	SUM
};

static const struct ws_field fields[] = {
	{ "lustre.reads", "", WS_COUNTER, 1, "read_bytes", COUNT },
	{ "lustre.read_bytes", "bytes", WS_COUNTER, 1, "read_bytes", SUM },
	{ "lustre.read_time", "s", WS_COUNTER, 1e-6, "read", SUM },
	{ "lustre.writes", "", WS_COUNTER, 1, "write_bytes", COUNT },
	{ "lustre.write_bytes", "bytes", WS_COUNTER, 1, "write_bytes", SUM },
	{ "lustre.write_time", "s", WS_COUNTER, 1e-6, "write", SUM },
	{ "lustre.opens", "", WS_COUNTER, 1, "open", COUNT },
	{ "lustre.closes", "", WS_COUNTER, 1, "close", COUNT },
	{ "lustre.seeks", "", WS_COUNTER, 1, "seek", COUNT },
	{ "lustre.syncs", "", WS_COUNTER, 1, "fsync", COUNT },
	{ "lustre.getattrs", "", WS_COUNTER, 1, "getattr", COUNT },
	{ "lustre.setattrs", "", WS_COUNTER, 1, "setattr", COUNT },
	{ "lustre.readdirs", "", WS_COUNTER, 1, "readdir", COUNT },
	{ "lustre.creates", "", WS_COUNTER, 1, "create", COUNT },
	{ "lustre.unlinks", "", WS_COUNTER, 1, "unlink", COUNT },
	{ "lustre.mkdirs", "", WS_COUNTER, 1, "mkdir", COUNT },
	{ "lustre.renames", "", WS_COUNTER, 1, "rename", COUNT },
};

static void put_stats(ws_source *source, const char *name, char *text)
{
	// An operation that has never happened has no line.
	double values[G_N_ELEMENTS(fields)] = { 0 };
	for (char *line; (line = ws_text_line(&text));) {
		const char *operation = ws_text_word(&line);
		double row[2];
		row[COUNT] = ws_text_number(&line);
		ws_text_skip(&line, 4);
		row[SUM] = ws_text_number(&line);
		for (size_t i = 0; operation && i < G_N_ELEMENTS(fields); i++) {
			if (g_str_equal(operation, fields[i].key))
				values[i] = row[fields[i].column];
		}
	}
	ws_id file_system = ws_source_resource(source, WS_FILE_SYSTEM, name);
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		ws_source_put(source, file_system, &fields[i], values[i]);
}

// Keeps the first reason that says more than "not here".
static void note_refusal(char **refusal, const char *path)
{
	if (errno != ENOENT && !*refusal)
		*refusal = g_strdup_printf("can't read /%s: %s", path, g_strerror(errno));
}

static bool put_place(ws_source *source, const char *place, char **refusal)
{
	const GPtrArray *names = ws_files_list_cached(source->files, place, source->now);
	if (!names) {
		note_refusal(refusal, place);
		return false;
	}
	bool found = false;
	for (guint i = 0; i < names->len; i++) {
		g_autofree char *path = g_strconcat(place, "/", names->pdata[i], "/stats", NULL);
		char *text = ws_files_read(source->files, path);
		if (!text) {
			note_refusal(refusal, path);
		} else if (g_str_has_prefix(text, "snapshot_time")) {
			put_stats(source, names->pdata[i], text);
			found = true;
		}
	}
	return found;
}

static bool read_lustre(ws_source *source)
{
	g_autofree char *refusal = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		if (put_place(source, places[i], &refusal))
			return true;
	}
	if (!ws_files_has_mount(source->files, "lustre"))
		return ws_source_absent(source, "no Lustre file system is mounted");
	if (refusal)
		return ws_source_fail(source, "Lustre is mounted, but %s", refusal);
	return ws_source_fail(source, "Lustre is mounted, but its statistics are not in /%s, /%s or /%s",
	                      places[0], places[1], places[2]);
}

const struct ws_source_type ws_lustre_source = {
	.name = "lustre",
	.read = read_lustre,
	.sparse = true,
	.costly = true,
};
