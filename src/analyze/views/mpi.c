// The views mpi and mpi-sites: the totals of each MPI function, and of each place that calls one.
#include <math.h>

#include "analyze/views/mpi_sums.h"

static const char *const order[] = { "-time_s", "-calls", "function", "rank", "host", NULL };

#define AMOUNT_COLUMNS                                                                                       \
	{ .name = "calls", .type = WS_INTEGER }, { .name = "time_s", .type = WS_SECONDS },                   \
	        { .name = "time_share", .type = WS_SHARE }, { .name = "mean_s", .type = WS_SECONDS },        \
	{                                                                                                    \
		.name = "sent_bytes", .type = WS_BYTES                                                       \
	}

static const struct ws_column function_columns[] = {
	{ .name = "function", .type = WS_TEXT },
	{ .name = "class", .type = WS_TEXT, .data_only = true },
	AMOUNT_COLUMNS,
	{ .name = "received_bytes", .type = WS_BYTES },
};

static const struct ws_column site_columns[] = {
	{ .name = "function", .type = WS_TEXT },
	{ .name = "caller", .type = WS_TEXT },
	{ .name = "file", .type = WS_TEXT, .keep_tail = true, .data_only = true },
	{ .name = "line", .type = WS_INTEGER, .data_only = true },
	AMOUNT_COLUMNS,
	{ .name = "received_bytes", .type = WS_BYTES, .data_only = true },
};

static void add_amounts(ws_table *table, const struct ws_mpi_sum *sum, double group_seconds)
{
	const struct ws_cell cells[] = {
		ws_integer(llround(sum->calls)),
		ws_number(sum->seconds),
		ws_share_cell(sum->seconds, group_seconds),
		llround(sum->calls) > 0 ? ws_number(sum->seconds / sum->calls) : WS_UNKNOWN,
		ws_number(round(sum->sent_bytes)),
		ws_number(round(sum->received_bytes)),
	};
	WS_ADD_CELLS(table, cells);
}

static void add_function(ws_table *table, const struct ws_view_request *request, const struct ws_mpi_sum *sum,
                         double group_seconds)
{
	ws_add_group_cells(table, request, sum->thread);
	ws_add_cell(table, ws_text(sum->function));
	ws_add_cell(table, ws_text(ws_mpi_class_name(ws_mpi_class_of(sum->function))));
	add_amounts(table, sum, group_seconds);
}

static void add_site(ws_table *table, const struct ws_view_request *request, const struct ws_mpi_sum *sum,
                     double group_seconds)
{
	const struct ws_resource *caller = ws_run_resource(request->run, sum->caller);
	const struct ws_resource *line = ws_run_resource(request->run, sum->line);
	const struct ws_resource *file = line ? ws_run_resource(request->run, line->parent) : NULL;
	const struct ws_cell cells[] = {
		ws_text(sum->function),
		ws_text(caller ? caller->name : NULL),
		ws_text(file ? file->name : NULL),
		line ? ws_integer(g_ascii_strtoll(line->name, NULL, 10)) : WS_UNKNOWN,
	};
	ws_add_group_cells(table, request, sum->thread);
	WS_ADD_CELLS(table, cells);
	add_amounts(table, sum, group_seconds);
	if (line)
		ws_table_show_column(table, "line", true);
}

static ws_table *build(const struct ws_view_request *request, const struct ws_mpi_listing *listing,
                       GError **error)
{
	ws_table *table = ws_mpi_table(request, listing, error);
	if (table && ws_table_rows(table) > 0)
		ws_table_add_note(table,
		                  "Times are thread-seconds; shares are of %s time in MPI, with MPI-IO.",
		                  request->options->by == WS_BY_DEFAULT ? "all" : "each group's");
	return table;
}

static ws_table *build_functions(const struct ws_view_request *request, GError **error)
{
	static const struct ws_mpi_listing listing = {
		.order = order,
		.columns = function_columns,
		.column_count = G_N_ELEMENTS(function_columns),
		.add_rows = add_function,
	};
	return build(request, &listing, error);
}

static ws_table *build_sites(const struct ws_view_request *request, GError **error)
{
	static const struct ws_mpi_listing listing = {
		.by_site = true,
		.order = order,
		.columns = site_columns,
		.column_count = G_N_ELEMENTS(site_columns),
		.add_rows = add_site,
	};
	return build(request, &listing, error);
}

const struct ws_view ws_view_mpi = {
	.name = "mpi",
	.summary = "each MPI function's calls, time and bytes",
	.options = WS_MPI_OPTIONS,
	.build = build_functions,
};

const struct ws_view ws_view_mpi_sites = {
	.name = "mpi-sites",
	.summary = "the same for each place that calls one",
	.options = WS_MPI_OPTIONS,
	.build = build_sites,
};
