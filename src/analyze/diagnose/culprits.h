// analyze/diagnose/culprits.h: the processes outside the job that had the CPUs which it waited for.
#pragma once
#include "analyze/diagnose/cpu_use.h"

/** Like-named processes of one host. */
struct ws_culprit {
	const char *name; // This and the pid are of the one most to blame; "?" if unknown.
	const char *pid;
	const char *host;
	guint processes;
	double seconds;   // That they ran on those CPUs while the job waited.
	double blamed;    // The part of that which held the job up.
	GHashTable *cpus; // A set of numbers.
};

/** A new array of struct ws_culprit in @range, the most to blame first. @use's blame must be filled in. */
GPtrArray *ws_culprits_find(const ws_run *run, const ws_cpu_use *use, struct ws_slot_range range,
                            GError **error);
