// The calls and inclusive times in the views of code, where a profiler stated them.
#include "analyze/views/tally.h"
#include "model/foreign.h"

static const struct timer_metric {
	const char *name;
	bool is_of_path;
	bool is_calls;
} timer_metrics[] = {
	{ .name = WS_METRIC_TIMER_CALLS, .is_calls = true },
	{ .name = WS_METRIC_TIMER_TOTAL },
	{ .name = WS_METRIC_TIMER_PATH_CALLS, .is_of_path = true, .is_calls = true },
	{ .name = WS_METRIC_TIMER_PATH_TOTAL, .is_of_path = true },
};

struct figure {
	const struct timer_metric *metric;
	const struct ws_thread *thread; // NULL without --by.
	ws_id code;                     // A function or a frame.
	double value;
};

static void credit(ws_tally *tally, const struct figure *figure, ws_id id, const struct ws_resource *function)
{
	struct ws_key key = { .group = ws_group_of(tally->request->options->by, figure->thread),
		              .first = id };
	struct ws_tally_row *row = ws_sums_row(tally->rows, key);
	row->thread = figure->thread;
	row->function = function;
	row->has_timer = true;
	if (figure->metric->is_calls)
		row->calls += figure->value;
	else
		row->timer_total += figure->value;
}

static void add_of_function(ws_tally *tally, const struct figure *figure)
{
	const struct ws_resource *function = ws_run_resource(tally->request->run, figure->code);
	if (!function)
		return;
	if (!figure->metric->is_calls && ws_tally_is_chosen(tally, function))
		tally->chosen_total += figure->value;
	if (tally->rules->timers == WS_TIMERS_OF_FUNCTIONS)
		credit(tally, figure, function->id, function);
}

/** Whether the innermost call of @stack is made further out too, where its time is counted already. */
static bool is_nested_call(const struct ws_stack *stack)
{
	for (size_t i = 1; i + 1 < stack->depth; i++) {
		if (stack->functions[i] == stack->functions[0] &&
		    stack->functions[i + 1] == stack->functions[1])
			return true;
	}
	return false;
}

static void add_of_path(ws_tally *tally, const struct figure *figure)
{
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	struct ws_stack stack = ws_stack_at(tally->request->run, figure->code, WS_RUN, functions);
	enum ws_timer_rows rows = tally->rules->timers;
	if (rows == WS_TIMERS_OF_PATHS && (!tally->function || ws_tally_passes_chosen(tally, &stack)))
		credit(tally, figure, stack.frame, stack.functions[0]);
	if (stack.depth < 2 || (!figure->metric->is_calls && is_nested_call(&stack)))
		return;
	const struct ws_resource *callee = stack.functions[0];
	const struct ws_resource *caller = stack.functions[1];
	if (rows == WS_TIMERS_OF_CALLERS && ws_tally_is_chosen(tally, callee))
		credit(tally, figure, caller->id, caller);
	if (rows == WS_TIMERS_OF_CALLEES && ws_tally_is_chosen(tally, caller))
		credit(tally, figure, callee->id, callee);
}

static void add_figure(ws_tally *tally, const struct figure *figure)
{
	if (figure->metric->is_of_path)
		add_of_path(tally, figure);
	else
		add_of_function(tally, figure);
}

static void add_from_spreads(ws_tally *tally, const struct timer_metric *metric)
{
	const GPtrArray *sites = ws_spreads_rows(tally->spreads, metric->name, WS_OF_RANKS, WS_UNCUT)->rows;
	for (guint i = 0; i < sites->len; i++) {
		const struct ws_spread *site = sites->pdata[i];
		add_figure(tally,
		           &(struct figure){ .metric = metric, .code = site->key.first, .value = site->sum });
	}
}

struct reading {
	ws_tally *tally;
	const struct ws_view_request *request;
};

static void add_result(const struct ws_result *result, void *data)
{
	const struct reading *reading = data;
	const struct ws_thread *thread = ws_job_thread_of(reading->request->job, result);
	if (!thread || result->focus_size != 2 || !ws_view_selects(reading->request, thread->process))
		return;
	struct figure figure = { .thread = thread, .code = result->focus[1], .value = result->value };
	for (size_t i = 0; i < G_N_ELEMENTS(timer_metrics); i++) {
		figure.metric = &timer_metrics[i];
		if (g_str_equal(result->metric, figure.metric->name))
			add_figure(reading->tally, &figure);
	}
}

gboolean ws_tally_add_timers(ws_tally *tally, const struct ws_view_request *request, GError **error)
{
	if (!tally->has_timers)
		return TRUE;
	struct reading reading = { .tally = tally, .request = request };
	struct ws_selection selection = { .prefix = WS_METRIC_TIMER_PREFIX };
	struct ws_visitor visitor = { .result = add_result, .data = &reading };
	if (request->options->by == WS_BY_DEFAULT) {
		for (size_t i = 0; i < G_N_ELEMENTS(timer_metrics); i++)
			add_from_spreads(tally, &timer_metrics[i]);
	} else if (!ws_run_visit(request->job->run, &selection, &visitor, error)) {
		return FALSE;
	}
	for (guint i = 0; i < tally->rows->rows->len; i++) {
		struct ws_tally_row *row = tally->rows->rows->pdata[i];
		if (row->has_timer)
			row->total = row->timer_total;
	}
	return TRUE;
}
