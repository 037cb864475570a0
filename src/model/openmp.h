// model/openmp.h: the vocabulary of OpenMP. These strings are stored, so they can't change.
//
// Waiting is measured by the clock, whether the runtime spins or sleeps meanwhile. Waits for critical
// sections and OpenMP's locks are in model/locks.h.
#pragma once

// Where it is among WS_KEY_SOURCES and not missing, a process with the probe and no results ran no region.
#define WS_SOURCE_NAME_OPENMP "openmp"
#define WS_SOURCE_NAME_OPENMP_TASKS "openmp.tasks" // Missing where some tasks count as waiting.

// Results of {thread}, in seconds, in intervals of about a second. A wait is in each interval that it spans,
// also if it never ended. The first two overlap neither each other nor the thread's time in MPI or in locks.
#define WS_METRIC_OPENMP_PREFIX "openmp."
// In a region, for its other threads: at any barrier, the region's last included, or for tasks to end. Tasks
// that the thread runs meanwhile are work.
#define WS_METRIC_OPENMP_BARRIER "openmp.barrier"
// Of a thread that the runtime made: from the end of one region until it starts on the next, or ends.
#define WS_METRIC_OPENMP_IDLE "openmp.idle"
// Of a thread of the program's own: inside the outermost regions that it started, waiting included. The rest
// of its life is serial.
#define WS_METRIC_OPENMP_PARALLEL "openmp.parallel"
// Inside regions, and neither waiting there nor in the waits of model/locks.h. It includes MPI and I/O.
#define WS_METRIC_OPENMP_WORK "openmp.work"

// A parallel region is under the function that has its directive. The name only makes it unique there.
#define WS_PARALLEL_REGION "parallel-region"
#define WS_KEY_LINE "line" // Of a region: links to its directive's WS_LINE, if that is known.

// Results of {thread, region}. Their intervals may be 30 s long. A thread's work, barrier and lock seconds
// don't overlap, and are those of the innermost region that it was in; its barrier seconds add up to
// WS_METRIC_OPENMP_BARRIER.
#define WS_METRIC_OMP_REGION_PREFIX "omp_region."
#define WS_METRIC_OMP_REGION_CALLS "omp_region.calls" // How often this thread started the region,
#define WS_METRIC_OMP_REGION_TIME "omp_region.time"   // and the seconds until its ends, nested ones included.
#define WS_METRIC_OMP_REGION_SHARES "omp_region.shares"   // How often this thread was in its team.
#define WS_METRIC_OMP_REGION_WORK "omp_region.work"       // Seconds, calls of MPI and I/O included.
#define WS_METRIC_OMP_REGION_BARRIER "omp_region.barrier" // Seconds.
#define WS_METRIC_OMP_REGION_LOCK "omp_region.lock"       // Seconds in the waits of model/locks.h.
