// Each whole block device, from /proc/diskstats.
#include "record/node/source.h"

#define PATH "proc/diskstats"
#define SECTOR 512 // Whatever the device's own.
#define COLUMNS 17

static const struct ws_field fields[] = {
	{ "disk.reads", "", WS_COUNTER, 1, .column = 0 },
	{ "disk.read_bytes", "bytes", WS_COUNTER, SECTOR, .column = 2 },
	{ "disk.read_time", "s", WS_COUNTER, 1e-3, .column = 3 },
	{ "disk.writes", "", WS_COUNTER, 1, .column = 4 },
	{ "disk.write_bytes", "bytes", WS_COUNTER, SECTOR, .column = 6 },
	{ "disk.write_time", "s", WS_COUNTER, 1e-3, .column = 7 },
	{ "disk.in_flight", "", WS_GAUGE, 1, .column = 8 },
	{ "disk.busy", "s", WS_COUNTER, 1e-3, .column = 9 },
	{ "disk.queue_time", "s", WS_COUNTER, 1e-3, .column = 10 },
	{ "disk.flushes", "", WS_COUNTER, 1, .column = 15 },
};

// Partitions follow their disk, and add a number to its name: sda1, or nvme0n1p1 after a digit.
static bool is_partition(const char *name, const char *disk)
{
	if (!disk || !g_str_has_prefix(name, disk))
		return false;
	const char *rest = name + strlen(disk);
	if (g_ascii_isdigit(rest[-1]))
		return rest[0] == 'p' && g_ascii_isdigit(rest[1]);
	return g_ascii_isdigit(rest[0]);
}

static bool read_disks(ws_source *source)
{
	char *text = ws_files_read(source->files, PATH);
	if (!text)
		return ws_source_unreadable(source, PATH);
	if (!*text)
		return ws_source_absent(source, "the node has no disks");

	bool found = false;
	const char *disk = NULL;
	for (char *line; (line = ws_text_line(&text));) {
		ws_text_skip(&line, 2);
		const char *name = ws_text_word(&line);
		double row[COLUMNS];
		ws_text_numbers(&line, row, COLUMNS);
		if (!name || isnan(row[0]) || is_partition(name, disk))
			continue;
		disk = name;
		ws_id resource = ws_source_resource(source, WS_DISK, name);
		found |= ws_source_put_row(source, resource, fields, G_N_ELEMENTS(fields), row);
	}
	return found || ws_source_malformed(source, PATH);
}

const struct ws_source_type ws_disks_source = { .name = "disks", .read = read_disks, .sparse = true };
