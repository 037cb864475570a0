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

bool ws_straggler_find(const GPtrArray *behaviours, struct ws_straggler *straggler)
{
	const struct ws_behaviour *slowest = most_useful(behaviours);
	*straggler = (struct ws_straggler){ .rank = slowest, .activity = WS_DOING_WORK };
	if (!slowest)
		return false;
	double others[WS_ACTIVITIES] = { 0 };
	for (guint i = 0; i < behaviours->len; i++) {
		const struct ws_behaviour *rank = behaviours->pdata[i];
		if (rank == slowest || isnan(rank->useful))
			continue;
		straggler->others++;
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
