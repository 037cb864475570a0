// The access view: the order and alignment of reads and writes, and whether processes share files.
#include <math.h>

#include "analyze/views/io_sums.h"

static const struct ws_column columns[] = {
	{ .name = "requests", .type = WS_INTEGER },
	{ .name = "placed", .type = WS_INTEGER, .data_only = true },
	{ .name = "mean_bytes", .type = WS_BYTES },
	{ .name = "pattern", .type = WS_TEXT },
	{ .name = "sequential", .type = WS_SHARE },
	{ .name = "strided", .type = WS_SHARE },
	{ .name = "random", .type = WS_SHARE },
	{ .name = "misaligned", .type = WS_SHARE },
	{ .name = "sharing", .type = WS_TEXT },
	{ .name = "shared", .type = WS_SHARE, .data_only = true },
	{ .name = "io_s", .type = WS_SECONDS, .data_only = true },
};

static const char *pattern_of(const double *counters)
{
	double half = (counters[WS_IO_SEQUENTIAL] + counters[WS_IO_STRIDED] + counters[WS_IO_RANDOM]) / 2;
	if (!(half > 0))
		return NULL;
	if (counters[WS_IO_SEQUENTIAL] > half)
		return "sequential";
	if (counters[WS_IO_STRIDED] > half)
		return "strided";
	return counters[WS_IO_RANDOM] > half ? "random" : "mixed";
}

static void add_cells(ws_table *table, const struct ws_io_row *row)
{
	const double *counters = row->counters;
	double requests = counters[WS_IO_READS] + counters[WS_IO_WRITES];
	double placed = counters[WS_IO_PLACED];
	const struct ws_cell cells[] = {
		ws_integer(llround(requests)),
		ws_io_count_cell(row, WS_IO_PLACED),
		ws_number((counters[WS_IO_READ_BYTES] + counters[WS_IO_WRITE_BYTES]) / requests),
		ws_text(pattern_of(counters)),
		ws_share_cell(counters[WS_IO_SEQUENTIAL], placed),
		ws_share_cell(counters[WS_IO_STRIDED], placed),
		ws_share_cell(counters[WS_IO_RANDOM], placed),
		ws_share_cell(counters[WS_IO_NOT_ALIGNED], placed),
		ws_io_sharing_cell(row),
		ws_share_cell(row->shared_bytes, row->shared_bytes + row->private_bytes),
		ws_number(ws_io_row_seconds(row)),
	};
	WS_ADD_CELLS(table, cells);
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	static const struct ws_io_rules rules = {
		.with_access = true,
		.with_sharing = true,
		.columns = columns,
		.column_count = G_N_ELEMENTS(columns),
		.add_cells = add_cells,
	};
	struct ws_view_options options = *request->options;
	if (options.by == WS_BY_DEFAULT)
		options.by = WS_BY_FILE;
	struct ws_view_request split = *request;
	split.options = &options;

	g_autoptr(ws_io_listing) listing = ws_io_listing_new(&split);
	if (!ws_io_sums_read(listing, &rules, error))
		return NULL;
	if (ws_table_rows(listing->table) > 0)
		ws_table_add_note(
		        listing->table,
		        "Shares are of the row's reads and writes that moved bytes at a known offset; "
		        "order is judged in each thread.");
	return ws_io_listing_finish(listing, WS_FROM_ACCESS);
}

const struct ws_view ws_view_access = {
	.name = "access",
	.summary = "sequential, strided or random; aligned or not; shared or one for each process",
	.options = WS_IO_OPTIONS | WS_IO_SPLITS,
	.build = build,
};
