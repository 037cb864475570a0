// probe/mpi/paths.h: the call paths of a trace.
//
// Unwinding takes microseconds, so it is done once for each path. It also tells where on the stack each
// return address lies, and a later call is on the same path if they all lie there still.
#pragma once
#include "probe/mpi/binding.h"

#define WS_MPI_NO_PATH UINT32_MAX

/** Load the unwinder. Without it, a path has only the function that made the call. */
void ws_mpi_paths_start(void);

/** The number of the path of a call by @binding whose return address is at @top; or WS_MPI_NO_PATH. */
uint32_t ws_mpi_path_of(struct ws_mpi_thread *thread, struct ws_mpi_binding *binding, const uintptr_t *top);
