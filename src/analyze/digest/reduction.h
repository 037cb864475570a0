// analyze/digest/reduction.h: one node's results, of whatever metric, reduced to spreads and totals.
//
// A result whose focus starts with a thread, a process or a host, and goes on only with resources that all
// nodes share, goes into the spreads. Every result goes into the totals, except those in the spreads that are
// about more than their owner, such as a profile: there are too many.
#pragma once
#include "analyze/digest/rank_code.h"
#include "analyze/digest/spreads.h"
#include "analyze/totals.h"
#include "model/job.h"

struct ws_reduction {
	struct ws_selection window;
	const char *const
	        *prefixes; // Of the metrics, ending with NULL; none may begin another. NULL for all.
	GHashTable *ranks; // A set of numbers: only these ranks, and no launcher. NULL for all.

	ws_spreads *spreads; // Added to.
	ws_totals *totals;   // Likewise, unless NULL.
	ws_rank_code *code;  // Likewise.
};

gboolean ws_reduce(const ws_job *job, const struct ws_reduction *reduction, GError **error);
