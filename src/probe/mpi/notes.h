// probe/mpi/notes.h: telling the recorder about the library, and about calls that it will not hear of.
//
// For a process that has a file in the spool.
#pragma once
#include "spool/mpi.h"

void ws_mpi_note_library(int rank, int size, const char *version);

/** Say why calls are unseen, in two pieces of text. Only the first reason is kept. It ends the trace. */
void ws_mpi_note_unseen(const char *subject, const char *predicate);

/** Do so if anything that was loaded before the probe takes calls that it would have recorded. */
void ws_mpi_note_hidden_functions(void);

/** Do so if a library has been initialised although the probe has heard nothing. */
void ws_mpi_note_bypass(void);

/** Something is in no total for want of memory. It ends the trace. */
void ws_mpi_note_no_room(void);

void ws_mpi_cut_trace(enum ws_mpi_cut reason);
