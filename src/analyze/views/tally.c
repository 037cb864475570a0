#include "analyze/views/tally.h"

#include <string.h>

bool ws_tally_covers(const struct ws_view_request *request, const struct ws_process *process)
{
	return (process->rank || request->options->launchers) && ws_view_selects(request, process);
}

bool ws_tally_is_chosen(const ws_tally *tally, const struct ws_resource *function)
{
	return tally->function && g_str_equal(function->name, tally->function);
}

/** Whether @ending is @path, or its last components. */
static bool ends_path(const char *path, const char *ending)
{
	if (!g_str_has_suffix(path, ending))
		return false;
	size_t before = strlen(path) - strlen(ending);
	return before == 0 || path[before - 1] == '/';
}

bool ws_tally_has_chosen_line(const ws_tally *tally, const struct ws_stack *stack)
{
	const struct ws_resource *file =
	        stack->line ? ws_run_resource(tally->request->run, stack->line->parent) : NULL;
	if (!file || (tally->function && !ws_tally_is_chosen(tally, stack->functions[0])))
		return false;
	const char *wanted = tally->request->options->file;
	return !wanted || ends_path(file->name, wanted);
}

void ws_tally_credit(ws_tally *tally, const struct ws_stack *stack, struct ws_credit credit)
{
	const struct ws_view_options *options = tally->request->options;
	struct ws_key key = {
		.group = ws_group_of(options->by, stack->thread),
		.first = credit.first,
		.second = credit.second,
	};
	struct ws_tally_row *row = ws_sums_row(tally->rows, key);
	row->thread = stack->thread;
	if (stack->seconds > row->largest_credit) {
		row->largest_credit = stack->seconds;
		row->function = credit.function;
	}

	double self = credit.self ? stack->seconds : 0;
	double total = row->last_stack != tally->stacks ? stack->seconds : 0;
	row->last_stack = tally->stacks;
	row->self += self;
	row->total += total;
	const struct ws_rank *rank = stack->thread->process->rank;
	if (options->spread && rank)
		row->by_rank[rank->index] += tally->rules->by_total ? total : self;
}

static void add_seconds(ws_sums *sums, uint64_t group, double seconds)
{
	struct ws_keyed_seconds *row = ws_sums_row(sums, (struct ws_key){ .group = group });
	row->seconds += seconds;
}

static bool passes_chosen(const ws_tally *tally, const struct ws_stack *stack)
{
	for (size_t i = 0; tally->function && i < stack->depth; i++) {
		if (ws_tally_is_chosen(tally, stack->functions[i]))
			return true;
	}
	return false;
}

static void add_stack(const struct ws_stack *stack, void *data)
{
	ws_tally *tally = data;
	tally->stacks++;
	tally->seconds += stack->seconds;
	add_seconds(tally->group_seconds, ws_group_of(tally->request->options->by, stack->thread),
	            stack->seconds);
	add_seconds(tally->module_seconds, stack->functions[0]->parent, stack->seconds);

	bool ends_in_chosen = ws_tally_is_chosen(tally, stack->functions[0]);
	if (ends_in_chosen)
		tally->chosen_self += stack->seconds;
	if (passes_chosen(tally, stack))
		tally->chosen_total += stack->seconds;
	if (!stack->line && (ends_in_chosen || !tally->function))
		tally->without_line += stack->seconds;
	tally->rules->fold(tally, stack);
}

/** One thread for each set of threads that the answer needn't tell apart. */
static const struct ws_thread **choose_stand_ins(const struct ws_view_request *request)
{
	const GPtrArray *threads = request->job->threads;
	enum ws_split by = request->options->spread ? WS_BY_RANK : request->options->by;
	const struct ws_thread **stand_ins = g_new0(const struct ws_thread *, threads->len);
	g_autoptr(GHashTable) first_of_group = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < threads->len; i++) {
		struct ws_thread *thread = threads->pdata[i];
		if (!ws_tally_covers(request, thread->process))
			continue;
		void *group = GSIZE_TO_POINTER(ws_group_of(by, thread));
		if (!g_hash_table_contains(first_of_group, group))
			g_hash_table_insert(first_of_group, group, thread);
		stand_ins[i] = g_hash_table_lookup(first_of_group, group);
	}
	return stand_ins;
}

static int compare_rows(const void *left, const void *right, void *data)
{
	const struct ws_tally_row *a = *(const struct ws_tally_row *const *)left;
	const struct ws_tally_row *b = *(const struct ws_tally_row *const *)right;
	const ws_tally *tally = data;
	int by_self = ws_compare_descending(a->self, b->self);
	int by_total = ws_compare_descending(a->total, b->total);
	if (tally->rules->by_total)
		return by_total ? by_total : by_self;
	return by_self ? by_self : by_total;
}

ws_tally *ws_tally_read(const struct ws_view_request *request, const struct ws_tally_rules *rules,
                        GError **error)
{
	size_t spread_size = request->options->spread ? request->job->ranks->len * sizeof(double) : 0;
	g_autoptr(ws_tally) tally = g_new(ws_tally, 1);
	*tally = (ws_tally){
		.request = request,
		.rules = rules,
		.rows = ws_sums_new(sizeof(struct ws_tally_row) + spread_size),
		.group_seconds = ws_sums_new(sizeof(struct ws_keyed_seconds)),
		.module_seconds = ws_sums_new(sizeof(struct ws_keyed_seconds)),
	};
	if (request->options->function) {
		tally->function = ws_function_choose(request->run, request->options->function, error);
		if (!tally->function)
			return NULL;
	}

	g_autofree const struct ws_thread **stand_ins = choose_stand_ins(request);
	struct ws_profile_query query = {
		.window = request->window,
		.stand_ins = stand_ins,
		.with_lines = rules->with_lines,
		.visit = add_stack,
		.data = tally,
	};
	if (!ws_profile_read(request->job, &query, error))
		return NULL;
	g_ptr_array_sort_with_data(tally->rows->rows, compare_rows, tally);
	return g_steal_pointer(&tally);
}

void ws_tally_free(ws_tally *tally)
{
	if (!tally)
		return;
	ws_sums_free(tally->rows);
	ws_sums_free(tally->group_seconds);
	ws_sums_free(tally->module_seconds);
	g_free(tally);
}

static const struct ws_column spread_columns[] = {
	{ .name = "min_s", .type = WS_SECONDS },
	{ .name = "mean_s", .type = WS_SECONDS },
	{ .name = "max_s", .type = WS_SECONDS },
	{ .name = "max_rank", .type = WS_INTEGER },
};

void ws_tally_add_columns(const ws_tally *tally, ws_table *table)
{
	// Text keeps its width for the names: it has one share, or the spread in its place.
	bool spread = tally->request->options->spread;
	bool by_total = tally->rules->by_total;
	const struct ws_column self[] = {
		{ .name = "self_s", .type = WS_SECONDS, .data_only = spread && by_total },
		{ .name = "self_share", .type = WS_SHARE, .data_only = spread || by_total },
	};
	const struct ws_column total[] = {
		{ .name = "total_s", .type = WS_SECONDS, .data_only = spread && !by_total },
		{ .name = "total_share", .type = WS_SHARE, .data_only = spread || !by_total },
	};
	WS_ADD_COLUMNS(table, self);
	if (tally->rules->with_totals)
		WS_ADD_COLUMNS(table, total);
	if (spread)
		WS_ADD_COLUMNS(table, spread_columns);
}

static void add_spread_cells(const ws_tally *tally, ws_table *table, const struct ws_tally_row *row)
{
	const GPtrArray *ranks = tally->request->job->ranks;
	const struct ws_rank *highest = NULL;
	double least = G_MAXDOUBLE;
	double most = 0;
	double sum = 0;
	guint count = 0;
	for (guint i = 0; i < ranks->len; i++) {
		const struct ws_rank *rank = ranks->pdata[i];
		if (!ws_view_selects(tally->request, rank->process))
			continue;
		double seconds = row ? row->by_rank[i] : 0;
		least = MIN(least, seconds);
		sum += seconds;
		count++;
		if (seconds > most) {
			most = seconds;
			highest = rank;
		}
	}
	ws_add_cell(table, count ? ws_number(least) : WS_UNKNOWN);
	ws_add_cell(table, count ? ws_number(sum / count) : WS_UNKNOWN);
	ws_add_cell(table, count ? ws_number(most) : WS_UNKNOWN);
	ws_add_cell(table, highest ? ws_integer(highest->number) : WS_UNKNOWN);
}

void ws_tally_add_cells(const ws_tally *tally, ws_table *table, const struct ws_tally_row *row)
{
	const struct ws_view_options *options = tally->request->options;
	if (!row && options->for_text) {
		// A column of zeros would hide the few lines that matter.
		size_t cells = (tally->rules->with_totals ? 4 : 2) +
		               (options->spread ? G_N_ELEMENTS(spread_columns) : 0);
		for (size_t i = 0; i < cells; i++)
			ws_add_cell(table, WS_UNKNOWN);
		return;
	}

	struct ws_key group = { .group = row ? row->key.group : 0 };
	const struct ws_keyed_seconds *base = ws_sums_row(tally->group_seconds, group);
	double self = row ? row->self : 0;
	double total = row ? row->total : 0;
	ws_add_cell(table, ws_number(self));
	ws_add_cell(table, ws_share_cell(self, base->seconds));
	if (tally->rules->with_totals) {
		ws_add_cell(table, ws_number(total));
		ws_add_cell(table, ws_share_cell(total, base->seconds));
	}
	if (options->spread)
		add_spread_cells(tally, table, row);
}

ws_table *ws_tally_function_table(const ws_tally *tally, GError **error)
{
	static const struct ws_column names[] = {
		{ .name = "function", .type = WS_TEXT },
		{ .name = "module", .type = WS_TEXT },
	};
	g_autoptr(ws_table) table = ws_table_new();
	ws_add_group_columns(table, tally->request);
	WS_ADD_COLUMNS(table, names);
	ws_tally_add_columns(tally, table);
	for (guint i = 0; i < tally->rows->rows->len; i++) {
		const struct ws_tally_row *row = tally->rows->rows->pdata[i];
		ws_add_group_cells(table, tally->request, row->thread);
		ws_add_cell(table, ws_text(row->function->name));
		ws_add_cell(table, ws_text(ws_function_module(tally->request->run, row->function)));
		ws_tally_add_cells(tally, table, row);
	}
	return ws_tally_add_notes(tally, table, error) ? g_steal_pointer(&table) : NULL;
}
