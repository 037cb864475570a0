#include "analyze/times.h"

#include "analyze/workers.h"
#include "model/locks.h"
#include "model/openmp.h"

struct reading {
	const ws_job *job;
	struct ws_selection selection;
	struct ws_time *threads;
	double *engaged;
};

static void add_result(const struct ws_result *result, void *data)
{
	struct reading *reading = data;
	const struct ws_thread *thread = ws_job_thread_of(reading->job, result);
	enum ws_state state = ws_state_of(result->metric);
	if (!thread || state == WS_STATES)
		return;

	const struct ws_selection *window = &reading->selection;
	int64_t start = window->from ? MAX(result->start, window->from) : result->start;
	int64_t end = window->to ? MIN(result->end, window->to) : result->end;
	if (end <= start && result->end > result->start)
		return;

	struct ws_time *time = &reading->threads[thread->index];
	time->seconds[state] += ws_result_within(result, window);
	time->start = time->threads ? MIN(time->start, start) : start;
	time->end = time->threads ? MAX(time->end, end) : end;
	time->threads = 1;
}

static void add_engagement(const struct ws_result *result, void *data)
{
	struct reading *reading = data;
	const struct ws_thread *thread = ws_job_thread_of(reading->job, result);
	if (thread && g_str_equal(result->metric, reading->selection.prefix))
		reading->engaged[thread->index] += ws_result_within(result, &reading->selection);
}

static gboolean read_engagements(struct reading *reading, GError **error)
{
	static const char *const metrics[] = { WS_METRIC_LOCKS_CONTENDED, WS_METRIC_OPENMP_BARRIER,
		                               WS_METRIC_OPENMP_WORK };
	struct ws_visitor visitor = { .result = add_engagement, .data = reading };
	for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
		reading->selection.prefix = metrics[i];
		if (!ws_run_visit(reading->job->run, &reading->selection, &visitor, error))
			return FALSE;
	}
	return TRUE;
}

static void add_up(const ws_job *job, ws_times *times)
{
	for (guint i = 0; i < job->threads->len; i++) {
		const struct ws_thread *thread = job->threads->pdata[i];
		const struct ws_rank *rank = thread->process->rank;
		const struct ws_time *time = &times->threads[i];
		ws_time_add(&times->processes[thread->process->index], time);
		if (!rank) {
			ws_time_add(&times->all_launchers, time);
		} else if (times->working[i]) {
			ws_time_add(&times->ranks[rank->index], time);
			ws_time_add(&times->all_working, time);
		} else {
			ws_time_add(&times->all_helpers, time);
		}
	}
}

ws_times *ws_times_read(const ws_job *job, const struct ws_selection *window, GError **error)
{
	g_autoptr(ws_times) times = g_new0(ws_times, 1);
	times->threads = g_new0(struct ws_time, job->threads->len);
	times->processes = g_new0(struct ws_time, job->processes->len);
	times->ranks = g_new0(struct ws_time, job->ranks->len);

	g_autofree double *engaged = g_new0(double, job->threads->len);
	struct reading reading = { .job = job, .threads = times->threads, .engaged = engaged };
	if (window)
		reading.selection = *window;
	reading.selection.prefix = WS_STATE_METRIC_PREFIX;
	struct ws_visitor visitor = { .result = add_result, .data = &reading };
	if (!ws_run_visit(job->run, &reading.selection, &visitor, error) ||
	    !read_engagements(&reading, error))
		return NULL;

	times->working = ws_find_workers(job, times->threads, engaged);
	add_up(job, times);
	return g_steal_pointer(&times);
}

void ws_times_free(ws_times *times)
{
	if (!times)
		return;
	g_free(times->threads);
	g_free(times->processes);
	g_free(times->ranks);
	g_free(times->working);
	g_free(times);
}
