#include "analyze/io/reading.h"

#include <string.h>

#include "analyze/sums.h"
#include "model/names.h"

// A tally is large, so only this many are held. Starting afresh leaves one request a file in no pattern.
#define MOST_TALLIES 16384

static const struct ws_resource lost_file = { .id = 1, .type = WS_FILE, .name = WS_FILE_OTHERS };

struct reading {
	const struct ws_io_query *query;
	GHashTable *verdicts; // A file to whether the filter passes it.
	size_t prefix_length; // What metrics have before a counter's name.
	bool found;           // Something was passed on.

	// Neighbouring rows are mostly of one thread and one file.
	ws_id thread_id;
	const struct ws_thread *thread;
	const struct ws_resource *file;
};

static const struct ws_thread *chosen_thread(struct reading *reading, ws_id id)
{
	if (id == reading->thread_id)
		return reading->thread;
	const struct ws_thread *thread = ws_job_thread(reading->query->job, id);
	const struct ws_rank *rank = thread ? thread->process->rank : NULL;
	GHashTable *ranks = reading->query->ranks;
	bool is_chosen = !ranks || (rank && g_hash_table_contains(ranks, GINT_TO_POINTER(rank->number)));
	reading->thread_id = id;
	reading->thread = is_chosen ? thread : NULL;
	return reading->thread;
}

static const struct ws_resource *file_with(struct reading *reading, ws_id id)
{
	if (id == WS_RUN)
		return NULL;
	if (!reading->file || reading->file->id != id) {
		const struct ws_resource *file = ws_run_resource(reading->query->job->run, id);
		reading->file = file ? file : &lost_file;
	}
	return reading->file;
}

static bool is_chosen_file(struct reading *reading, const struct ws_resource *file)
{
	const ws_path_filter *paths = reading->query->paths;
	if (!paths || !file)
		return !paths;
	void *verdict;
	if (!g_hash_table_lookup_extended(reading->verdicts, file, NULL, &verdict)) {
		verdict = GINT_TO_POINTER(ws_path_filter_passes(paths, file->name));
		g_hash_table_insert(reading->verdicts, (void *)file, verdict);
	}
	return verdict;
}

static void pass_event(const struct ws_event *event, void *data)
{
	struct reading *reading = data;
	struct ws_io_operation operation = {
		.thread = chosen_thread(reading, event->thread),
		.op = ws_io_layer_op(reading->query->layer, event->kind),
		.event = event,
	};
	if (!operation.thread || operation.op == WS_IO_OPS)
		return;
	operation.file = file_with(reading, event->resource);
	int64_t new_name = event->arguments[WS_IO_OFFSET];
	if (operation.op == WS_IO_RENAME && new_name != WS_IO_NONE)
		operation.renamed = file_with(reading, (ws_id)new_name);
	if (is_chosen_file(reading, operation.file) ||
	    (reading->query->with_new_names && is_chosen_file(reading, operation.renamed)))
		reading->query->operation(&operation, reading->query->data);
}

gboolean ws_io_read_operations(struct ws_io_query *query, GError **error)
{
	g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
	struct reading reading = { .query = query, .verdicts = verdicts };
	struct ws_visitor visitor = { .event = pass_event, .data = &reading };
	query->window.prefix = ws_io_event_prefix(query->layer);
	gboolean done = ws_run_visit(query->job->run, &query->window, &visitor, error);
	query->window.prefix = NULL;
	return done;
}

static void pass_result(const struct ws_result *result, void *data)
{
	struct reading *reading = data;
	const struct ws_selection *window = &reading->query->window;
	if (result->focus_size != 2)
		return;
	struct ws_result timed = *result;
	if (!timed.start && !timed.end) {
		timed.start = ws_run_start(reading->query->job->run);
		timed.end = ws_run_end(reading->query->job->run);
	}
	struct ws_io_amount amount = {
		.thread = chosen_thread(reading, result->focus[0]),
		.file = file_with(reading, result->focus[1]),
		.counter = ws_io_counter_of_metric(result->metric + reading->prefix_length),
		.value = ws_result_within(&timed, window),
		.start = MAX(timed.start, window->from),
		.end = window->to ? MIN(timed.end, window->to) : timed.end,
	};
	if (!amount.thread || !amount.file || amount.counter == WS_IO_COUNTERS || !(amount.value > 0) ||
	    !is_chosen_file(reading, amount.file))
		return;
	reading->found = true;
	reading->query->amount(&amount, reading->query->data);
}

/** Pass on the counters whose metrics follow the layer's prefix and @kind, and set @found if there are any.
 */
static gboolean read_results(const struct ws_io_query *query, const char *kind, bool *found, GError **error)
{
	static const char *const families[] = { WS_FILE_METRIC_PREFIX, WS_ACCESS_METRIC_PREFIX };
	g_autofree char *prefix = g_strconcat(ws_io_totals_prefix(query->layer), kind, NULL);
	g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
	struct reading reading = { .query = query, .verdicts = verdicts, .prefix_length = strlen(prefix) };
	struct ws_visitor visitor = { .result = pass_result, .data = &reading };
	for (size_t i = 0; i < (query->with_access ? G_N_ELEMENTS(families) : 1); i++) {
		g_autofree char *family = g_strconcat(prefix, families[i], NULL);
		struct ws_selection selection = query->window;
		selection.prefix = family;
		if (!ws_run_visit(query->job->run, &selection, &visitor, error))
			return FALSE;
	}
	*found |= reading.found;
	return TRUE;
}

static void pass_size_range(const struct ws_result *result, void *data)
{
	struct reading *reading = data;
	const char *rest = result->metric + reading->prefix_length;
	const char *range = strchr(rest, '.');
	if (result->focus_size != 2 || !range)
		return;
	const char *dash = strchr(range, '-');
	struct ws_io_amount amount = {
		.thread = chosen_thread(reading, result->focus[0]),
		.file = file_with(reading, result->focus[1]),
		.counter = g_str_has_prefix(rest, "reads.") ? WS_IO_READS : WS_IO_WRITES,
		.value = result->value,
		.least = g_ascii_strtoll(range + 1, NULL, 10),
		.most = dash ? g_ascii_strtoll(dash + 1, NULL, 10) : WS_IO_NONE,
	};
	if (amount.thread && amount.file && amount.value > 0 && is_chosen_file(reading, amount.file))
		reading->query->amount(&amount, reading->query->data);
}

gboolean ws_io_read_size_ranges(const struct ws_io_query *query, GError **error)
{
	g_autofree char *prefix =
	        g_strconcat(ws_io_totals_prefix(query->layer), WS_METRIC_SIZE_RANGE_PREFIX, NULL);
	g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
	struct reading reading = { .query = query, .verdicts = verdicts, .prefix_length = strlen(prefix) };
	struct ws_selection selection = { .prefix = prefix };
	struct ws_visitor visitor = { .result = pass_size_range, .data = &reading };
	return ws_run_visit(query->job->run, &selection, &visitor, error);
}

/** Closing the window ends the visit. */
static void stop_at_event(G_GNUC_UNUSED const struct ws_event *event, void *selection)
{
	((struct ws_selection *)selection)->to = 1;
}

static void stop_at_result(G_GNUC_UNUSED const struct ws_result *result, void *selection)
{
	((struct ws_selection *)selection)->to = 1;
}

static gboolean find_any(const ws_run *node, const char *prefix, bool *found, GError **error)
{
	struct ws_selection selection = { .prefix = prefix };
	struct ws_visitor visitor = { .event = stop_at_event, .result = stop_at_result, .data = &selection };
	gboolean done = ws_run_visit(node, &selection, &visitor, error);
	*found |= selection.to != 0;
	return done;
}

gboolean ws_io_find_bare_totals(const ws_run *node, enum ws_layer layer, bool *found, GError **error)
{
	const char *prefix = ws_io_totals_prefix(layer);
	g_autofree char *totals = g_strconcat(prefix, WS_FILE_METRIC_PREFIX, NULL);
	g_autofree char *dropped = g_strconcat(prefix, WS_DROPPED_IO_PREFIX WS_FILE_METRIC_PREFIX, NULL);
	bool has_detail = false;
	if (!find_any(node, ws_io_event_prefix(layer), &has_detail, error) ||
	    !find_any(node, dropped, &has_detail, error))
		return FALSE;
	return has_detail || find_any(node, totals, found, error);
}

gboolean ws_io_read_detail(struct ws_io_query *query, struct ws_io_estimates *estimates, GError **error)
{
	bool has_only_totals = false;
	if (!ws_io_find_bare_totals(query->job->run, query->layer, &has_only_totals, error))
		return FALSE;
	if (has_only_totals)
		return read_results(query, "", &estimates->totals, error);
	return ws_io_read_operations(query, error) &&
	       read_results(query, WS_DROPPED_IO_PREFIX, &estimates->dropped, error);
}

struct pair {
	struct ws_key key;
	const struct ws_thread *thread;
	const struct ws_resource *file;
	struct ws_io_tally tally;
};

struct tallying {
	const struct ws_io_query *query;
	ws_sums *pairs;
	struct pair *latest;
};

static void pass_tallies(struct tallying *tallying)
{
	const struct ws_io_query *query = tallying->query;
	enum ws_io_counter wanted = query->with_access ? WS_IO_COUNTERS : WS_IO_PLACED;
	for (guint i = 0; i < tallying->pairs->rows->len; i++) {
		const struct pair *pair = tallying->pairs->rows->pdata[i];
		struct ws_io_amount amount = { .thread = pair->thread, .file = pair->file };
		for (amount.counter = 0; amount.counter < wanted; amount.counter++) {
			int64_t value = pair->tally.counters[amount.counter];
			if (value <= 0)
				continue;
			amount.value =
			        ws_io_counter_is_time(amount.counter) ? ws_seconds(value) : (double)value;
			query->amount(&amount, query->data);
		}
	}
	ws_sums_clear(tallying->pairs);
	tallying->latest = NULL;
}

static struct ws_io_tally *tally_of(struct tallying *tallying, const struct ws_io_operation *operation)
{
	struct pair *pair = tallying->latest;
	if (pair && pair->thread == operation->thread && pair->file == operation->file)
		return &pair->tally;
	if (tallying->pairs->rows->len >= MOST_TALLIES)
		pass_tallies(tallying);
	struct ws_key key = { .first = operation->thread->id, .second = operation->file->id };
	pair = ws_sums_row(tallying->pairs, key);
	pair->thread = operation->thread;
	pair->file = operation->file;
	tallying->latest = pair;
	return &pair->tally;
}

static void tally_operation(const struct ws_io_operation *operation, void *data)
{
	struct tallying *tallying = data;
	const struct ws_io_query *query = tallying->query;
	if (!operation->file || operation->event->arguments[WS_IO_ERROR] == WS_IO_UNFINISHED)
		return;

	struct ws_event inside = *operation->event;
	int64_t end = inside.start + inside.duration;
	if (end <= query->window.from)
		return;
	bool ends_inside = !query->window.to || end <= query->window.to;
	inside.start = MAX(inside.start, query->window.from);
	inside.duration = (ends_inside ? end : query->window.to) - inside.start;

	struct ws_io_tally *tally = tally_of(tallying, operation);
	if (ends_inside)
		ws_io_tally_add(tally, operation->op, &inside);
	else
		ws_io_tally_add_sum(tally, operation->op,
		                    &(struct ws_io_sum){ .time = ws_io_event_time(&inside) });
}

static void forward_amount(const struct ws_io_amount *amount, void *data)
{
	const struct tallying *tallying = data;
	tallying->query->amount(amount, tallying->query->data);
}

gboolean ws_io_read_amounts(const struct ws_io_query *query, struct ws_io_estimates *estimates,
                            GError **error)
{
	bool found = false;
	if (!query->window.from && !query->window.to)
		return read_results(query, "", &found, error);

	g_autoptr(ws_sums) pairs = ws_sums_new(sizeof(struct pair));
	struct tallying tallying = { .query = query, .pairs = pairs };
	struct ws_io_query detail = *query;
	detail.operation = tally_operation;
	detail.amount = forward_amount;
	detail.data = &tallying;
	if (!ws_io_read_detail(&detail, estimates, error))
		return FALSE;
	pass_tallies(&tallying);
	return TRUE;
}

bool ws_io_has_layer(const ws_run *run, enum ws_layer layer)
{
	return ws_run_metric(run, ws_io_counter_metric(layer, WS_IO_READS)) ||
	       ws_run_metric(run, ws_io_counter_metric(layer, WS_IO_WRITES)) ||
	       ws_run_metric(run, ws_io_counter_metric(layer, WS_IO_METAS));
}

bool ws_io_lacks_transfers(const ws_run *run, enum ws_layer layer)
{
	g_autofree char *reads = g_strconcat(ws_io_totals_prefix(layer), WS_DROPPED_IO_PREFIX,
	                                     ws_io_counter_metric(WS_LAYER_POSIX, WS_IO_READS), NULL);
	g_autofree char *writes = g_strconcat(ws_io_totals_prefix(layer), WS_DROPPED_IO_PREFIX,
	                                      ws_io_counter_metric(WS_LAYER_POSIX, WS_IO_WRITES), NULL);
	return ws_run_metric(run, reads) || ws_run_metric(run, writes);
}

bool ws_io_is_measured(const ws_run *run, enum ws_layer layer, enum ws_io_counter counter)
{
	// Every format has reads and writes, with their bytes and time. Any offset is in one pattern or
	// another.
	if (counter >= WS_IO_STRIDED && counter <= WS_IO_SEQUENTIAL)
		counter = WS_IO_PLACED;
	return !ws_run_is_imported(run) || counter < WS_IO_METAS ||
	       ws_run_metric(run, ws_io_counter_metric(layer, counter));
}

const struct ws_resource *ws_file_system_of(const ws_run *run, const struct ws_resource *file)
{
	const struct ws_resource *parent = ws_run_resource(run, file->parent);
	return parent && g_str_equal(parent->type, WS_FILE_SYSTEM) ? parent : NULL;
}
