// probe/mpi/trace.h: appending calls and their parts to the thread's trace.
#pragma once
#include "probe/mpi/call.h"

/** A message, or one member's share of a collective. -1 is for what it doesn't have. */
struct ws_mpi_part {
	uint32_t scope; // The number of its communicator, or 0.
	int rank;       // In the world.
	int64_t tag;    // Or a collective's place in its communicator's sequence.
	int64_t bytes;
};

/** Append @call, which has returned. Without room, it ends the trace and @call is no longer traced. */
void ws_mpi_trace_call(struct ws_mpi_call *call);

/** Append a part of @call, if that is traced. @type is an enum ws_mpi_record, perhaps with WS_MPI_AND_DONE.
 */
void ws_mpi_trace_part(struct ws_mpi_call *call, unsigned type, const struct ws_mpi_part *part);

/** The same for one that an earlier call @posted. */
void ws_mpi_trace_earlier_part(struct ws_mpi_call *call, unsigned type, const struct ws_mpi_part *part,
                               int64_t posted);
