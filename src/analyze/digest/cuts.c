#include "analyze/digest/cuts.h"

#include "model/names.h"

ws_id ws_name_id(const char *name)
{
	return ws_resource_id(WS_RUN, WS_FUNCTION, name, WS_RUN);
}

/** Recursion makes the same call many times in a stack. */
static void add_key(GArray *keys, ws_id first, ws_id second)
{
	for (guint i = 0; i < keys->len; i++) {
		const struct ws_key *key = &g_array_index(keys, struct ws_key, i);
		if (key->first == first && key->second == second)
			return;
	}
	struct ws_key key = { .first = first, .second = second };
	g_array_append_val(keys, key);
}

static void by_path(const struct ws_stack *stack, G_GNUC_UNUSED const ws_id *names, GArray *keys)
{
	add_key(keys, stack->frame, 0);
}

static void by_function(const struct ws_stack *stack, G_GNUC_UNUSED const ws_id *names, GArray *keys)
{
	add_key(keys, stack->functions[0]->id, 0);
}

static void by_line(const struct ws_stack *stack, G_GNUC_UNUSED const ws_id *names, GArray *keys)
{
	if (stack->line)
		add_key(keys, stack->line->id, 0);
}

static void by_line_and_function(const struct ws_stack *stack, G_GNUC_UNUSED const ws_id *names, GArray *keys)
{
	if (stack->line)
		add_key(keys, stack->line->id, stack->functions[0]->id);
}

static void by_line_and_name(const struct ws_stack *stack, const ws_id *names, GArray *keys)
{
	if (stack->line)
		add_key(keys, stack->line->id, names[0]);
}

static void by_caller(const struct ws_stack *stack, const ws_id *names, GArray *keys)
{
	for (size_t i = 0; i + 1 < stack->depth; i++)
		add_key(keys, stack->functions[i + 1]->id, names[i]);
}

static void by_callee(const struct ws_stack *stack, const ws_id *names, GArray *keys)
{
	for (size_t i = 0; i + 1 < stack->depth; i++)
		add_key(keys, stack->functions[i]->id, names[i + 1]);
}

const struct ws_cut ws_cuts[] = {
	{ .name = WS_CUT_PATH, .group = by_path },
	{ .name = WS_CUT_FUNCTION, .group = by_function },
	{ .name = WS_CUT_LINE, .group = by_line },
	{ .name = WS_CUT_LINE_FUNCTION, .group = by_line_and_function },
	{ .name = WS_CUT_LINE_NAME, .group = by_line_and_name },
	{ .name = WS_CUT_CALLER, .group = by_caller },
	{ .name = WS_CUT_CALLEE, .group = by_callee },
	{ 0 },
};
