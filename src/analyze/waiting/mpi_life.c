#include "analyze/waiting/mpi_life.h"

#include "model/mpi.h"

struct reading {
	const ws_job *job;
	struct ws_mpi_life *lives;
};

static void add_result(const struct ws_result *result, void *data)
{
	const struct reading *reading = data;
	const struct ws_process *process =
	        result->focus_size ? ws_job_process(reading->job, result->focus[0]) : NULL;
	if (!process)
		return;
	struct ws_interval call = { result->start, result->end };
	if (g_str_equal(result->metric, WS_METRIC_MPI_LIFE_INIT))
		reading->lives[process->index].init = call;
	else if (g_str_equal(result->metric, WS_METRIC_MPI_LIFE_FINALIZE))
		reading->lives[process->index].finalize = call;
}

static int number_or_none(const ws_run *run, ws_id process, const char *key)
{
	int64_t number;
	bool is_valid = ws_attribute_integer(run, process, key, &number) && number >= 0 && number <= G_MAXINT;
	return is_valid ? (int)number : -1;
}

struct ws_mpi_life *ws_mpi_lives_read(const ws_job *job, GError **error)
{
	g_autofree struct ws_mpi_life *lives = g_new0(struct ws_mpi_life, job->processes->len + 1);
	for (guint i = 0; i < job->processes->len; i++) {
		const struct ws_process *process = job->processes->pdata[i];
		lives[i].rank = number_or_none(job->run, process->id, WS_KEY_MPI_RANK);
		lives[i].size = number_or_none(job->run, process->id, WS_KEY_MPI_SIZE);
	}
	struct reading reading = { .job = job, .lives = lives };
	struct ws_selection selection = { .prefix = WS_METRIC_MPI_LIFE_PREFIX };
	struct ws_visitor visitor = { .result = add_result, .data = &reading };
	return ws_run_visit(job->run, &selection, &visitor, error) ? g_steal_pointer(&lives) : NULL;
}

double ws_mpi_result_within(const struct ws_mpi_life *life, const char *function,
                            const struct ws_result *result, const struct ws_selection *window)
{
	struct ws_interval possible = {
		.start = MAX(result->start, life->init.end),
		.end = life->finalize.start ? MIN(result->end, life->finalize.start) : result->end,
	};
	// A call's time is entered when it returns, so a long one began before its interval.
	double room = ws_seconds(possible.end - possible.start);
	if (g_str_equal(result->metric, WS_METRIC_MPI_SITE_TIME) && result->value > room) {
		double seconds = MIN(result->value, ws_seconds(possible.end - life->init.end));
		possible.start = possible.end - (int64_t)(seconds * WS_NS_PER_S);
	}
	if (g_strcmp0(function, "MPI_Init") == 0 || g_strcmp0(function, "MPI_Init_thread") == 0)
		possible = life->init;
	else if (g_strcmp0(function, "MPI_Finalize") == 0)
		possible = life->finalize;

	struct ws_result moved = *result;
	if (possible.end > possible.start) {
		moved.start = possible.start;
		moved.end = possible.end;
	}
	if (moved.end > moved.start)
		return ws_result_within(&moved, window);
	bool is_inside = moved.start >= window->from && (!window->to || moved.start <= window->to);
	return is_inside ? moved.value : 0;
}
