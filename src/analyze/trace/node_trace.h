// analyze/trace/node_trace.h: adding one node's events to a trace.
#pragma once
#include "analyze/trace/trace.h"

/** Whether @function, as in "MPI_Test", returns at once if there is nothing for it. */
bool ws_mpi_is_poll(const char *function);

/** Add what @job has of @trace's stretch. @offsets are those of ws_skew_offsets(). */
gboolean ws_mpi_trace_add_node(ws_mpi_trace *trace, const ws_job *job, GHashTable *offsets, GError **error);
