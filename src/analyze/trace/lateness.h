// analyze/trace/lateness.h: which calls waited, and for which call of another rank.
#pragma once
#include "analyze/trace/trace.h"

/**
 * Set `late` in each call of @trace that waited. A call that completes many operations waited once, for the
 * last to come. The clocks must have been aligned. Returns how many receives and collectives were not judged.
 */
size_t ws_find_lateness(ws_mpi_trace *trace);

/** When @call's wait, which began with it, ended. */
static inline int64_t ws_wait_end(const struct ws_call *call)
{
	return call->late ? MIN(call->late->start, call->end) : call->start;
}
