// Point-to-point calls.
#include "probe/mpi/notes.h"
#include "probe/mpi/requests.h"
#include "probe/mpi/shapes.h"

// False if no message came.
static bool read_message(struct ws_mpi_receipt receipt, const void *status, struct ws_mpi_part *message)
{
	struct ws_mpi_status facts;
	ws_mpi.abi.read_status(status, &facts);
	int source = ws_mpi_world_rank(receipt.peers, facts.source);
	*message = (struct ws_mpi_part){ receipt.scope, source, facts.tag, facts.bytes };
	return !facts.is_cancelled && facts.source >= 0 && facts.bytes >= 0;
}

int64_t ws_mpi_take_message(struct ws_mpi_call *call, struct ws_mpi_receipt receipt, const void *status,
                            int64_t posted)
{
	struct ws_mpi_part message;
	if (!read_message(receipt, status, &message))
		return -1;
	if (!receipt.peers)
		return message.bytes;
	ws_mpi_count_pair(call->thread, WS_MPI_IN, message.rank, message.bytes);
	if (posted)
		ws_mpi_trace_earlier_part(call, WS_MPI_RECORD_RECEIVE, &message, posted);
	else
		ws_mpi_trace_part(call, WS_MPI_RECORD_RECEIVE, &message);
	return message.bytes;
}

static struct ws_mpi_receipt receipt_in(struct ws_mpi_scope *scope)
{
	if (!scope)
		return (struct ws_mpi_receipt){ 0 };
	return (struct ws_mpi_receipt){ ws_mpi_scope_peers(scope), scope->number };
}

static bool has_peer(const struct ws_mpi_call *call, enum ws_mpi_side side)
{
	return ws_mpi_has(call, WS_ROLE_PEER + side) &&
	       ws_mpi_integer(call, WS_ROLE_PEER + side) != ws_mpi.abi.no_rank;
}

// As the arguments have it, with -1 for a wildcard.
static struct ws_mpi_part message_asked(const struct ws_mpi_call *call, struct ws_mpi_receipt receipt,
                                        enum ws_mpi_side side)
{
	int tag = ws_mpi_integer(call, WS_ROLE_TAG + side);
	return (struct ws_mpi_part){
		.scope = receipt.scope,
		.rank = ws_mpi_world_rank(receipt.peers, ws_mpi_integer(call, WS_ROLE_PEER + side)),
		.tag = tag < 0 ? -1 : tag,
		.bytes = ws_mpi_has(call, WS_ROLE_COUNT + side) ? ws_mpi_bytes(call, side) : -1,
	};
}

static void trace_detail(struct ws_mpi_call *call, struct ws_mpi_receipt receipt, enum ws_mpi_side side)
{
	if (!call->is_traced || !has_peer(call, side))
		return;
	struct ws_mpi_part asked = message_asked(call, receipt, side);
	ws_mpi_trace_part(call, WS_MPI_RECORD_DETAIL, &asked);
}

static void end_blocking(struct ws_mpi_call *call, struct ws_mpi_receipt receipt, const void *status)
{
	int64_t sent = -1;
	if (has_peer(call, WS_MPI_OUT)) {
		struct ws_mpi_part message = message_asked(call, receipt, WS_MPI_OUT);
		sent = message.bytes;
		ws_mpi_count_pair(call->thread, WS_MPI_OUT, message.rank, sent);
		ws_mpi_trace_part(call, WS_MPI_RECORD_SEND | WS_MPI_AND_DONE, &message);
	}
	bool receives = has_peer(call, WS_MPI_IN) || ws_mpi_has(call, WS_ROLE_MESSAGE);
	int64_t received = receives && status ? ws_mpi_take_message(call, receipt, status, 0) : -1;
	ws_mpi_count_message(call->site, sent, received);
}

// MPICH leaves the status of MPI_Isendrecv empty, so its receive counts as it was asked for.
static int64_t assume_receive(struct ws_mpi_call *call, struct ws_mpi_receipt receipt)
{
	struct ws_mpi_part asked = message_asked(call, receipt, WS_MPI_IN);
	ws_mpi_count_pair(call->thread, WS_MPI_IN, asked.rank, asked.bytes);
	ws_mpi_trace_part(call, WS_MPI_RECORD_RECEIVE, &asked);
	if (asked.rank < 0 || asked.tag < 0)
		ws_mpi_cut_trace(WS_MPI_CUT_LOST_MESSAGE);
	return asked.bytes;
}

static bool follow_send(const struct ws_mpi_call *call, const struct ws_mpi_part *message)
{
	struct ws_mpi_request *request = ws_mpi_request_add(call);
	if (request) {
		request->sends = true;
		request->out = *message;
	}
	return request != NULL;
}

static void post_send(struct ws_mpi_call *call, struct ws_mpi_receipt receipt)
{
	struct ws_mpi_part message = message_asked(call, receipt, WS_MPI_OUT);
	if (call->signature->is_persistent) {
		follow_send(call, &message);
		ws_mpi_trace_part(call, WS_MPI_RECORD_DETAIL, &message);
		return;
	}
	ws_mpi_count_pair(call->thread, WS_MPI_OUT, message.rank, message.bytes);
	if (call->is_traced) {
		bool goes_on = follow_send(call, &message);
		ws_mpi_trace_part(call, WS_MPI_RECORD_SEND | (goes_on ? 0 : WS_MPI_AND_DONE), &message);
	}
	int64_t received = has_peer(call, WS_MPI_IN) ? assume_receive(call, receipt) : -1;
	ws_mpi_count_message(call->site, message.bytes, received);
}

static void post_receive(struct ws_mpi_call *call, struct ws_mpi_receipt receipt)
{
	if (call->signature->class == WS_MPI_EXCHANGE) {
		ws_mpi_count_message(call->site, -1, assume_receive(call, receipt));
		return;
	}
	struct ws_mpi_request *request = ws_mpi_request_add(call);
	if (request) {
		request->receives = true;
		request->receipt = receipt;
	}
	trace_detail(call, receipt, WS_MPI_IN);
}

void ws_mpi_transfer(struct ws_mpi_call *call)
{
	struct ws_mpi_spare_status spare;
	const void *status = ws_mpi_has(call, WS_ROLE_STATUS) ? ws_mpi_catch_status(call, &spare) : NULL;
	if (!ws_mpi_make(call)) {
		if (status && !call->is_void) // One that was too long has been taken all the same.
			ws_mpi_cut_trace(WS_MPI_CUT_LOST_MESSAGE);
		return;
	}
	struct ws_mpi_receipt receipt = receipt_in(ws_mpi_scope_of(call));
	if (!ws_mpi_has(call, WS_ROLE_REQUEST))
		end_blocking(call, receipt, status);
	else if (has_peer(call, WS_MPI_OUT))
		post_send(call, receipt);
	else if (has_peer(call, WS_MPI_IN) || ws_mpi_has(call, WS_ROLE_MESSAGE))
		post_receive(call, receipt);
}

void ws_mpi_probe(struct ws_mpi_call *call)
{
	struct ws_mpi_spare_status spare;
	bool matches = ws_mpi_has(call, WS_ROLE_MESSAGE);
	const void *status = matches || call->is_traced ? ws_mpi_catch_status(call, &spare) : NULL;
	if (!ws_mpi_make(call) || !status || !has_peer(call, WS_MPI_IN))
		return;
	struct ws_mpi_receipt receipt = receipt_in(ws_mpi_scope_of(call));
	struct ws_mpi_part message;
	if (ws_mpi_has(call, WS_ROLE_FLAG) && !*(const int *)ws_mpi_pointer(call, WS_ROLE_FLAG))
		trace_detail(call, receipt, WS_MPI_IN);
	else if (matches)
		ws_mpi_take_message(call, receipt, status, 0);
	else if (read_message(receipt, status, &message))
		ws_mpi_trace_part(call, WS_MPI_RECORD_PROBE, &message);
}
