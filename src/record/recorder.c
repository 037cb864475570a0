#include "record/recorder.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "model/error.h"
#include "model/names.h"
#include "record/accounts.h"
#include "record/opening.h"
#include "record/sources.h"
#include "record/watch.h"
#include "store/journal.h"

#define FRESH_ENOUGH (5 * WS_NS_PER_MS)
#define MOST_DRAINS 3
#define MOST_BATCHED_ROWS 60000
#define MOST_UNDELIVERED (4 << 20)

/** Something that is done often at first, so that short runs have detail, and less often as the run goes on.
 */
struct pace {
	int64_t shortest;
	int64_t longest;
	int fraction; // Between those, this part of the time so far.
	int64_t due;
};

enum {
	WRAPPER_DESCRIPTOR,
	SIGNAL_DESCRIPTOR,
	FIRST_RING_DESCRIPTOR,
};

struct recorder {
	const struct ws_recording *recording;
	struct ws_tasks tasks;
	struct ws_sources sources;
	ws_journal *journal;
	GArray *descriptors; // struct pollfd
	int64_t start;
	int64_t flushed;
	struct pace observing, reading, node, flushing, delivering;
	bool contended; // A thread lost much of its latest interval in the run queue.
	int64_t last_reading;

	// Its own CPU time: what the batch has been told, and the parts of what it hasn't.
	int64_t reported_cpu;
	int64_t sampling_cpu;
	int64_t node_cpu;
};

static bool is_due(const struct recorder *recorder, struct pace *pace, int64_t now)
{
	if (now < pace->due)
		return false;
	int64_t step = CLAMP((now - recorder->start) / pace->fraction, pace->shortest, pace->longest);
	pace->due = pace->due + step > now ? pace->due + step : now + step;
	return true;
}

static struct pace pace_of(int64_t start, int64_t shortest, int64_t longest, int fraction)
{
	shortest = MIN(shortest, longest);
	return (struct pace){
		.shortest = shortest, .longest = longest, .fraction = fraction, .due = start + shortest
	};
}

static void set_paces(struct recorder *recorder)
{
	int64_t start = ws_now();
	int64_t interval = recorder->recording->settings->interval;
	// Every wake-up takes a CPU from a job that uses them all.
	recorder->observing = pace_of(start, 10 * WS_NS_PER_MS, MIN(100 * WS_NS_PER_MS, interval), 16);
	recorder->reading = pace_of(start, 50 * WS_NS_PER_MS, MIN(WS_NS_PER_S, interval), 6);
	recorder->node = pace_of(start, interval, interval, 1);
	recorder->node.due = start;
	recorder->flushing = pace_of(start, WS_NS_PER_S, 30 * WS_NS_PER_S, 8);
	recorder->delivering = pace_of(start, 10 * WS_NS_PER_S, 600 * WS_NS_PER_S, 4);
}

static int64_t own_cpu(void)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * WS_NS_PER_S + used.tv_nsec;
}

static void notify(const struct ws_recording *recording, enum ws_notice_kind kind, const GError *error)
{
	struct ws_notice notice = { .kind = kind };
	if (error)
		g_strlcpy(notice.problem, error->message, sizeof(notice.problem));
	send(recording->socket, &notice, sizeof(notice), MSG_NOSIGNAL);
}

static bool is_ours(pid_t pid, void *data)
{
	const struct recorder *recorder = data;
	return pid == getpid() || pid == recorder->recording->wrapper ||
	       ws_tasks_process(&recorder->tasks, pid);
}

static void drain_once(struct recorder *recorder, int64_t now)
{
	int64_t before = own_cpu();
	if (recorder->sources.perf)
		ws_perf_drain(recorder->sources.perf, &recorder->tasks, now);
	if (recorder->sources.probes)
		ws_probes_drain(recorder->sources.probes, &recorder->tasks, now);
	recorder->sampling_cpu += own_cpu() - before;

	// What had ended by the drain before this one has now been heard from by every source.
	ws_accounts_sweep(&recorder->tasks, recorder->tasks.drained);
	recorder->tasks.drained = now;
}

// Returns the time up to which it got. Reading a library's symbols takes a while, which leaves it behind
// again.
static int64_t drain(struct recorder *recorder)
{
	for (int pass = 0; pass < MOST_DRAINS; pass++) {
		drain_once(recorder, ws_now());
		if (ws_now() - recorder->tasks.drained < FRESH_ENOUGH)
			break;
	}
	return recorder->tasks.drained;
}

static void read_threads(struct recorder *recorder, int64_t now)
{
	struct ws_tasks *tasks = &recorder->tasks;
	ws_watch_read(tasks);
	recorder->contended = tasks->recent_runqueue > (now - recorder->last_reading) / 10;
	tasks->recent_runqueue = 0;
	recorder->last_reading = now;
}

static void read_node(struct recorder *recorder, int64_t now, bool everything)
{
	if (!(recorder->recording->settings->sources & WS_SOURCE_NODE))
		return;
	int64_t before = own_cpu();
	if (everything)
		ws_node_read(recorder->tasks.node, now, recorder->contended);
	else
		ws_node_watch(recorder->tasks.node, now, recorder->contended);
	recorder->node_cpu += own_cpu() - before;
}

static void add_own_cost(struct recorder *recorder, int64_t now)
{
	ws_batch *batch = recorder->tasks.batch;
	ws_id host = recorder->tasks.host;
	int64_t from = recorder->flushed;
	int64_t cpu = own_cpu();
	ws_batch_amount(batch, host, WS_METRIC_RECORDER_CPU, from, now,
	                ws_seconds(cpu - recorder->reported_cpu));
	ws_batch_amount(batch, host, WS_METRIC_RECORDER_SAMPLING, from, now,
	                ws_seconds(recorder->sampling_cpu));
	ws_batch_amount(batch, host, WS_METRIC_RECORDER_NODE, from, now, ws_seconds(recorder->node_cpu));
	recorder->reported_cpu = cpu;
	recorder->sampling_cpu = 0;
	recorder->node_cpu = 0;
}

static gboolean flush(struct recorder *recorder, int64_t now, GError **error)
{
	struct ws_tasks *tasks = &recorder->tasks;
	now = MAX(now, recorder->flushed);
	ws_accounts_flush(tasks, now);
	add_own_cost(recorder, now);
	if (tasks->dropped)
		ws_batch_amount(tasks->batch, tasks->host, WS_METRIC_DROPPED, recorder->flushed, now,
		                (double)tasks->dropped);
	tasks->dropped = 0;
	ws_batch_amount(tasks->batch, WS_RUN, WS_METRIC_WALL, recorder->flushed, now,
	                ws_seconds(now - recorder->flushed));
	ws_batch_anchor(tasks->batch);
	recorder->flushed = now;

	// Where the spool is full, delivering what waits there makes room.
	if (!ws_journal_append(recorder->journal, tasks->batch, NULL)) {
		ws_journal_deliver(recorder->journal, NULL);
		if (!ws_journal_append(recorder->journal, tasks->batch, error))
			return FALSE;
	}
	ws_batch_clear(tasks->batch);
	return TRUE;
}

static bool is_batch_large(const ws_batch *batch)
{
	return batch->results->len + batch->points->len + batch->resources->len + batch->attributes->len >
	       MOST_BATCHED_ROWS;
}

static gboolean do_what_is_due(struct recorder *recorder, bool urgent, GError **error)
{
	int64_t now = drain(recorder);
	if (is_due(recorder, &recorder->observing, now) && recorder->tasks.accounting)
		ws_watch_observe(&recorder->tasks, now);
	bool reads_threads = is_due(recorder, &recorder->reading, now) || urgent;
	if (reads_threads)
		read_threads(recorder, now);
	if (is_due(recorder, &recorder->node, now))
		read_node(recorder, now, true);
	else if (recorder->contended && reads_threads)
		read_node(recorder, now, false);

	bool flushes =
	        is_due(recorder, &recorder->flushing, now) || is_batch_large(recorder->tasks.batch) || urgent;
	if (!flushes)
		return TRUE;
	if (!flush(recorder, now, error))
		return FALSE;
	// If the store can't take it now, it waits in the spool for the next try.
	bool is_large = ws_journal_size(recorder->journal) > MOST_UNDELIVERED;
	if (is_due(recorder, &recorder->delivering, now) || is_large || urgent)
		ws_journal_deliver(recorder->journal, NULL);
	return TRUE;
}

static void wait_for_work(struct recorder *recorder)
{
	int64_t due = MIN(recorder->observing.due, recorder->node.due);
	int64_t wait = MAX(0, due - ws_now());
	struct timespec timeout = { .tv_sec = wait / WS_NS_PER_S, .tv_nsec = wait % WS_NS_PER_S };
	struct pollfd *descriptors = (struct pollfd *)recorder->descriptors->data;
	ppoll(descriptors, recorder->descriptors->len, &timeout, NULL);

	// A ring whose first task has ended would be ready for ever. It is still drained at every pass.
	for (guint i = FIRST_RING_DESCRIPTOR; i < recorder->descriptors->len; i++) {
		if (descriptors[i].revents & POLLHUP)
			descriptors[i].fd = -1;
	}
}

// Returns with @end filled in, or with its time 0 if the wrapper died without saying how the job ended.
static gboolean follow(struct recorder *recorder, struct ws_job_end *end, GError **error)
{
	struct pollfd *descriptors = (struct pollfd *)recorder->descriptors->data;
	struct pollfd *wrapper = &descriptors[WRAPPER_DESCRIPTOR];
	for (;;) {
		wait_for_work(recorder);
		if (wrapper->revents) {
			if (recv(wrapper->fd, end, sizeof(*end), 0) == sizeof(*end))
				return TRUE;
			wrapper->fd = -1;
		}
		bool is_attached = !recorder->recording->settings->command;
		if (wrapper->fd < 0 && (is_attached || !ws_procfs_is_alive(recorder->recording->job)))
			return TRUE;

		// A scheduler's SIGTERM is followed by SIGKILL, and local storage is wiped.
		struct signalfd_siginfo signal;
		const struct pollfd *signals = &descriptors[SIGNAL_DESCRIPTOR];
		bool urgent = signals->revents && read(signals->fd, &signal, sizeof(signal)) > 0;
		if (!do_what_is_due(recorder, urgent, error))
			return FALSE;
	}
}

static void take_end(struct recorder *recorder, const struct ws_job_end *end)
{
	struct ws_tasks *tasks = &recorder->tasks;
	struct ws_process *root = ws_tasks_process(tasks, tasks->root);
	if (!end->time) {
		ws_batch_missing(tasks->batch, WS_RUN, "status", "whyslow was killed before the job ended");
		return;
	}
	ws_batch_attribute(tasks->batch, tasks->host, WS_KEY_RECORDING, "complete");
	if (!root || end->kind != WS_END_REAPED)
		return;
	root->reaped = end->reaped;
	root->reaped_at = end->time;
	if (end->reading.time) {
		ws_ledger_read(&root->first->ledger, &end->reading, true);
		root->first->ended = end->reading.time;
	}
}

static gboolean finish(struct recorder *recorder, const struct ws_job_end *end, GError **error)
{
	struct ws_tasks *tasks = &recorder->tasks;
	int64_t now = drain(recorder);
	int64_t end_time = end->time ? end->time : now;
	take_end(recorder, end);
	if (tasks->accounting)
		ws_watch_observe(tasks, now);
	read_threads(recorder, now);
	drain(recorder);
	read_node(recorder, ws_now(), true);
	ws_accounts_finish(tasks, end_time);

	int64_t sleeps = 0;
	int64_t peak_bytes = 0;
	ws_procfs_status(getpid(), getpid(), &sleeps, &peak_bytes);
	if (peak_bytes > 0)
		ws_batch_amount(tasks->batch, tasks->host, WS_METRIC_RECORDER_PEAK, 0, 0, (double)peak_bytes);
	// Threads that are still there have been accounted for up to now.
	return flush(recorder, end->kind == WS_END_REAPED ? end_time : ws_now(), error) &&
	       ws_journal_deliver(recorder->journal, error);
}

static void declare_metrics(ws_batch *batch)
{
	ws_accounts_declare(batch);
	ws_batch_metric(batch, WS_METRIC_WALL, "s", WS_GAUGE);
	ws_batch_metric(batch, WS_METRIC_DROPPED, "", WS_GAUGE);
	ws_batch_metric(batch, WS_METRIC_RECORDER_CPU, "s", WS_GAUGE);
	ws_batch_metric(batch, WS_METRIC_RECORDER_SAMPLING, "s", WS_GAUGE);
	ws_batch_metric(batch, WS_METRIC_RECORDER_NODE, "s", WS_GAUGE);
	ws_batch_metric(batch, WS_METRIC_RECORDER_PEAK, "bytes", WS_GAUGE);
}

static void init(struct recorder *recorder, const struct ws_recording *recording)
{
	recorder->recording = recording;
	struct ws_tasks *tasks = &recorder->tasks;
	tasks->batch = ws_batch_new();
	tasks->host = ws_batch_resource(tasks->batch, WS_RUN, WS_HOST, g_get_host_name());
	tasks->environment = recording->environment;
	tasks->names_run = !recording->settings->name;
	tasks->root = recording->job;
	tasks->wrapper = recording->wrapper;
	ws_tasks_init(tasks);
	declare_metrics(tasks->batch);
	ws_batch_attribute(tasks->batch, tasks->host, WS_KEY_RECORDING, "open");

	struct ws_node_options options = {
		.root = ws_opening_root(),
		.host = tasks->host,
		.job = recording->job,
		.is_ours = is_ours,
		.data = recorder,
	};
	tasks->node = ws_node_new(&options, tasks->batch);

	sigset_t endings;
	sigemptyset(&endings);
	sigaddset(&endings, SIGTERM);
	sigaddset(&endings, SIGHUP);
	sigaddset(&endings, SIGINT);
	const struct pollfd descriptors[] = {
		[WRAPPER_DESCRIPTOR] = { .fd = recording->socket, .events = POLLIN },
		[SIGNAL_DESCRIPTOR] = { .fd = signalfd(-1, &endings, SFD_CLOEXEC), .events = POLLIN },
	};
	recorder->descriptors = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
	g_array_append_vals(recorder->descriptors, descriptors, G_N_ELEMENTS(descriptors));
}

static gboolean begin(struct recorder *recorder, GError **error)
{
	const struct ws_recording *recording = recorder->recording;
	struct ws_tasks *tasks = &recorder->tasks;
	g_autofree char *writer = g_strdup_printf("%d", getpid());
	recorder->journal =
	        ws_journal_new(recording->spool, recording->settings->store, recording->key, writer, error);
	if (!recorder->journal)
		return FALSE;
	ws_opening_record(recording, tasks->batch);

	bool attaches = !recording->settings->command;
	recorder->start = ws_now();
	if (attaches && !ws_watch_attach(tasks, recording->job))
		return ws_fail(error, WS_ERROR_FAILED, "process %d has ended", recording->job);
	ws_sources_open(&recorder->sources, recording, tasks);
	if (attaches)
		ws_watch_read_all_maps(tasks);
	if (recorder->sources.perf)
		ws_perf_add_descriptors(recorder->sources.perf, recorder->descriptors);
	return TRUE;
}

// The job's wait for the recorder is no part of the run.
static void let_job_start(struct recorder *recorder)
{
	const struct ws_recording *recording = recorder->recording;
	struct ws_tasks *tasks = &recorder->tasks;
	struct ws_reading so_far = ws_watch_read_waiting(tasks, recording->job);
	notify(recording, WS_NOTICE_READY, NULL);
	recv(recording->socket, &so_far.time, sizeof(so_far.time), 0);
	if (recording->settings->command)
		recorder->start = ws_watch_add_waiting(tasks, recording->job, &so_far)->birth;

	recorder->flushed = recorder->start;
	recorder->last_reading = recorder->start;
	tasks->counted_until = recorder->start;
	set_paces(recorder);
}

static void clear(struct recorder *recorder)
{
	ws_sources_close(&recorder->sources);
	ws_tasks_clear(&recorder->tasks);
	ws_node_free(recorder->tasks.node);
	ws_batch_free(recorder->tasks.batch);
	ws_journal_free(recorder->journal);
	g_array_unref(recorder->descriptors);
}

bool ws_recorder_run(const struct ws_recording *recording)
{
	g_autofree struct recorder *recorder = g_new0(struct recorder, 1);
	init(recorder, recording);
	g_autoptr(GError) error = NULL;
	bool begun = begin(recorder, &error);
	if (begun)
		let_job_start(recorder);
	else
		notify(recording, WS_NOTICE_READY, error);

	struct ws_job_end end = { 0 };
	if (begun && follow(recorder, &end, &error) && end.kind != WS_END_CANCELLED)
		finish(recorder, &end, &error);
	notify(recording, WS_NOTICE_DONE, error);
	clear(recorder);
	return !begun || !error;
}
