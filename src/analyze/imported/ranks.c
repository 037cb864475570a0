#include "analyze/imported/ranks.h"

#include <math.h>

#include "model/foreign.h"

void ws_io_totals_add(struct ws_io_totals *totals, const struct ws_io_amount *amount)
{
	totals->has_calls = true;
	switch (amount->counter) {
	case WS_IO_READS:
		totals->reads += amount->value;
		break;
	case WS_IO_WRITES:
		totals->writes += amount->value;
		break;
	case WS_IO_READ_BYTES:
		totals->read_bytes += amount->value;
		break;
	case WS_IO_WRITE_BYTES:
		totals->write_bytes += amount->value;
		break;
	case WS_IO_READ_TIME:
	case WS_IO_WRITE_TIME:
	case WS_IO_META_TIME:
		totals->seconds += amount->value;
		break;
	default:
		break;
	}
}

struct reading {
	const ws_job *job;
	struct ws_imported_rank *ranks;
};

static void add_amount(const struct ws_io_amount *amount, void *data)
{
	const struct reading *reading = data;
	const struct ws_rank *rank = amount->thread->process->rank;
	if (rank)
		ws_io_totals_add(&reading->ranks[rank->index].io, amount);
}

static void add_wall(const struct ws_result *result, void *data)
{
	const struct reading *reading = data;
	const struct ws_process *process =
	        result->focus_size == 1 ? ws_job_process(reading->job, result->focus[0]) : NULL;
	if (process && process->rank && g_str_equal(result->metric, WS_METRIC_PROCESS_WALL))
		reading->ranks[process->rank->index].wall = result->value;
}

struct ws_imported_rank *ws_imported_ranks_read(const ws_job *job, const struct ws_selection *window,
                                                GError **error)
{
	g_autofree struct ws_imported_rank *ranks = g_new0(struct ws_imported_rank, job->ranks->len + 1);
	for (guint i = 0; i < job->ranks->len; i++)
		ranks[i].wall = NAN;
	struct reading reading = { .job = job, .ranks = ranks };
	struct ws_io_query query = { .job = job, .amount = add_amount, .data = &reading };
	if (window)
		query.window = *window;
	struct ws_io_estimates estimates = { 0 };
	if (!ws_io_read_amounts(&query, &estimates, error))
		return NULL;
	struct ws_selection walls = { .prefix = WS_METRIC_PROCESS_WALL };
	struct ws_visitor visitor = { .result = add_wall, .data = &reading };
	if (!query.window.from && !query.window.to && !ws_run_visit(job->run, &walls, &visitor, error))
		return NULL;
	return g_steal_pointer(&ranks);
}
