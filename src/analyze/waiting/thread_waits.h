// analyze/waiting/thread_waits.h: each thread's time in MPI, at locks and in OpenMP's waits.
//
// It is a second cut across the thread's states: a thread that spins is running, and waiting too.
#pragma once
#include "analyze/times.h"

enum ws_wait_source {
	WS_FROM_MPI,
	WS_FROM_LOCKS,
	WS_FROM_OPENMP,
	WS_WAIT_SOURCES,
};

enum ws_wait {
	WS_WAIT_MPI,             // All calls, the next two included.
	WS_WAIT_MPI_SETUP,       // MPI_Init and MPI_Finalize.
	WS_WAIT_MPI_FILE,        // MPI-IO, which is I/O and so no part of ws_wait_mpi().
	WS_WAIT_LOCK,            // For a lock that another thread held.
	WS_WAIT_BARRIER,         // At a pthread barrier.
	WS_WAIT_IDLE,            // On a condition, a semaphore or a join.
	WS_WAIT_OPENMP_BARRIER,  // In a parallel region.
	WS_WAIT_OPENMP_IDLE,     // Between regions.
	WS_WAIT_OPENMP_PARALLEL, // No wait: inside the regions that the thread started.
	WS_WAITS,
};

/** Of one thread or of several together. The zero value holds none. */
struct ws_wait_time {
	double seconds[WS_WAITS];
	guint measured[WS_WAIT_SOURCES]; // The threads that it is of. With none, nothing is known.
	guint unmeasured[WS_WAIT_SOURCES];
};

/** The wait that @metric measures, or WS_WAITS. */
enum ws_wait ws_wait_of(const char *metric);

/** What the metrics of @source's waits begin with. */
const char *ws_wait_prefix(enum ws_wait_source source);

void ws_wait_time_add(struct ws_wait_time *sum, const struct ws_wait_time *time);

/** Cut each wait down to @seconds, which the two cuts' different intervals can make it overshoot. */
void ws_wait_time_limit(struct ws_wait_time *time, double seconds);

/** These are NAN where their source measured no thread, and none overlaps another. */
double ws_wait_mpi(const struct ws_wait_time *time);
double ws_wait_mpi_file(const struct ws_wait_time *time);
double ws_wait_lock(const struct ws_wait_time *time);
double ws_wait_idle(const struct ws_wait_time *time); // With pthread barriers.
double ws_wait_openmp(const struct ws_wait_time *time);

/** All of those that are known, but MPI-IO. */
double ws_wait_total(const struct ws_wait_time *time);

/**
 * A new array, indexed like the job's threads, for the @window (NULL for all) that @times were read for.
 * @whole is the run that @job is a part of.
 */
struct ws_wait_time *ws_wait_times_read(const ws_run *whole, const ws_job *job, const ws_times *times,
                                        const struct ws_selection *window, GError **error);
