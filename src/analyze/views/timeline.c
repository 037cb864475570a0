// The timeline view: the states of the ranks' threads, step by step.
#include <math.h>

#include "analyze/sums.h"
#include "analyze/times.h"
#include "analyze/views/columns.h"
#include "model/error.h"

#define DEFAULT_STEPS 20
#define MAX_STEPS 1000000
// The recorder's shortest interval; finer steps would only repeat it.
#define FINEST_DEFAULT_STEP (50 * WS_NS_PER_MS)

static const char *const order[] = { "start", "rank", "host", NULL };

struct row {
	struct ws_key key; // The group and the step's number.
	const struct ws_thread *thread;
	struct ws_time time;
};

struct timeline {
	int64_t start;
	int64_t end;
	int64_t step;
	ws_table *table;
	ws_sums *rows; // Not yet in the table.
	struct ws_time working;

	// Of the node that is being read.
	const struct ws_view_request *request;
	const ws_times *times;
};

/** The first of 50 ms, 100 ms, 200 ms, 500 ms, 1 s ... that fits @length on one screen. */
static int64_t default_step(int64_t length)
{
	static const double growth[] = { 2, 2, 2.5 };
	int64_t step = FINEST_DEFAULT_STEP;
	for (size_t i = 0; (length - 1) / step >= DEFAULT_STEPS; i++)
		step = llround((double)step * growth[i % G_N_ELEMENTS(growth)]);
	return step;
}

static struct ws_selection step_window(const struct timeline *timeline, int64_t number)
{
	int64_t from = timeline->start + number * timeline->step;
	return (struct ws_selection){ .from = from, .to = MIN(from + timeline->step, timeline->end) };
}

static bool is_shown(const struct timeline *timeline, const struct ws_thread *thread)
{
	if (!thread->process->rank || !ws_view_selects(timeline->request, thread->process))
		return false;
	// In a row of its own a helper dilutes nothing.
	return timeline->times->working[thread->index] || timeline->request->options->by == WS_BY_THREAD;
}

static void add_result(const struct ws_result *result, void *data)
{
	struct timeline *timeline = data;
	const struct ws_thread *thread = ws_job_thread_of(timeline->request->job, result);
	enum ws_state state = ws_state_of(result->metric);
	int64_t start = MAX(result->start, timeline->start) - timeline->start;
	int64_t end = MIN(result->end, timeline->end) - timeline->start;
	if (!thread || state == WS_STATES || end <= start || !is_shown(timeline, thread))
		return;

	struct ws_key key = { .group = ws_group_of(timeline->request->options->by, thread) };
	for (int64_t number = start / timeline->step; number * timeline->step < end; number++) {
		key.first = number;
		struct row *row = ws_sums_row(timeline->rows, key);
		struct ws_selection window = step_window(timeline, number);
		row->thread = thread;
		row->time.threads = 1;
		row->time.seconds[state] += ws_result_within(result, &window);
	}
}

static int compare_threads(const void *left, const void *right)
{
	const struct ws_thread *a = (*(const struct row *const *)left)->thread;
	const struct ws_thread *b = (*(const struct row *const *)right)->thread;
	return (a->index > b->index) - (a->index < b->index);
}

static void add_columns(ws_table *table, const struct ws_view_request *request)
{
	static const struct ws_column when[] = {
		{ .name = "start", .type = WS_TIME, .data_only = true },
		{ .name = "end", .type = WS_TIME, .data_only = true },
		{ .name = "from_s", .type = WS_SECONDS },
	};
	WS_ADD_COLUMNS(table, when);
	ws_add_group_columns(table, request);
	ws_add_column(table, (struct ws_column){ .name = "thread_s", .type = WS_SECONDS, .data_only = true });
	ws_add_state_columns(table);
	ws_add_column(table, (struct ws_column){ .name = "running_share", .type = WS_SHARE, .bar = true });
}

static void move_rows_to_table(struct timeline *timeline, const struct ws_view_request *request)
{
	ws_table *table = timeline->table;
	for (guint i = 0; i < timeline->rows->rows->len; i++) {
		const struct row *row = timeline->rows->rows->pdata[i];
		struct ws_selection window = step_window(timeline, (int64_t)row->key.first);
		ws_add_cell(table, ws_integer(window.from));
		ws_add_cell(table, ws_integer(window.to));
		ws_add_cell(table, ws_number(ws_seconds(window.from - ws_run_start(request->run))));
		ws_add_group_cells(table, request, row->thread);
		ws_add_cell(table, ws_number(ws_time_total(&row->time)));
		ws_add_state_cells(table, &row->time);
		ws_add_cell(table, ws_share_cell(ws_time_cpu(&row->time), ws_time_total(&row->time)));
	}
	ws_sums_clear(timeline->rows);
	ws_view_trim(request, table, order);
}

static gboolean add_node(const struct ws_view_request *request, void *data, GError **error)
{
	// Helpers are judged over the whole run, so that a step reads the same in any window.
	g_autoptr(ws_times) times = ws_times_read(request->job, NULL, error);
	if (!times)
		return FALSE;
	struct timeline *timeline = data;
	timeline->request = request;
	timeline->times = times;
	ws_time_add(&timeline->working, &times->all_working);

	struct ws_selection selection = request->window;
	selection.prefix = WS_STATE_METRIC_PREFIX;
	struct ws_visitor visitor = { .result = add_result, .data = timeline };
	if (!ws_run_visit(request->job->run, &selection, &visitor, error))
		return FALSE;
	// No group of --by spans nodes.
	if (request->options->by != WS_BY_DEFAULT) {
		g_ptr_array_sort(timeline->rows->rows, compare_threads);
		move_rows_to_table(timeline, request);
	}
	return TRUE;
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	g_autoptr(ws_table) table = ws_table_new();
	g_autoptr(ws_sums) rows = ws_sums_new(sizeof(struct row));
	int64_t run_end = ws_run_end(request->run);
	struct timeline timeline = {
		.start = MAX(request->window.from, ws_run_start(request->run)),
		.end = request->window.to ? MIN(request->window.to, run_end) : run_end,
		.table = table,
		.rows = rows,
	};
	int64_t length = timeline.end - timeline.start;
	double step = request->options->step;
	timeline.step = step > 0 ? MAX(llround(step * WS_NS_PER_S), 1) : default_step(length);
	if (length / timeline.step > MAX_STEPS) {
		ws_fail(error, WS_ERROR_USAGE, "--step %g makes more than %d steps; use --from and --to",
		        step, MAX_STEPS);
		return NULL;
	}

	add_columns(table, request);
	if (!ws_view_each_node(request, WS_DETAIL, add_node, &timeline, error))
		return NULL;
	move_rows_to_table(&timeline, request);
	ws_table_sort(table, order);
	ws_show_notable_states(table, &timeline.working);
	if (ws_table_rows(table) == 0)
		ws_note_no_times(table, request);
	else
		ws_table_add_note(
		        table,
		        "Thread-seconds of the ranks' %sthreads in steps of %g s; shares are of the row's.",
		        request->options->by == WS_BY_THREAD ? "" : "working ", ws_seconds(timeline.step));
	return g_steal_pointer(&table);
}

const struct ws_view ws_view_timeline = {
	.name = "timeline",
	.summary = "the same states, step by step through the run",
	.options = WS_OPTION_BY | WS_OPTION_RANK | WS_OPTION_WINDOW | WS_OPTION_STEP,
	.build = build,
};
