#include "analyze/waiting/behaviour.h"

#include <math.h>

#include "analyze/io/thread_io.h"
#include "analyze/rank_facts.h"

// Subtracting one sum of a thread's calls from another leaves this much, or less, of nothing.
#define ROUNDING_SECONDS 1e-6

/** What is added up for one rank. */
struct sums {
	struct ws_wait_time waits;
	struct ws_io_time io;
	double span;
	double in_mpi;
	double own_seconds;
	double top_seconds[WS_TOP_FUNCTIONS];
	ws_id top[WS_TOP_FUNCTIONS];
	bool has_span;
};

double ws_mpi_span(const struct ws_node_waits *node, const struct ws_process *process)
{
	const struct ws_mpi_life *life = &node->lives[process->index];
	const struct ws_time *time = &node->times->processes[process->index];
	if (!life->init.end || !time->threads)
		return NAN;
	int64_t end = life->finalize.start ? life->finalize.start : time->end;
	return ws_seconds(MAX(end - life->init.end, 0));
}

double ws_mpi_within_span(const struct ws_wait_time *time)
{
	const double *seconds = time->seconds;
	return MAX(seconds[WS_WAIT_MPI] - seconds[WS_WAIT_MPI_SETUP] - seconds[WS_WAIT_MPI_FILE], 0);
}

/** Where several threads call MPI, their process is in it for the mean of their times. */
static void add_spans(const struct ws_node_waits *node, struct sums *ranks)
{
	const ws_job *job = node->job;
	g_autofree double *in_mpi = g_new0(double, job->processes->len + 1);
	g_autofree guint *callers = g_new0(guint, job->processes->len + 1);
	for (guint i = 0; i < job->threads->len; i++) {
		const struct ws_thread *thread = job->threads->pdata[i];
		double seconds = ws_mpi_within_span(&node->threads[i]);
		in_mpi[thread->process->index] += seconds;
		callers[thread->process->index] += seconds > ROUNDING_SECONDS;
	}
	for (guint i = 0; i < job->processes->len; i++) {
		const struct ws_process *process = job->processes->pdata[i];
		double span = ws_mpi_span(node, process);
		if (!process->rank || isnan(span))
			continue;
		struct sums *rank = &ranks[process->rank->index];
		rank->has_span = true;
		rank->span += span;
		rank->in_mpi += MIN(in_mpi[i] / MAX(callers[i], 1), span);
	}
}

static void offer_function(struct sums *rank, ws_id function, double seconds)
{
	rank->own_seconds += seconds;
	int place = WS_TOP_FUNCTIONS;
	while (place > 0 && seconds > rank->top_seconds[place - 1])
		place--;
	for (int i = WS_TOP_FUNCTIONS - 1; i > place; i--) {
		rank->top[i] = rank->top[i - 1];
		rank->top_seconds[i] = rank->top_seconds[i - 1];
	}
	if (place < WS_TOP_FUNCTIONS) {
		rank->top[place] = function;
		rank->top_seconds[place] = seconds;
	}
}

static void add_functions(const ws_rank_code *code, struct sums *ranks)
{
	for (guint i = 0; i < code->functions->rows->len; i++) {
		const struct ws_code_row *function = code->functions->rows->pdata[i];
		for (guint rank = 0; rank < code->ranks; rank++)
			offer_function(&ranks[rank], function->key.first, function->seconds[rank]);
	}
}

static gboolean add_threads(const struct ws_node_waits *node, struct sums *ranks, GError **error)
{
	const ws_job *job = node->job;
	g_autofree struct ws_io_time *io = ws_io_times_read(job->run, job, node->times, NULL, error);
	if (!io)
		return FALSE;
	for (guint i = 0; i < job->threads->len; i++) {
		const struct ws_thread *thread = job->threads->pdata[i];
		if (!node->times->working[i])
			continue;
		ws_wait_time_add(&ranks[thread->process->rank->index].waits, &node->threads[i]);
		ws_io_time_add(&ranks[thread->process->rank->index].io, &io[i]);
	}
	return TRUE;
}

static struct ws_behaviour behaviour_of(const struct sums *sums, const struct ws_time *time)
{
	double total = ws_time_total(time);
	double io = sums->io.traced ? sums->io.seconds : NAN;
	if (ws_wait_mpi_file(&sums->waits) > 0)
		io = fmax(io, ws_wait_mpi_file(&sums->waits));
	struct ws_behaviour behaviour = {
		.thread_seconds = total,
		.seconds = {
			[WS_DOING_WORK] = MAX(total - ws_wait_total(&sums->waits) - fmax(io, 0), 0),
			[WS_DOING_MPI] = ws_wait_mpi(&sums->waits),
			[WS_DOING_IO] = io,
			[WS_DOING_LOCK] = ws_wait_lock(&sums->waits),
			[WS_DOING_OPENMP] = ws_wait_openmp(&sums->waits),
			[WS_DOING_RUNQUEUE] = time->seconds[WS_STATE_RUNQUEUE],
			[WS_DOING_BLOCKED] = ws_time_blocked(time),
		},
		.span = sums->has_span ? sums->span : NAN,
		.useful = sums->has_span ? sums->span - sums->in_mpi : NAN,
		.own_ms = (uint32_t)CLAMP(1000 * sums->own_seconds, 0, G_MAXUINT32),
	};
	for (int i = 0; i < WS_TOP_FUNCTIONS && sums->top[i] != WS_RUN; i++) {
		behaviour.functions[i] = sums->top[i];
		behaviour.percent[i] = (uint16_t)lround(100 * sums->top_seconds[i] / sums->own_seconds);
	}
	return behaviour;
}

GArray *ws_behaviours_measure(const struct ws_node_waits *node, const ws_rank_code *code, GError **error)
{
	const ws_job *job = node->job;
	g_autofree struct sums *sums = g_new0(struct sums, job->ranks->len + 1);
	if (!add_threads(node, sums, error))
		return NULL;
	add_functions(code, sums);
	add_spans(node, sums);

	g_autoptr(GArray) facts = ws_rank_facts(job, node->times);
	GArray *behaviours = g_array_new(FALSE, FALSE, sizeof(struct ws_behaviour));
	for (guint i = 0; i < job->ranks->len; i++) {
		if (!node->times->ranks[i].threads)
			continue;
		const char *program = g_array_index(facts, struct ws_rank_facts, i).busiest->name;
		struct ws_behaviour behaviour = behaviour_of(&sums[i], &node->times->ranks[i]);
		behaviour.program = program ? g_str_hash(program) : 0;
		behaviour.rank = ((const struct ws_rank *)job->ranks->pdata[i])->number;
		g_array_append_val(behaviours, behaviour);
	}
	return behaviours;
}
