// record/mpi/trace.h: turning a thread's trace into events. The mirror of probe/mpi/trace.c.
#pragma once
#include "record/mpi/program.h"

/** Add about @most events at most, and return how many. Fewer means that it has caught up. */
size_t ws_mpi_read_trace(struct ws_mpi_program *program, struct ws_mpi_thread *thread, size_t most);

/** For a thread that is complete and has caught up: add the call that never returned, or count those lost. */
void ws_mpi_close_trace(struct ws_mpi_program *program, const struct ws_mpi_thread *thread);
