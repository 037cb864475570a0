// record/mpi/table.h: taking in the entries that a thread has added to its table.
#pragma once
#include "record/mpi/program.h"

/** @process is NULL if it has gone, and then no code can be named. */
void ws_mpi_read_table(struct ws_mpi_program *program, const struct ws_process *process,
                       struct ws_mpi_thread *thread);
