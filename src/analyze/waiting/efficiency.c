#include "analyze/waiting/efficiency.h"

#include <math.h>

void ws_usefulness_add(struct ws_usefulness *sum, const struct ws_usefulness *other)
{
	sum->count += other->count;
	sum->sum += other->sum;
	sum->most = MAX(sum->most, other->most);
	sum->span = MAX(sum->span, other->span);
}

struct ws_efficiency ws_efficiency_of(const struct ws_usefulness *usefulness)
{
	if (usefulness->count < 2 || !(usefulness->most > 0))
		return (struct ws_efficiency){ NAN, NAN, NAN };
	double balance = MIN(usefulness->sum / usefulness->count / usefulness->most, 1);
	double communication = MIN(usefulness->most / usefulness->span, 1);
	return (struct ws_efficiency){
		.parallel = balance * communication,
		.balance = balance,
		.communication = communication,
	};
}

/** A thread's birth or death. */
struct change {
	int64_t time;
	int step;
};

struct team {
	GArray *changes;
	double useful;
	double most;
	bool has_openmp;
};

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left;
	const struct change *b = right;
	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->step - b->step;
}

/** A runtime may end threads and make new ones for each region, so a team is those that live at once. */
static int most_at_once(GArray *changes)
{
	g_array_sort(changes, compare_changes);
	int alive = 0;
	int most = 0;
	for (guint i = 0; i < changes->len; i++) {
		alive += g_array_index(changes, struct change, i).step;
		most = MAX(most, alive);
	}
	return most;
}

static bool uses_openmp(const struct ws_wait_time *waits)
{
	return waits->seconds[WS_WAIT_OPENMP_PARALLEL] > 0 || ws_wait_openmp(waits) > 0;
}

static double span_of(const struct ws_node_waits *node, const struct ws_process *process)
{
	double span = ws_mpi_span(node, process);
	return isnan(span) ? ws_time_span(&node->times->processes[process->index]) : span;
}

static void add_member(struct team *team, const struct ws_node_waits *node, const struct ws_thread *thread)
{
	const struct ws_time *time = &node->times->threads[thread->index];
	const struct ws_wait_time *waits = &node->threads[thread->index];
	double life = ws_time_total(time);
	double span = span_of(node, thread->process);
	double setup = waits->seconds[WS_WAIT_MPI_SETUP];

	// The thread that starts MPI lives through the span. The runtime's threads are idle outside it.
	double useful = setup > 0 ? span - (ws_wait_total(waits) - setup) : life - ws_wait_total(waits);
	useful = CLAMP(useful, 0, span);
	team->useful += useful;
	team->most = MAX(team->most, useful);
	team->has_openmp |= uses_openmp(waits);

	const struct change changes[] = { { time->start, 1 }, { time->end, -1 } };
	if (!team->changes)
		team->changes = g_array_new(FALSE, FALSE, sizeof(struct change));
	g_array_append_vals(team->changes, changes, G_N_ELEMENTS(changes));
}

struct ws_usefulness ws_thread_usefulness(const struct ws_node_waits *node, guint *teams)
{
	const ws_job *job = node->job;
	g_autofree struct team *all = g_new0(struct team, job->processes->len + 1);
	for (guint i = 0; i < job->threads->len; i++) {
		const struct ws_thread *thread = job->threads->pdata[i];
		const struct ws_wait_time *waits = &node->threads[i];
		if (thread->process->rank && (uses_openmp(waits) || waits->seconds[WS_WAIT_MPI_SETUP] > 0))
			add_member(&all[thread->process->index], node, thread);
	}

	struct ws_usefulness sum = { 0 };
	*teams = 0;
	for (guint i = 0; i < job->processes->len; i++) {
		g_autoptr(GArray) changes = all[i].changes;
		if (!changes)
			continue;
		struct ws_usefulness team = {
			.count = most_at_once(changes),
			.sum = all[i].useful,
			.most = all[i].most,
			.span = span_of(node, job->processes->pdata[i]),
		};
		ws_usefulness_add(&sum, &team);
		*teams += all[i].has_openmp && team.count > 1;
	}
	return sum;
}
