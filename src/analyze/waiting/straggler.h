// analyze/waiting/straggler.h: the rank that the others waited for, as far as totals can tell.
#pragma once
#include "analyze/waiting/behaviour.h"

struct ws_straggler {
	const struct ws_behaviour *rank; // It had the most time outside MPI.
	double excess;                   // How much more than the mean of the others.
	double others_waited;            // The seconds of their MPI time that this accounts for.
	guint others;

	// What most of the excess went on: I/O, the run queue, being blocked, or else work.
	enum ws_activity activity;
	double activity_excess;
};

/** False if no rank of @behaviours (struct ws_behaviour *) stands out by enough to matter. */
bool ws_straggler_find(const GPtrArray *behaviours, struct ws_straggler *straggler);

/** Its activity in a word: "computing", "io", "runqueue" or "blocked". */
const char *ws_straggler_doing(const struct ws_straggler *straggler);
