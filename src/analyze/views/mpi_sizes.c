// The mpi-sizes view: how many messages of each size each MPI function had.
#include <math.h>

#include "analyze/views/mpi_sums.h"
#include "model/format.h"

static const char *const order[] = { "-messages", "function", "rank", "host", "min_bytes", NULL };

static const struct ws_column columns[] = {
	{ .name = "function", .type = WS_TEXT },
	{ .name = "size", .type = WS_TEXT },
	{ .name = "min_bytes", .type = WS_BYTES, .data_only = true },
	{ .name = "max_bytes", .type = WS_BYTES, .data_only = true },
	{ .name = "count", .type = WS_INTEGER },
	{ .name = "share", .type = WS_SHARE, .bar = true },
	{ .name = "messages", .type = WS_INTEGER, .data_only = true },
};

static void add_size(ws_table *table, const struct ws_mpi_sum *sum, int size_class, double messages)
{
	bool is_last = size_class == WS_IO_SIZE_CLASSES - 1;
	double least = size_class ? (double)ws_io_size_limit(size_class - 1) + 1 : 0;
	double most = (double)ws_io_size_limit(size_class);
	g_autofree char *limit = ws_format_bytes(is_last ? least - 1 : most);
	const char *bound = is_last ? "over " : "up to ";
	g_autofree char *size = g_strconcat(least == most ? "" : bound, limit, NULL);
	const struct ws_cell cells[] = {
		ws_text(sum->function),
		ws_text(size),
		ws_number(least),
		is_last ? WS_UNKNOWN : ws_number(most),
		ws_integer(llround(sum->sizes[size_class])),
		ws_share_cell(sum->sizes[size_class], messages),
		ws_integer(llround(messages)),
	};
	WS_ADD_CELLS(table, cells);
}

static void add_rows(ws_table *table, const struct ws_view_request *request, const struct ws_mpi_sum *sum,
                     G_GNUC_UNUSED double group_seconds)
{
	double messages = 0;
	for (int i = 0; i < WS_IO_SIZE_CLASSES; i++)
		messages += sum->sizes[i];
	for (int i = 0; i < WS_IO_SIZE_CLASSES; i++) {
		if (llround(sum->sizes[i]) <= 0)
			continue;
		ws_add_group_cells(table, request, sum->thread);
		add_size(table, sum, i, messages);
	}
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	static const struct ws_mpi_listing listing = {
		.order = order,
		.columns = columns,
		.column_count = G_N_ELEMENTS(columns),
		.add_rows = add_rows,
	};
	ws_table *table = ws_mpi_table(request, &listing, error);
	if (table && ws_table_rows(table) > 0)
		ws_table_add_note(table, "Shares are of the function's messages; a collective is one. A row "
		                         "starts above half its limit.");
	return table;
}

const struct ws_view ws_view_mpi_sizes = {
	.name = "mpi-sizes",
	.summary = "how many messages there were of each size",
	.options = WS_MPI_OPTIONS,
	.build = build,
};
