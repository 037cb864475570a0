// analyze/workers.h: telling the threads that do a rank's work from its helpers.
#pragma once
#include "analyze/states.h"
#include "model/job.h"

/**
 * Given the @times of the job's threads, return a new array that says which of them work.
 *
 * A helper is a thread that only waits while another thread of its rank accounts for that stretch of time: an
 * MPI progress thread, a shell waiting for its child. A wait that nothing else accounts for is what the rank
 * was doing, so a rank that has any time has a working thread. Launchers never work.
 *
 * @engaged has each thread's seconds at contended locks and in parallel regions, when it had work to do.
 */
bool *ws_find_workers(const ws_job *job, const struct ws_time *times, const double *engaged);
