// record/node/cgroup.h: what the cgroup source needs and knows beyond its series.
#pragma once
#include <sys/types.h>

#include "record/node/source.h"

/** Find the cgroups of the process @job, while it exists. Comes before the first reading. */
void ws_cgroup_locate(ws_source *cgroup_source, pid_t job);

/** The kills for lack of memory that the job's cgroup has counted, read now; NAN if it doesn't count them. */
double ws_cgroup_oom_kills(ws_source *cgroup_source);

/** The tightest limit on the job's memory, in bytes, read now; INFINITY if there is none. */
double ws_cgroup_memory_limit(ws_source *cgroup_source);
