// analyze/waiting/mpi_life.h: when each process of a node started and ended MPI.
#pragma once
#include "model/job.h"

/** Both 0 if it is unknown. */
struct ws_interval {
	int64_t start;
	int64_t end;
};

struct ws_mpi_life {
	int rank; // In MPI_COMM_WORLD; -1 if the process isn't known to have started MPI.
	int size;
	struct ws_interval init;
	struct ws_interval finalize;
};

/** A new array, indexed like the job's processes. */
struct ws_mpi_life *ws_mpi_lives_read(const ws_job *job, GError **error);

/**
 * The part of @result, a total of the MPI @function, that falls in @window. The total is first moved to where
 * the calls can have been: in MPI_Init, in MPI_Finalize, or between them. NULL stands for any call between.
 */
double ws_mpi_result_within(const struct ws_mpi_life *life, const char *function,
                            const struct ws_result *result, const struct ws_selection *window);
