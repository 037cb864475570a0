// The lines view: CPU time on each source line.
#include "analyze/views/tally.h"

static void fold(ws_tally *tally, const struct ws_stack *stack)
{
	if (!ws_tally_has_chosen_line(tally, stack))
		return;
	const struct ws_resource *function = stack->functions[0];
	struct ws_credit credit = {
		.first = stack->line->id, .second = function->id, .function = function, .self = true
	};
	ws_tally_credit(tally, stack, credit);
}

static void add_cells(const ws_tally *tally, ws_table *table, const struct ws_tally_row *row)
{
	const ws_run *run = tally->request->run;
	const struct ws_resource *line = ws_run_resource(run, row->key.first);
	ws_add_cell(table, ws_text(ws_run_resource(run, line->parent)->name));
	ws_add_cell(table, ws_integer(g_ascii_strtoll(line->name, NULL, 10)));
	ws_add_cell(table, ws_text(row->function->name));
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	static const struct ws_column columns[] = {
		{ .name = "file", .type = WS_TEXT, .keep_tail = true },
		{ .name = "line", .type = WS_INTEGER },
		{ .name = "function", .type = WS_TEXT },
	};
	static const struct ws_tally_rules rules = {
		.fold = fold,
		.cut = WS_CUT_LINE_FUNCTION,
		.columns = columns,
		.column_count = G_N_ELEMENTS(columns),
		.add_cells = add_cells,
		.with_lines = true,
	};
	return ws_tally_table(request, &rules, error);
}

const struct ws_view ws_view_lines = {
	.name = "lines",
	.summary = "CPU time on each source line",
	.options = WS_CODE_OPTIONS | WS_OPTION_BY | WS_OPTION_FUNCTION | WS_OPTION_FILE,
	.build = build,
};
