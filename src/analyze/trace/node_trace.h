// analyze/trace/node_trace.h: adding one node's events to a trace.
#pragma once
#include "analyze/trace/trace.h"

/** Add what @job has of @trace's stretch. @offsets are those of ws_skew_offsets(). */
gboolean ws_mpi_trace_add_node(ws_mpi_trace *trace, const ws_job *job, GHashTable *offsets, GError **error);
