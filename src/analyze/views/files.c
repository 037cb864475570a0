// The files view: the calls, bytes and time of each file.
#include "analyze/views/io_sums.h"

#include "model/roster.h"

#define UNATTRIBUTED "[unattributed]"

static const struct ws_column columns[] = {
	{ .name = "path", .type = WS_TEXT, .keep_tail = true },
	{ .name = "opens", .type = WS_INTEGER },
	{ .name = "reads", .type = WS_INTEGER },
	{ .name = "writes", .type = WS_INTEGER },
	{ .name = "read_bytes", .type = WS_BYTES },
	{ .name = "write_bytes", .type = WS_BYTES },
	{ .name = "read_s", .type = WS_SECONDS },
	{ .name = "write_s", .type = WS_SECONDS },
	{ .name = "meta_s", .type = WS_SECONDS },
	{ .name = "io_s", .type = WS_SECONDS, .data_only = true },
	{ .name = "metas", .type = WS_INTEGER, .data_only = true },
	{ .name = "syncs", .type = WS_INTEGER, .data_only = true },
	{ .name = "sync_s", .type = WS_SECONDS, .data_only = true },
	{ .name = "errors", .type = WS_INTEGER, .data_only = true },
	{ .name = "mapped_bytes", .type = WS_BYTES, .data_only = true },
	{ .name = "file_system", .type = WS_TEXT, .data_only = true },
	{ .name = "fs_type", .type = WS_TEXT, .data_only = true },
	{ .name = "targets", .type = WS_LIST, .data_only = true },
	{ .name = "ranks", .type = WS_LIST, .data_only = true },
	{ .name = "sharing", .type = WS_TEXT, .data_only = true },
};

static void add_cells(ws_table *table, const struct ws_io_row *row)
{
	const struct ws_file *file = row->label.place.file;
	g_autofree char *ranks = ws_file_ranks(file);
	const struct ws_cell cells[] = {
		ws_text(file->path),
		ws_io_count_cell(row, WS_IO_OPENS),
		ws_io_count_cell(row, WS_IO_READS),
		ws_io_count_cell(row, WS_IO_WRITES),
		ws_io_bytes_cell(row, WS_IO_READ_BYTES),
		ws_io_bytes_cell(row, WS_IO_WRITE_BYTES),
		ws_number(row->counters[WS_IO_READ_TIME]),
		ws_number(row->counters[WS_IO_WRITE_TIME]),
		ws_number(row->counters[WS_IO_META_TIME]),
		ws_number(ws_io_row_seconds(row)),
		ws_io_count_cell(row, WS_IO_METAS),
		ws_io_count_cell(row, WS_IO_SYNCS),
		ws_number(row->counters[WS_IO_SYNC_TIME]),
		ws_io_count_cell(row, WS_IO_ERRORS),
		ws_io_bytes_cell(row, WS_IO_MAPPED_BYTES),
		ws_text(file->file_system->mount_point),
		ws_text(file->file_system->type),
		ws_text(file->targets),
		ws_text(ranks),
		ws_io_sharing_cell(row),
	};
	WS_ADD_CELLS(table, cells);
}

static void add_unattributed(ws_table *table, double read, double written)
{
	ws_add_cell(table, ws_text(UNATTRIBUTED));
	for (size_t i = 1; i < G_N_ELEMENTS(columns); i++) {
		if (g_str_equal(columns[i].name, "read_bytes"))
			ws_add_cell(table, ws_number(read));
		else if (g_str_equal(columns[i].name, "write_bytes"))
			ws_add_cell(table, ws_number(written));
		else
			ws_add_cell(table, WS_UNKNOWN);
	}
}

/** Text has no room for every column, so it shows these only where they have something to say. */
static void show_if_used(ws_table *table, const char *name)
{
	int column = ws_table_find_column(table, name);
	bool is_count = g_array_index(table->columns, struct ws_column, column).type == WS_INTEGER;
	for (size_t row = 0; row < ws_table_rows(table); row++) {
		const struct ws_cell *cell = ws_table_cell(table, row, column);
		if (cell->known && (is_count ? cell->integer > 0 : cell->number > 0))
			ws_table_show_column(table, name, true);
	}
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	static const struct ws_io_rules rules = {
		.subject = WS_BY_FILE,
		.with_sharing = true,
		.columns = columns,
		.column_count = G_N_ELEMENTS(columns),
		.add_cells = add_cells,
		.add_unattributed = add_unattributed,
	};
	g_autoptr(ws_io_listing) listing = ws_io_listing_new(request);
	if (!ws_io_sums_read(listing, &rules, error))
		return NULL;
	ws_table *table = listing->table;
	ws_table_truncate(table, ws_view_limit(request));
	show_if_used(table, "sync_s");
	show_if_used(table, "errors");
	show_if_used(table, "mapped_bytes");
	ws_table_show_column(table, "ranks",
	                     request->options->by == WS_BY_DEFAULT &&
	                             ws_run_roster(request->run)->ranks->len > 1);
	if (ws_table_rows(table) > 0)
		ws_table_add_note(table, "Times are thread-seconds in calls; meta_s is of all but reads and "
		                         "writes, syncs included.");
	return ws_io_listing_finish(listing, WS_FROM_TOTALS);
}

const struct ws_view ws_view_files = {
	.name = "files",
	.summary = "each file's calls, bytes and time",
	.options = WS_IO_OPTIONS | WS_OPTION_BY,
	.build = build,
};
