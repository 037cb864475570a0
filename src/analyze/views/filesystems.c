// The filesystems view: the calls, bytes and time on each file system.
#include "analyze/views/io_sums.h"

static const struct ws_column columns[] = {
	{ .name = "file_system", .type = WS_TEXT, .keep_tail = true },
	{ .name = "fs_type", .type = WS_TEXT },
	{ .name = "device", .type = WS_TEXT, .data_only = true },
	{ .name = "files", .type = WS_INTEGER },
	{ .name = "opens", .type = WS_INTEGER, .data_only = true },
	{ .name = "reads", .type = WS_INTEGER, .data_only = true },
	{ .name = "writes", .type = WS_INTEGER, .data_only = true },
	{ .name = "metas", .type = WS_INTEGER, .data_only = true },
	{ .name = "syncs", .type = WS_INTEGER, .data_only = true },
	{ .name = "errors", .type = WS_INTEGER, .data_only = true },
	{ .name = "read_bytes", .type = WS_BYTES },
	{ .name = "write_bytes", .type = WS_BYTES },
	{ .name = "read_s", .type = WS_SECONDS },
	{ .name = "write_s", .type = WS_SECONDS },
	{ .name = "meta_s", .type = WS_SECONDS },
	{ .name = "sync_s", .type = WS_SECONDS, .data_only = true },
	{ .name = "io_s", .type = WS_SECONDS, .data_only = true },
	{ .name = "read_bytes_per_s", .type = WS_BYTES },
	{ .name = "write_bytes_per_s", .type = WS_BYTES },
};

static struct ws_cell rate_cell(double bytes, double seconds)
{
	return bytes > 0 && seconds > 0 ? ws_number(bytes / seconds) : WS_UNKNOWN;
}

static void add_cells(ws_table *table, const struct ws_io_row *row)
{
	const struct ws_file_system *file_system = row->label.place.file_system;
	const double *counters = row->counters;
	const struct ws_cell cells[] = {
		ws_text(file_system->mount_point),
		ws_text(file_system->type),
		ws_text(file_system->device),
		ws_integer(row->files),
		ws_io_count_cell(row, WS_IO_OPENS),
		ws_io_count_cell(row, WS_IO_READS),
		ws_io_count_cell(row, WS_IO_WRITES),
		ws_io_count_cell(row, WS_IO_METAS),
		ws_io_count_cell(row, WS_IO_SYNCS),
		ws_io_count_cell(row, WS_IO_ERRORS),
		ws_io_bytes_cell(row, WS_IO_READ_BYTES),
		ws_io_bytes_cell(row, WS_IO_WRITE_BYTES),
		ws_number(counters[WS_IO_READ_TIME]),
		ws_number(counters[WS_IO_WRITE_TIME]),
		ws_number(counters[WS_IO_META_TIME]),
		ws_number(counters[WS_IO_SYNC_TIME]),
		ws_number(ws_io_row_seconds(row)),
		rate_cell(counters[WS_IO_READ_BYTES], counters[WS_IO_READ_TIME]),
		rate_cell(counters[WS_IO_WRITE_BYTES],
		          counters[WS_IO_WRITE_TIME] + ws_io_or_zero(row, WS_IO_SYNC_TIME)),
	};
	WS_ADD_CELLS(table, cells);
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	static const struct ws_io_rules rules = {
		.subject = WS_BY_FILE_SYSTEM,
		.columns = columns,
		.column_count = G_N_ELEMENTS(columns),
		.add_cells = add_cells,
	};
	g_autoptr(ws_io_listing) listing = ws_io_listing_new(request);
	if (!ws_io_sums_read(listing, &rules, error))
		return NULL;
	if (ws_table_rows(listing->table) > 0)
		ws_table_add_note(listing->table,
		                  "Rates are what one thread got while in reads, or in writes and syncs; the "
		                  "bandwidth view has the job's.");
	return ws_io_listing_finish(listing, WS_FROM_TOTALS);
}

const struct ws_view ws_view_filesystems = {
	.name = "filesystems",
	.summary = "the same for each file system, and its speed",
	.options = WS_IO_OPTIONS | WS_OPTION_BY,
	.build = build,
};
