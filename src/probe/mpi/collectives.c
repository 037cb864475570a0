// The bytes of collectives. With MPI_IN_PLACE they are what they would have been with two buffers.
//
// An argument that MPI ignores on this rank may be rubbish, so each rule reads only those that count.
#include "probe/mpi/requests.h"
#include "probe/mpi/shapes.h"

#define MASK_BITS 64

/** By side; -1 where nothing goes that way. */
struct amounts {
	int64_t bytes[2];
};

struct collective {
	const struct ws_mpi_call *call;
	const struct ws_mpi_scope *scope;
	bool is_root;
	bool is_leaf; // It exchanges one block with the root. Within one group, the root does too.
};

static int64_t count_at(const struct ws_mpi_call *call, enum ws_mpi_side side, int index)
{
	if (!ws_mpi_has(call, WS_ROLE_COUNTS + side))
		return ws_mpi_count(call, side);
	const void *counts = ws_mpi_pointer(call, WS_ROLE_COUNTS + side);
	return call->form == WS_MPI_C_LARGE ? ((const int64_t *)counts)[index] : ((const int *)counts)[index];
}

static int64_t bytes_of(const struct ws_mpi_call *call, enum ws_mpi_side side, int64_t count, int index)
{
	if (count <= 0)
		return 0;
	if (ws_mpi_has(call, WS_ROLE_TYPES + side))
		return ws_mpi_bytes_in(count,
		                       ws_mpi_handle_at(call, WS_ROLE_TYPES + side, WS_HANDLE_TYPE, index));
	return ws_mpi_bytes_in(count, ws_mpi_handle_of(call, WS_ROLE_TYPE + side, WS_HANDLE_TYPE));
}

static int64_t block(const struct ws_mpi_call *call, enum ws_mpi_side side, int index)
{
	return bytes_of(call, side, count_at(call, side, index), index);
}

// Of the first @length, without those that have a bit in @absent.
static int64_t blocks(const struct ws_mpi_call *call, enum ws_mpi_side side, int length, uint64_t absent)
{
	if (!ws_mpi_has(call, WS_ROLE_COUNTS + side))
		return bytes_of(call, side,
		                ws_mpi_count(call, side) * (length - __builtin_popcountll(absent)), 0);
	bool has_types = ws_mpi_has(call, WS_ROLE_TYPES + side);
	int64_t sum = 0;
	for (int i = 0; i < length; i++) {
		if (i >= MASK_BITS || !(absent >> i & 1))
			sum += has_types ? block(call, side, i) : count_at(call, side, i);
	}
	return has_types ? sum : bytes_of(call, side, sum, 0);
}

static bool is_in_place(const struct ws_mpi_call *call, enum ws_mpi_side side)
{
	uintptr_t buffer = *ws_mpi_word(call, WS_ROLE_BUFFER + side);
	if (call->form == WS_MPI_F08_DESCRIBED) // A descriptor begins with the address.
		buffer = *(const uintptr_t *)buffer;
	return ws_mpi_is_sentinel(call, buffer, WS_MPI_IN_PLACE);
}

// This rank's own block, which goes to or comes from @side.
static int64_t own_block(const struct collective *collective, enum ws_mpi_side side)
{
	const struct ws_mpi_call *call = collective->call;
	return block(call, is_in_place(call, side) ? !side : side, collective->scope->members.rank);
}

// A block for each rank is on the root's @side.
static struct amounts rooted(const struct collective *collective, enum ws_mpi_side side)
{
	struct amounts amounts = { { -1, -1 } };
	if (collective->is_root)
		amounts.bytes[side] =
		        blocks(collective->call, side, collective->scope->members.peer_count, 0);
	if (collective->is_leaf)
		amounts.bytes[!side] = own_block(collective, !side);
	return amounts;
}

struct neighbours {
	int counts[2];
	uint64_t absent; // Beyond the edge of a grid.
};

static struct neighbours grid_neighbours(ws_mpi_handle comm)
{
	int dimensions = 0;
	if (!WS_MPI_ASK(Cartdim_get, comm, &dimensions))
		return (struct neighbours){ 0 };
	struct neighbours neighbours = { .counts = { 2 * dimensions, 2 * dimensions } };
	for (int i = 0; i < dimensions && i < MASK_BITS / 2; i++) {
		int below = 0;
		int above = 0;
		(void)WS_MPI_ASK(Cart_shift, comm, i, 1, &below, &above);
		neighbours.absent |= (uint64_t)(below == ws_mpi.abi.no_rank) << 2 * i;
		neighbours.absent |= (uint64_t)(above == ws_mpi.abi.no_rank) << (2 * i + 1);
	}
	return neighbours;
}

static struct neighbours neighbours_in(const struct ws_mpi_scope *scope)
{
	struct neighbours neighbours = { 0 };
	int *counts = neighbours.counts;
	int topology = 0;
	int is_weighted = 0;
	if (!WS_MPI_ASK(Topo_test, scope->handle, &topology))
		return neighbours;
	if (topology == ws_mpi.abi.cartesian)
		return grid_neighbours(scope->handle);
	if (topology == ws_mpi.abi.distributed_graph)
		(void)WS_MPI_ASK(Dist_graph_neighbors_count, scope->handle, &counts[WS_MPI_IN],
		                 &counts[WS_MPI_OUT], &is_weighted);
	if (topology == ws_mpi.abi.graph &&
	    WS_MPI_ASK(Graph_neighbors_count, scope->handle, scope->members.rank, &counts[WS_MPI_IN]))
		counts[WS_MPI_OUT] = counts[WS_MPI_IN];
	return neighbours;
}

static struct amounts near(const struct collective *collective)
{
	const struct ws_mpi_call *call = collective->call;
	struct neighbours neighbours = neighbours_in(collective->scope);
	int destinations = neighbours.counts[WS_MPI_OUT];
	int64_t received = blocks(call, WS_MPI_IN, neighbours.counts[WS_MPI_IN], neighbours.absent);
	if (call->signature->shape == WS_SHAPE_SWAP_NEAR)
		return (struct amounts){ { blocks(call, WS_MPI_OUT, destinations, neighbours.absent),
			                   received } };
	bool sends = destinations > __builtin_popcountll(neighbours.absent);
	return (struct amounts){ { sends ? block(call, WS_MPI_OUT, 0) : -1, received } };
}

// Where one count and type serve for both sides.
static struct amounts one_block(const struct ws_mpi_call *call, bool sends, bool receives)
{
	int64_t bytes = sends || receives ? block(call, WS_MPI_IN, 0) : 0;
	return (struct amounts){ { sends ? bytes : -1, receives ? bytes : -1 } };
}

static struct amounts all_to_all(const struct ws_mpi_call *call, int peers)
{
	int64_t received = blocks(call, WS_MPI_IN, peers, 0);
	return (struct amounts){
		{ is_in_place(call, WS_MPI_OUT) ? received : blocks(call, WS_MPI_OUT, peers, 0), received }
	};
}

static struct amounts measure(const struct collective *collective)
{
	const struct ws_mpi_call *call = collective->call;
	const struct ws_mpi_members *members = &collective->scope->members;
	switch (call->signature->shape) {
	case WS_SHAPE_BROADCAST:
		return one_block(call, collective->is_root, collective->is_leaf && !collective->is_root);
	case WS_SHAPE_REDUCE:
		return one_block(call, collective->is_leaf, collective->is_root);
	case WS_SHAPE_ALL_REDUCE:
		return one_block(call, true, true);
	case WS_SHAPE_EXCLUSIVE_SCAN:
		return one_block(call, true, members->rank > 0);
	case WS_SHAPE_SCATTER:
		return rooted(collective, WS_MPI_OUT);
	case WS_SHAPE_GATHER:
		return rooted(collective, WS_MPI_IN);
	case WS_SHAPE_ALL_GATHER:
		return (struct amounts){ { own_block(collective, WS_MPI_OUT),
			                   blocks(call, WS_MPI_IN, members->peer_count, 0) } };
	case WS_SHAPE_ALL_TO_ALL:
		return all_to_all(call, members->peer_count);
	case WS_SHAPE_REDUCE_SCATTER:
		return (struct amounts){ { blocks(call, WS_MPI_IN, members->size, 0),
			                   block(call, WS_MPI_IN, members->rank) } };
	case WS_SHAPE_GATHER_NEAR:
	case WS_SHAPE_SWAP_NEAR:
		return near(collective);
	default:
		return (struct amounts){ { -1, -1 } };
	}
}

// Returns the root's world rank, if that is known and the call is traced.
static int find_root(struct collective *collective)
{
	const struct ws_mpi_members *members = &collective->scope->members;
	int root = ws_mpi_integer(collective->call, WS_ROLE_ROOT);
	collective->is_root = root == (members->is_inter ? ws_mpi.abi.own_root : members->rank);
	collective->is_leaf = root >= 0;
	if (collective->is_root)
		return ws_mpi_world_rank(members->own, members->rank);
	return ws_mpi_world_rank(members->peers, root);
}

// Members may start them in any order, so the trace has no parts for them.
static void make_persistent(const struct ws_mpi_call *call, struct amounts amounts)
{
	struct ws_mpi_request *request = ws_mpi_request_add(call);
	if (!request)
		return;
	request->is_collective = true;
	request->persistent_bytes[WS_MPI_OUT] = amounts.bytes[WS_MPI_OUT];
	request->persistent_bytes[WS_MPI_IN] = amounts.bytes[WS_MPI_IN];
}

void ws_mpi_collective(struct ws_mpi_call *call)
{
	if (!ws_mpi_make(call) || (call->signature->shape == WS_SHAPE_BARRIER && !call->is_traced))
		return;
	struct ws_mpi_scope *scope = ws_mpi_scope_of(call);
	if (!scope)
		return;
	struct collective collective = { .call = call, .scope = scope };
	int root = ws_mpi_has(call, WS_ROLE_ROOT) ? find_root(&collective) : -1;
	struct amounts amounts = measure(&collective);
	int64_t sent = amounts.bytes[WS_MPI_OUT];
	int64_t received = amounts.bytes[WS_MPI_IN];
	if (call->signature->is_persistent) {
		make_persistent(call, amounts);
		return;
	}
	ws_mpi_count_message(call->site, sent, received);
	int64_t bytes = sent < 0 ? received : sent;
	ws_mpi_scope_join(call, scope, root, bytes < 0 ? 0 : bytes);
}
