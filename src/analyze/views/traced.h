// analyze/views/traced.h: what the views of the MPI trace share.
#pragma once
#include "analyze/views/view.h"
#include "analyze/waiting/mpi_life.h"

/** When @run began by the clock of rank 0's host. */
int64_t ws_aligned_start(const ws_run *run);

/** The request's window by that clock, counted from @start. An open side is as far off as can be. */
struct ws_interval ws_aligned_window(const struct ws_view_request *request, int64_t start);

/** Say why the run has no trace, and how to get one. */
void ws_note_no_trace(ws_table *table, const struct ws_view_request *request);
