// record/thinning.h: keeping a node's samples within its budget.
//
// The kernel can't change the rate of events that tasks have inherited, and a sample costs its thread the
// same on any node. So the recorder, whose work does grow with the node, passes over some unread.
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct ws_thinning {
	double budget;       // Samples a second.
	double share;        // Of them that is kept just now.
	double lowest_share; // So far.
	uint64_t offered;
	int64_t since;
};

void ws_thinning_start(struct ws_thinning *thinning, int budget, int64_t now);

/** Whether to keep a sample. Each thread has its own @credit, 0 at first, so that all lose evenly. */
bool ws_thinning_keeps(struct ws_thinning *thinning, double *credit);

/** Set the share by the samples that were offered since the last call. */
void ws_thinning_adjust(struct ws_thinning *thinning, int64_t now);
