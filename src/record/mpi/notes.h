// record/mpi/notes.h: the attributes of a process that uses MPI, and what is missing from its recording.
#pragma once
#include "record/mpi/program.h"

/** @process is NULL if it has gone. */
void ws_mpi_take_note(struct ws_mpi_program *program, const struct ws_process *process,
                      const struct ws_mpi_note_entry *note);

/** Take in what the file's header says. */
void ws_mpi_take_figures(struct ws_mpi_program *program);

/** Only a program's first @reason is kept. */
void ws_mpi_note_unseen(struct ws_mpi_program *program, const char *reason);
