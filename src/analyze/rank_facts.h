// analyze/rank_facts.h: what is known of each rank, gathered from its processes.
#pragma once
#include "analyze/times.h"

struct ws_rank_facts {
	const struct ws_process *busiest; // The real program, where the rank itself is a script.
	const struct ws_process *ended;   // The rank's process; of several, the first that failed.
	struct ws_time life;              // Its span is the rank's wall time.
	int64_t peak_bytes;               // Of the largest of its processes; -1 if unknown.
	char *cpus; // Those that its working threads may use, as ranges; NULL if unknown.
};

/** A new array of struct ws_rank_facts, indexed like the job's ranks. */
GArray *ws_rank_facts(const ws_job *job, const ws_times *times);

/** Whether @resource, a process or the run, is known to have ended with a status other than 0. */
bool ws_ended_badly(const ws_run *run, ws_id resource);
