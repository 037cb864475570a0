// The callees view: the time of the functions that one function calls, when it calls them.
#include "analyze/views/tally.h"

static void fold(ws_tally *tally, const struct ws_stack *stack)
{
	for (size_t i = 0; i + 1 < stack->depth; i++) {
		const struct ws_resource *callee = stack->functions[i];
		const struct ws_resource *caller = stack->functions[i + 1];
		if (ws_tally_is_chosen(tally, caller))
			ws_tally_credit(tally, stack,
			                (struct ws_credit){
			                        .first = callee->id, .function = callee, .self = i == 0 });
	}
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	static const struct ws_tally_rules rules = {
		.fold = fold,
		.named_cut = WS_CUT_CALLEE,
		.timers = WS_TIMERS_OF_CALLEES,
		.with_totals = true,
		.by_total = true,
	};
	return ws_tally_function_table(request, rules, error);
}

const struct ws_view ws_view_callees = {
	.name = "callees",
	.summary = "the time of what --function NAME calls",
	.options = WS_CODE_OPTIONS | WS_OPTION_BY | WS_OPTION_FUNCTION,
	.needs_function = true,
	.build = build,
};
