// The callers view: one function's time, divided among the functions that call it.
#include "analyze/views/tally.h"

static void fold(ws_tally *tally, const struct ws_stack *stack)
{
	for (size_t i = 0; i + 1 < stack->depth; i++) {
		const struct ws_resource *callee = stack->functions[i];
		const struct ws_resource *caller = stack->functions[i + 1];
		if (ws_tally_is_chosen(tally, callee))
			ws_tally_credit(tally, stack,
			                (struct ws_credit){
			                        .first = caller->id, .function = caller, .self = i == 0 });
	}
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	static const struct ws_tally_rules rules = {
		.fold = fold,
		.named_cut = WS_CUT_CALLER,
		.timers = WS_TIMERS_OF_CALLERS,
		.with_totals = true,
		.by_total = true,
	};
	return ws_tally_function_table(request, rules, error);
}

const struct ws_view ws_view_callers = {
	.name = "callers",
	.summary = "the time of --function NAME, by who called it",
	.options = WS_CODE_OPTIONS | WS_OPTION_BY | WS_OPTION_FUNCTION,
	.needs_function = true,
	.build = build,
};
