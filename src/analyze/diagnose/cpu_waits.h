// analyze/diagnose/cpu_waits.h: how much wall time a job spent waiting for CPUs, and who had them.
#pragma once
#include "analyze/diagnose/cpu_use.h"

/** Wall seconds by slot. In each slot the lane that waited longest sets the pace, as ranks wait for each
 * other. */
struct ws_cpu_waits {
	double waited[WS_MAX_SLOTS];
	double lost[WS_MAX_SLOTS];        // To processes outside the job.
	double unexplained[WS_MAX_SLOTS]; // The rest of the wait.

	// Of all that is unexplained, what went with a quota, and with more threads than CPUs.
	double throttled;
	double crowded;
	double crowd_threads; // How many wanted to run then, on average,
	double crowd_cpus;    // and on how many CPUs.

	GHashTable *robbed_lanes; // The set of lanes that lost a notable part of their wait to others.
};

/** Fills in the blame of @use's CPUs too. */
void ws_cpu_waits_measure(struct ws_cpu_waits *waits, ws_cpu_use *use);
void ws_cpu_waits_clear(struct ws_cpu_waits *waits);
typedef struct ws_cpu_waits ws_cpu_waits;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ws_cpu_waits, ws_cpu_waits_clear)
