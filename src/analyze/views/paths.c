// The paths view: CPU time at the end of each call path.
#include "analyze/views/tally.h"

static void fold(ws_tally *tally, const struct ws_stack *stack)
{
	bool wanted = !tally->function;
	for (size_t i = 0; !wanted && i < stack->depth; i++)
		wanted = ws_tally_is_chosen(tally, stack->functions[i]);
	if (wanted)
		ws_tally_credit(tally, stack, (struct ws_credit){ .first = stack->frame, .self = true });
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	static const struct ws_tally_rules rules = { .fold = fold };
	g_autoptr(ws_tally) tally = ws_tally_read(request, &rules, error);
	if (!tally)
		return NULL;

	g_autoptr(ws_table) table = ws_table_new();
	ws_add_group_columns(table, request);
	ws_add_column(table, (struct ws_column){ .name = "path", .type = WS_TEXT, .keep_tail = true });
	ws_tally_add_columns(tally, table);
	for (guint i = 0; i < tally->rows->rows->len; i++) {
		const struct ws_tally_row *row = tally->rows->rows->pdata[i];
		g_autofree char *path = ws_frame_path(request->run, row->key.first);
		ws_add_group_cells(table, request, row->thread);
		ws_add_cell(table, ws_text(path));
		ws_tally_add_cells(tally, table, row);
	}
	return ws_tally_add_notes(tally, table, error) ? g_steal_pointer(&table) : NULL;
}

const struct ws_view ws_view_paths = {
	.name = "paths",
	.summary = "CPU time in each call path",
	.options = WS_CODE_OPTIONS | WS_OPTION_BY | WS_OPTION_FUNCTION,
	.build = build,
};
