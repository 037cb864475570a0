// One-sided calls.
#include "probe/mpi/scopes.h"
#include "probe/mpi/shapes.h"

static int64_t bytes_on(const struct ws_mpi_call *call, enum ws_mpi_side side)
{
	if (!ws_mpi_has(call, WS_ROLE_TYPE + side))
		return -1;
	bool only_fetches = ws_mpi_has(call, WS_ROLE_OPERATION) &&
	                    ws_mpi_handle_of(call, WS_ROLE_OPERATION, WS_HANDLE_OPERATION) ==
	                            ws_mpi.predefined[WS_MPI_NO_OPERATION];
	return side == WS_MPI_OUT && only_fetches ? -1 : ws_mpi_bytes(call, side);
}

void ws_mpi_access(struct ws_mpi_call *call)
{
	if (!ws_mpi_make(call))
		return;
	int target = ws_mpi_has(call, WS_ROLE_PEER) ? ws_mpi_integer(call, WS_ROLE_PEER) : -1;
	int64_t sent = target >= 0 ? bytes_on(call, WS_MPI_OUT) : -1;
	int64_t received = target >= 0 ? bytes_on(call, WS_MPI_IN) : -1;
	ws_mpi_count_message(call->site, sent, received);

	const struct ws_mpi_scope *scope = call->is_traced ? ws_mpi_scope_of(call) : NULL;
	if (!scope)
		return;
	struct ws_mpi_part part = {
		.scope = scope->number,
		.rank = ws_mpi_world_rank(scope->members.peers, target),
		.tag = -1,
		.bytes = sent < 0 ? received : sent,
	};
	ws_mpi_trace_part(call, WS_MPI_RECORD_DETAIL, &part);
}
