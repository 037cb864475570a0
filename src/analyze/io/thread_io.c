#include "analyze/io/thread_io.h"

#include "analyze/gaps.h"
#include "model/io.h"
#include "model/names.h"

void ws_io_time_add(struct ws_io_time *sum, const struct ws_io_time *time)
{
	sum->seconds += time->seconds;
	sum->traced += time->traced;
	sum->untraced += time->untraced;
}

static bool was_collected(const ws_run *whole)
{
	if (!ws_run_attribute(whole, WS_RUN, WS_KEY_SOURCES))
		return ws_run_metric(whole, WS_METRIC_IO_TIME);
	return ws_source_is_listed(whole, WS_SOURCE_NAME_IO);
}

/** Whether a thread of @process that has no I/O time really had none. */
static bool is_traced(const ws_run *whole, const ws_job *job, const struct ws_process *process)
{
	const char *missing = WS_KEY_MISSING_PREFIX WS_SOURCE_NAME_IO;
	return was_collected(whole) && !ws_run_attribute(whole, WS_RUN, missing) &&
	       !ws_run_attribute(whole, process->host, missing) &&
	       !ws_run_attribute(job->run, process->id, WS_KEY_NO_PROBE);
}

struct reading {
	const ws_job *job;
	struct ws_selection selection;
	struct ws_io_time *threads;
};

static void add_result(const struct ws_result *result, void *data)
{
	struct reading *reading = data;
	const struct ws_thread *thread = ws_job_thread_of(reading->job, result);
	if (thread && g_str_equal(result->metric, WS_METRIC_IO_TIME))
		reading->threads[thread->index].seconds += ws_result_within(result, &reading->selection);
}

struct ws_io_time *ws_io_times_read(const ws_run *whole, const ws_job *job, const ws_times *times,
                                    const struct ws_selection *window, GError **error)
{
	g_autofree struct ws_io_time *threads = g_new0(struct ws_io_time, job->threads->len + 1);
	struct reading reading = { .job = job, .threads = threads };
	if (window)
		reading.selection = *window;
	reading.selection.prefix = WS_METRIC_IO_TIME;
	struct ws_visitor visitor = { .result = add_result, .data = &reading };
	if (!ws_run_visit(job->run, &reading.selection, &visitor, error))
		return NULL;

	for (guint i = 0; i < job->threads->len; i++) {
		const struct ws_thread *thread = job->threads->pdata[i];
		if (!times->threads[i].threads)
			threads[i] = (struct ws_io_time){ 0 };
		else if (!is_traced(whole, job, thread->process))
			threads[i] = (struct ws_io_time){ .untraced = 1 };
		else
			threads[i] = (struct ws_io_time){
				.seconds = MIN(threads[i].seconds, ws_time_total(&times->threads[i])),
				.traced = 1,
			};
	}
	return g_steal_pointer(&threads);
}
