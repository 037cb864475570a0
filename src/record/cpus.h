// record/cpus.h: sets of CPUs, as arrays of ascending ints.
#pragma once
#include <glib.h>

/** A new set of those in @cpus that aren't in @others. */
GArray *ws_cpus_without(const GArray *cpus, const GArray *others);

/** Add @more to @cpus. */
void ws_cpus_add(GArray *cpus, const GArray *more);
