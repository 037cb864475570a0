// The NFS client's counters for each mount, from /proc/self/mountstats.
#include "record/node/source.h"

#define PATH "proc/self/mountstats"

// The "bytes:" line: what programs read and wrote, the same for direct I/O, then what went to the server.
#define BYTE_COLUMNS 6

static const struct ws_field byte_fields[] = {
	{ "nfs.read_bytes", "bytes", WS_COUNTER, 1, .column = 4 },
	{ "nfs.write_bytes", "bytes", WS_COUNTER, 1, .column = 5 },
};

// The line of one kind of request. The kinds are added up.
enum {
	REQUESTS,
	TRANSMISSIONS,
	TIMEOUTS,
	SENT,
	RECEIVED,
	QUEUED,
	ROUND_TRIP,
	EXECUTION,
	REQUEST_COLUMNS
};

static const struct ws_field request_fields[] = {
	{ "nfs.requests", "", WS_COUNTER, 1, .column = REQUESTS },
	{ "nfs.transmissions", "", WS_COUNTER, 1, .column = TRANSMISSIONS },
	{ "nfs.timeouts", "", WS_COUNTER, 1, .column = TIMEOUTS },
	{ "nfs.queue_time", "s", WS_COUNTER, 1e-3, .column = QUEUED },
	{ "nfs.round_trip_time", "s", WS_COUNTER, 1e-3, .column = ROUND_TRIP },
	{ "nfs.request_time", "s", WS_COUNTER, 1e-3, .column = EXECUTION },
};

static const struct ws_field kind_fields[] = {
	{ "nfs.reads", "", WS_COUNTER, 1, .key = "READ:" },
	{ "nfs.writes", "", WS_COUNTER, 1, .key = "WRITE:" },
	{ "nfs.commits", "", WS_COUNTER, 1, .key = "COMMIT:" },
	{ "nfs.getattrs", "", WS_COUNTER, 1, .key = "GETATTR:" },
	{ "nfs.lookups", "", WS_COUNTER, 1, .key = "LOOKUP:" },
};

static void add_request_kind(ws_source *source, ws_id mount, const char *label, char *line, double *totals)
{
	double row[REQUEST_COLUMNS];
	ws_text_numbers(&line, row, REQUEST_COLUMNS);
	if (isnan(row[REQUEST_COLUMNS - 1]))
		return;
	for (size_t i = 0; i < REQUEST_COLUMNS; i++)
		totals[i] += row[i];
	for (size_t i = 0; i < G_N_ELEMENTS(kind_fields); i++) {
		if (g_str_equal(label, kind_fields[i].key))
			ws_source_put(source, mount, &kind_fields[i], row[REQUESTS]);
	}
}

// Takes the lines up to the next mount's.
static bool put_mount(ws_source *source, ws_id mount, char **text)
{
	bool found = false;
	bool in_requests = false;
	double totals[REQUEST_COLUMNS] = { 0 };
	for (char *line; !g_str_has_prefix(*text, "device ") && (line = ws_text_line(text));) {
		const char *label = ws_text_word(&line);
		if (!label)
			continue;
		if (in_requests) {
			add_request_kind(source, mount, label, line, totals);
		} else if (g_str_equal(label, "per-op")) {
			in_requests = true;
		} else if (g_str_equal(label, "bytes:")) {
			double row[BYTE_COLUMNS];
			ws_text_numbers(&line, row, BYTE_COLUMNS);
			found |=
			        ws_source_put_row(source, mount, byte_fields, G_N_ELEMENTS(byte_fields), row);
		}
	}
	if (in_requests)
		found |= ws_source_put_row(source, mount, request_fields, G_N_ELEMENTS(request_fields),
		                           totals);
	return found;
}

static bool is_nfs(const char *type)
{
	return g_strcmp0(type, "nfs") == 0 || g_strcmp0(type, "nfs4") == 0;
}

static bool read_nfs(ws_source *source)
{
	if (!ws_files_has_mount(source->files, "nfs") && !ws_files_has_mount(source->files, "nfs4"))
		return ws_source_absent(source, "no NFS file system is mounted");
	char *text = ws_files_read(source->files, PATH);
	if (!text)
		return ws_source_unreadable(source, PATH);

	bool found = false;
	for (char *line; (line = ws_text_line(&text));) {
		// device SERVER:PATH mounted on POINT with fstype TYPE
		if (!g_str_has_prefix(line, "device "))
			continue;
		ws_text_skip(&line, 4);
		const char *escaped_point = ws_text_word(&line);
		ws_text_skip(&line, 2);
		if (!is_nfs(ws_text_word(&line)))
			continue;
		g_autofree char *point = g_strcompress(escaped_point);
		found |= put_mount(source, ws_source_resource(source, WS_FILE_SYSTEM, point), &text);
	}
	return found || ws_source_fail(source, "NFS is mounted, but /" PATH " has no statistics for it");
}

const struct ws_source_type ws_nfs_source = {
	.name = "nfs", .read = read_nfs, .sparse = true, .costly = true
};
