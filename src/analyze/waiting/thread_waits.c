#include "analyze/waiting/thread_waits.h"

#include <math.h>

#include "analyze/gaps.h"
#include "model/locks.h"
#include "model/mpi.h"
#include "model/names.h"
#include "model/openmp.h"

static const struct {
	const char *name;
	const char *prefix;
	const char *missing;
} sources[WS_WAIT_SOURCES] = {
	[WS_FROM_MPI] = { WS_SOURCE_NAME_MPI, WS_METRIC_MPI_PREFIX,
	                  WS_KEY_MISSING_PREFIX WS_SOURCE_NAME_MPI },
	[WS_FROM_LOCKS] = { WS_SOURCE_NAME_LOCKS, WS_METRIC_LOCKS_PREFIX,
	                    WS_KEY_MISSING_PREFIX WS_SOURCE_NAME_LOCKS },
	[WS_FROM_OPENMP] = { WS_SOURCE_NAME_OPENMP, WS_METRIC_OPENMP_PREFIX,
	                     WS_KEY_MISSING_PREFIX WS_SOURCE_NAME_OPENMP },
};

static const struct {
	const char *metric;
	enum ws_wait_source source;
} waits[WS_WAITS] = {
	[WS_WAIT_MPI] = { WS_METRIC_MPI_TIME, WS_FROM_MPI },
	[WS_WAIT_MPI_SETUP] = { WS_METRIC_MPI_SETUP_TIME, WS_FROM_MPI },
	[WS_WAIT_MPI_FILE] = { WS_METRIC_MPI_FILE_TIME, WS_FROM_MPI },
	[WS_WAIT_LOCK] = { WS_METRIC_LOCKS_CONTENDED, WS_FROM_LOCKS },
	[WS_WAIT_BARRIER] = { WS_METRIC_LOCKS_BARRIER, WS_FROM_LOCKS },
	[WS_WAIT_IDLE] = { WS_METRIC_LOCKS_IDLE, WS_FROM_LOCKS },
	[WS_WAIT_OPENMP_BARRIER] = { WS_METRIC_OPENMP_BARRIER, WS_FROM_OPENMP },
	[WS_WAIT_OPENMP_IDLE] = { WS_METRIC_OPENMP_IDLE, WS_FROM_OPENMP },
	[WS_WAIT_OPENMP_PARALLEL] = { WS_METRIC_OPENMP_PARALLEL, WS_FROM_OPENMP },
};

enum ws_wait ws_wait_of(const char *metric)
{
	enum ws_wait wait = 0;
	while (wait < WS_WAITS && !g_str_equal(metric, waits[wait].metric))
		wait++;
	return wait;
}

const char *ws_wait_prefix(enum ws_wait_source source)
{
	return sources[source].prefix;
}

void ws_wait_time_add(struct ws_wait_time *sum, const struct ws_wait_time *time)
{
	for (int wait = 0; wait < WS_WAITS; wait++)
		sum->seconds[wait] += time->seconds[wait];
	for (int source = 0; source < WS_WAIT_SOURCES; source++) {
		sum->measured[source] += time->measured[source];
		sum->unmeasured[source] += time->unmeasured[source];
	}
}

void ws_wait_time_limit(struct ws_wait_time *time, double seconds)
{
	for (int wait = 0; wait < WS_WAITS; wait++)
		time->seconds[wait] = MIN(time->seconds[wait], seconds);
}

static double if_measured(const struct ws_wait_time *time, enum ws_wait_source source, double seconds)
{
	return time->measured[source] ? MAX(seconds, 0) : NAN;
}

double ws_wait_mpi(const struct ws_wait_time *time)
{
	return if_measured(time, WS_FROM_MPI, time->seconds[WS_WAIT_MPI] - time->seconds[WS_WAIT_MPI_FILE]);
}

double ws_wait_mpi_file(const struct ws_wait_time *time)
{
	return if_measured(time, WS_FROM_MPI, time->seconds[WS_WAIT_MPI_FILE]);
}

double ws_wait_lock(const struct ws_wait_time *time)
{
	return if_measured(time, WS_FROM_LOCKS, time->seconds[WS_WAIT_LOCK]);
}

double ws_wait_idle(const struct ws_wait_time *time)
{
	return if_measured(time, WS_FROM_LOCKS, time->seconds[WS_WAIT_BARRIER] + time->seconds[WS_WAIT_IDLE]);
}

double ws_wait_openmp(const struct ws_wait_time *time)
{
	return if_measured(time, WS_FROM_OPENMP,
	                   time->seconds[WS_WAIT_OPENMP_BARRIER] + time->seconds[WS_WAIT_OPENMP_IDLE]);
}

double ws_wait_total(const struct ws_wait_time *time)
{
	const double parts[] = { ws_wait_mpi(time), ws_wait_lock(time), ws_wait_idle(time),
		                 ws_wait_openmp(time) };
	double total = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		total += isnan(parts[i]) ? 0 : parts[i];
	return total;
}

struct reading {
	const ws_job *job;
	struct ws_selection selection;
	struct ws_wait_time *threads;
};

static void add_result(const struct ws_result *result, void *data)
{
	struct reading *reading = data;
	const struct ws_thread *thread = ws_job_thread_of(reading->job, result);
	enum ws_wait wait = ws_wait_of(result->metric);
	if (!thread || result->tool || wait == WS_WAITS)
		return;
	struct ws_wait_time *time = &reading->threads[thread->index];
	time->seconds[wait] += ws_result_within(result, &reading->selection);
	time->measured[waits[wait].source] = 1;
}

/** Whether a thread of @process that has no results of @source, which was collected, really never waited. */
static bool would_be_seen(const ws_run *whole, const ws_job *job, const struct ws_process *process,
                          enum ws_wait_source source)
{
	if (source == WS_FROM_MPI && ws_run_attribute(job->run, process->id, WS_KEY_MPI_RANK))
		return true;
	if (source == WS_FROM_MPI && ws_run_attribute(job->run, process->id, WS_KEY_MPI_UNSEEN))
		return false;
	return !ws_run_attribute(whole, WS_RUN, sources[source].missing) &&
	       !ws_run_attribute(whole, process->host, sources[source].missing) &&
	       !ws_run_attribute(job->run, process->id, WS_KEY_NO_PROBE);
}

static gboolean read_source(struct reading *reading, const ws_run *whole, enum ws_wait_source source,
                            GError **error)
{
	const ws_job *job = reading->job;
	bool was_collected = ws_source_is_listed(whole, sources[source].name);
	reading->selection.prefix = sources[source].prefix;
	struct ws_visitor visitor = { .result = add_result, .data = reading };
	if (!ws_run_visit(job->run, &reading->selection, &visitor, error))
		return FALSE;
	for (guint i = 0; i < job->threads->len; i++) {
		const struct ws_thread *thread = job->threads->pdata[i];
		struct ws_wait_time *time = &reading->threads[i];
		time->measured[source] |= was_collected && would_be_seen(whole, job, thread->process, source);
		time->unmeasured[source] = !time->measured[source];
	}
	return TRUE;
}

struct ws_wait_time *ws_wait_times_read(const ws_run *whole, const ws_job *job, const ws_times *times,
                                        const struct ws_selection *window, GError **error)
{
	g_autofree struct ws_wait_time *threads = g_new0(struct ws_wait_time, job->threads->len + 1);
	struct reading reading = { .job = job, .threads = threads };
	if (window)
		reading.selection = *window;
	for (enum ws_wait_source source = 0; source < WS_WAIT_SOURCES; source++) {
		if (!read_source(&reading, whole, source, error))
			return NULL;
	}
	for (guint i = 0; i < job->threads->len; i++) {
		if (times->threads[i].threads)
			ws_wait_time_limit(&threads[i], ws_time_total(&times->threads[i]));
		else
			threads[i] = (struct ws_wait_time){ 0 };
	}
	return g_steal_pointer(&threads);
}
