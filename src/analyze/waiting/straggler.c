#include "analyze/waiting/straggler.h"

#include <math.h>

#define LEAST_SHARE_OF_SPAN 0.1
#define LEAST_SECONDS 0.05
// An activity explains the excess if it has this share of it.
#define EXPLAINING_SHARE 0.5

static const struct ws_behaviour *most_useful(const GPtrArray *behaviours)
{
	const struct ws_behaviour *most = NULL;
	for (guint i = 0; i < behaviours->len; i++) {
		const struct ws_behaviour *rank = behaviours->pdata[i];
		if (!isnan(rank->useful) && (!most || rank->useful > most->useful))
			most = rank;
	}
	return most;
}

/**
 * The part of the excess that isn't due to more work, as far as the run queue can account for it. Comparing
 * the ranks' times in the queue misses this, since those that wait in MPI queue there too.
 */
static double excess_from_queueing(const struct ws_straggler *straggler, double others_own_ms)
{
	const struct ws_behaviour *slowest = straggler->rank;
	if (!slowest->own_ms || !(others_own_ms > 0))
		return 0;
	double more_work = slowest->useful * MAX(1 - others_own_ms / slowest->own_ms, 0);
	double queued_outside_mpi =
	        slowest->seconds[WS_DOING_RUNQUEUE] * slowest->useful / slowest->thread_seconds;
	return MIN(straggler->excess - more_work, queued_outside_mpi);
}

bool ws_straggler_find(const GPtrArray *behaviours, struct ws_straggler *straggler)
{
	const struct ws_behaviour *slowest = most_useful(behaviours);
	*straggler = (struct ws_straggler){ .rank = slowest, .activity = WS_DOING_WORK };
	if (!slowest)
		return false;
	double others[WS_ACTIVITIES] = { 0 };
	double others_own_ms = 0;
	for (guint i = 0; i < behaviours->len; i++) {
		const struct ws_behaviour *rank = behaviours->pdata[i];
		if (rank == slowest || isnan(rank->useful))
			continue;
		straggler->others++;
		others_own_ms += rank->own_ms;
		straggler->excess += slowest->useful - rank->useful;
		// A rank that simply ended early waited for nobody until MPI_Finalize.
		double in_mpi = fmax(rank->seconds[WS_DOING_MPI], 0);
		straggler->others_waited += MIN(slowest->useful - rank->useful, in_mpi);
		for (int activity = 0; activity < WS_ACTIVITIES; activity++)
			others[activity] += rank->seconds[activity];
	}
	if (!straggler->others)
		return false;
	straggler->excess /= straggler->others;
	straggler->activity_excess = straggler->excess;

	// I/O also blocks, so it is asked first.
	static const enum ws_activity suspects[] = { WS_DOING_IO, WS_DOING_BLOCKED, WS_DOING_RUNQUEUE };
	for (size_t i = 0; i < G_N_ELEMENTS(suspects); i++) {
		double excess = slowest->seconds[suspects[i]] - others[suspects[i]] / straggler->others;
		if (suspects[i] == WS_DOING_RUNQUEUE)
			excess = fmax(excess,
			              excess_from_queueing(straggler, others_own_ms / straggler->others));
		if (excess >= EXPLAINING_SHARE * straggler->excess) {
			straggler->activity = suspects[i];
			straggler->activity_excess = MIN(excess, straggler->excess);
			break;
		}
	}
	return straggler->others_waited / straggler->others >=
	       MAX(LEAST_SHARE_OF_SPAN * slowest->span, LEAST_SECONDS);
}

const char *ws_straggler_doing(const struct ws_straggler *straggler)
{
	static const char *const words[WS_ACTIVITIES] = {
		[WS_DOING_WORK] = "computing",
		[WS_DOING_IO] = "io",
		[WS_DOING_RUNQUEUE] = "runqueue",
		[WS_DOING_BLOCKED] = "blocked",
	};
	return words[straggler->activity];
}
