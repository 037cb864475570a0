#include "record/sources.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "model/names.h"

#define USUAL_BUDGET (INT64_C(256) << 20)
#define SMALLEST_BUDGET (INT64_C(2) << 20)

const char *ws_sources_why_no_time(void)
{
	if (access("/proc/self/schedstat", R_OK) == 0)
		return NULL;
	return "this kernel has no /proc/PID/schedstat (CONFIG_SCHED_INFO), or /proc isn't mounted";
}

const char *ws_sources_why_timer_is_unsafe(void)
{
	// Nothing that could be tried tells this: since 5.10 a CPU timer fires only on the way back to user
	// mode.
	struct utsname system;
	uname(&system);
	if (strverscmp(system.release, "5.10") >= 0)
		return NULL;
	return "before Linux 5.10 the timer sampler's signal can interrupt the job's system calls; "
	       "--sampler timer uses it all the same";
}

// Spool and rings count against the job's memory limit.
static int64_t memory_budget(ws_node *node)
{
	double share = ws_node_memory_limit(node) / 16;
	return (int64_t)CLAMP(share, SMALLEST_BUDGET, USUAL_BUDGET);
}

static ws_perf *open_perf(const struct ws_recording *recording, struct ws_tasks *tasks, int64_t budget,
                          GError **error)
{
	g_autoptr(GArray) tids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	if (recording->settings->command)
		g_array_append_val(tids, recording->job);
	GHashTableIter threads;
	g_hash_table_iter_init(&threads, tasks->threads);
	for (struct ws_thread *thread; g_hash_table_iter_next(&threads, NULL, (void **)&thread);)
		g_array_append_val(tids, thread->tid);

	struct ws_perf_options options = {
		.tids = (const pid_t *)tids->data,
		.tid_count = tids->len,
		.at_exec = recording->settings->command != NULL,
		.period = tasks->sink.period,
		.budget = budget,
	};
	return ws_perf_open(&options, error);
}

static const char *why_no_timer(const struct ws_settings *settings, const struct ws_tasks *tasks)
{
	if (tasks->no_probe)
		return tasks->no_probe;
	return settings->sampler == WS_SAMPLER_TIMER ? NULL : ws_sources_why_timer_is_unsafe();
}

static void note_sampler(const struct ws_sources *sources, const struct ws_settings *settings,
                         struct ws_tasks *tasks, const GError *perf_error)
{
	ws_batch *batch = tasks->batch;
	const char *no_timer = why_no_timer(settings, tasks);
	if (tasks->sink.period && !sources->perf && no_timer) {
		g_autofree char *reason = g_strdup_printf("%s%sthe timer sampler can't be used: %s",
		                                          perf_error ? perf_error->message : "",
		                                          perf_error ? ", and " : "", no_timer);
		ws_batch_missing(batch, tasks->host, "samples", reason);
		tasks->sink.period = 0;
		return;
	}
	if (perf_error) {
		g_autofree char *reason = g_strdup_printf("%s. Static programs get no samples without them",
		                                          perf_error->message);
		ws_batch_missing(batch, tasks->host, "perf", reason);
	}
	if (tasks->sink.period) {
		ws_batch_attribute(batch, WS_RUN, WS_KEY_SAMPLER, sources->perf ? "perf" : "timer");
		ws_batch_attributef(batch, WS_RUN, WS_KEY_RATE, "%d", settings->rate);
	}
}

static void open_probes(struct ws_sources *sources, const struct ws_recording *recording,
                        struct ws_tasks *tasks, int64_t budget)
{
	bool uses_timer = !sources->perf && !why_no_timer(recording->settings, tasks);
	struct ws_probes_options options = {
		.folder = recording->spool,
		.timer_period = uses_timer ? tasks->sink.period : 0,
		.publish_maps = !sources->perf,
		.budget = budget,
	};
	g_autoptr(GError) error = NULL;
	sources->probes = ws_probes_new(&options, &error);
	if (error)
		tasks->no_probe = g_intern_string(error->message);
}

void ws_sources_open(struct ws_sources *sources, const struct ws_recording *recording, struct ws_tasks *tasks)
{
	const struct ws_settings *settings = recording->settings;
	if (!(settings->sources & WS_SOURCE_TIME))
		return;
	const char *no_time = ws_sources_why_no_time();
	if (no_time) {
		ws_batch_missing(tasks->batch, tasks->host, "time", no_time);
		return;
	}
	tasks->accounting = true;
	tasks->no_probe = recording->no_probe;
	if (settings->sources & WS_SOURCE_SAMPLES)
		tasks->sink.period = WS_NS_PER_S / settings->rate;

	int64_t budget = memory_budget(tasks->node);
	g_autoptr(GError) perf_error = NULL;
	if (settings->sampler != WS_SAMPLER_TIMER)
		sources->perf = open_perf(recording, tasks, budget / 2, &perf_error);
	tasks->traced = sources->perf != NULL;
	if (!tasks->no_probe)
		open_probes(sources, recording, tasks,
		            budget - (sources->perf ? ws_perf_size(sources->perf) : 0));
	note_sampler(sources, settings, tasks, perf_error);
}

void ws_sources_close(struct ws_sources *sources)
{
	g_clear_pointer(&sources->perf, ws_perf_close);
	g_clear_pointer(&sources->probes, ws_probes_free);
}
