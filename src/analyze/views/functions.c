// The functions view: CPU time in each function, and in all that it calls.
#include "analyze/views/tally.h"

static void fold(ws_tally *tally, const struct ws_stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++) {
		const struct ws_resource *function = stack->functions[i];
		ws_tally_credit(
		        tally, stack,
		        (struct ws_credit){ .first = function->id, .function = function, .self = i == 0 });
	}
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	static const struct ws_tally_rules rules = {
		.fold = fold, .cut = WS_CUT_FUNCTION, .timers = WS_TIMERS_OF_FUNCTIONS, .with_totals = true
	};
	return ws_tally_function_table(request, rules, error);
}

const struct ws_view ws_view_functions = {
	.name = "functions",
	.summary = "CPU time in each function, without and with its callees",
	.options = WS_CODE_OPTIONS | WS_OPTION_BY,
	.build = build,
};
