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

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	static const struct ws_tally_rules rules = { .fold = fold, .with_lines = true };
	g_autoptr(ws_tally) tally = ws_tally_read(request, &rules, error);
	if (!tally)
		return NULL;

	static const struct ws_column columns[] = {
		{ .name = "file", .type = WS_TEXT, .keep_tail = true },
		{ .name = "line", .type = WS_INTEGER },
		{ .name = "function", .type = WS_TEXT },
	};
	g_autoptr(ws_table) table = ws_table_new();
	ws_add_group_columns(table, request);
	WS_ADD_COLUMNS(table, columns);
	ws_tally_add_columns(tally, table);
	for (guint i = 0; i < tally->rows->rows->len; i++) {
		const struct ws_tally_row *row = tally->rows->rows->pdata[i];
		const struct ws_resource *line = ws_run_resource(request->run, row->key.first);
		ws_add_group_cells(table, request, row->thread);
		ws_add_cell(table, ws_text(ws_run_resource(request->run, line->parent)->name));
		ws_add_cell(table, ws_integer(g_ascii_strtoll(line->name, NULL, 10)));
		ws_add_cell(table, ws_text(row->function->name));
		ws_tally_add_cells(tally, table, row);
	}
	return ws_tally_add_notes(tally, table, error) ? g_steal_pointer(&table) : NULL;
}

const struct ws_view ws_view_lines = {
	.name = "lines",
	.summary = "CPU time on each source line",
	.options = WS_CODE_OPTIONS | WS_OPTION_BY | WS_OPTION_FUNCTION | WS_OPTION_FILE,
	.build = build,
};
