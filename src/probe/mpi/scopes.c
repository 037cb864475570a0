#include "probe/mpi/scopes.h"

#include <stdlib.h>
#include <string.h>

#include "probe/mpi/notes.h"
#include "probe/mpi/requests.h"

#define RUNS_IN_ENTRY 128

static const struct ws_mpi_ranks *world_ranks;
static uint64_t launch; // Tells this world from others in the run, if the launcher has a name for it.

static void ask_members(ws_mpi_handle comm, struct ws_mpi_members *members)
{
	int is_inter = 0;
	*members = (struct ws_mpi_members){ 0 };
	if (!WS_MPI_ASK(Comm_rank, comm, &members->rank) || !WS_MPI_ASK(Comm_size, comm, &members->size) ||
	    !WS_MPI_ASK(Comm_test_inter, comm, &is_inter))
		return;
	members->is_inter = is_inter;
	members->peer_count = members->size;
	if (is_inter && !WS_MPI_ASK(Comm_remote_size, comm, &members->peer_count))
		members->peer_count = 0;

	if (comm == ws_mpi.predefined[WS_MPI_WORLD])
		members->own = world_ranks;
	else if (ws_mpi.settings.with_trace && !ws_mpi.figures->cut)
		members->own = ws_mpi_ranks_of(comm, members->size, false);
	members->peers =
	        is_inter && members->own ? ws_mpi_ranks_of(comm, members->peer_count, true) : members->own;
}

static uint64_t identity_of(const struct ws_mpi_members *members, struct ws_mpi_origin origin)
{
	// A sum, because each side of an intercommunicator has the two groups the other way round.
	uint64_t hash = members->own->hash + members->peers->hash;
	if (origin.parent)
		return ws_mpi_mix(ws_mpi_mix(origin.parent->identity, origin.parent->sequence), hash);
	hash = ws_mpi_mix(ws_mpi_mix(launch, origin.tag), hash);
	_Atomic uint64_t *earlier = ws_mpi_handles_get(WS_HANDLE_TALLY, hash, sizeof(*earlier));
	return ws_mpi_mix(hash, earlier ? (*earlier)++ : 0);
}

struct listing {
	const struct ws_mpi_scope *scope;
	size_t count;
	struct ws_mpi_run runs[RUNS_IN_ENTRY];
};

static void publish_runs(struct listing *listing)
{
	struct ws_mpi_thread *thread = ws_mpi_own_thread;
	const struct ws_mpi_members *members = &listing->scope->members;
	size_t size = listing->count * sizeof(struct ws_mpi_run);
	struct ws_mpi_members_entry *entry =
	        ws_mpi_thread_add_entry(thread, WS_MPI_ENTRY_MEMBERS, sizeof(*entry) + size);
	listing->count = 0;
	if (!entry) {
		ws_mpi_cut_trace(WS_MPI_CUT_NO_ROOM);
		return;
	}
	entry->identity = listing->scope->identity;
	entry->number = listing->scope->number;
	entry->size = members->size + (members->is_inter ? members->peer_count : 0);
	memcpy(entry->runs, listing->runs, size);
	ws_mpi_pen_commit(&thread->table);
}

static void list_ranks(struct listing *listing, const struct ws_mpi_ranks *ranks)
{
	for (int i = 0; i < ranks->count; i++) {
		int rank = ws_mpi_world_rank(ranks, i);
		struct ws_mpi_run *last = listing->count ? &listing->runs[listing->count - 1] : NULL;
		if (last && last->first >= 0 && last->first + last->count == rank) {
			last->count++;
			continue;
		}
		if (listing->count == RUNS_IN_ENTRY)
			publish_runs(listing);
		listing->runs[listing->count++] = (struct ws_mpi_run){ rank, 1 };
	}
}

static void publish(struct ws_mpi_scope *scope)
{
	static _Atomic uint32_t published;
	uint32_t number = ++published;
	if (number > WS_MPI_MOST_COMMUNICATORS) {
		ws_mpi_cut_trace(WS_MPI_CUT_COMMUNICATORS);
		return;
	}
	scope->number = number;
	const struct ws_mpi_members *members = &scope->members;
	bool is_first = !members->is_inter || members->own->first < members->peers->first;
	struct listing listing = { .scope = scope };
	list_ranks(&listing, is_first ? members->own : members->peers);
	if (members->is_inter)
		list_ranks(&listing, is_first ? members->peers : members->own);
	publish_runs(&listing);
}

WS_SELDOM void ws_mpi_scope_enter(struct ws_mpi_scope *scope, ws_mpi_handle handle,
                                  struct ws_mpi_origin origin)
{
	scope->handle = handle;
	scope->number = 0;
	scope->sequence = 0;
	if (origin.is_copy)
		scope->members = origin.parent->members;
	else
		ask_members(handle, &scope->members);

	bool is_traced = ws_mpi.settings.with_trace && !ws_mpi.figures->cut;
	if (is_traced && scope->members.own && scope->members.peers) {
		scope->identity = identity_of(&scope->members, origin);
		publish(scope);
	}
	scope->state = WS_SCOPE_KNOWN;
}

WS_SELDOM struct ws_mpi_scope *ws_mpi_scope_learn(ws_mpi_handle comm)
{
	struct ws_mpi_scope *scope = ws_mpi_handles_get(WS_HANDLE_COMM, comm, sizeof(*scope));
	uint32_t state = WS_SCOPE_UNKNOWN;
	if (!scope)
		return NULL;
	if (atomic_compare_exchange_strong(&scope->state, &state, WS_SCOPE_LEARNING))
		ws_mpi_scope_enter(scope, comm, (struct ws_mpi_origin){ 0 });
	if (scope->state == WS_SCOPE_KNOWN)
		return scope;

	// Another thread is learning of it, and the probe never waits. This call makes do with a copy.
	struct ws_mpi_scope *copy = ws_mpi_allocate(sizeof(*copy));
	if (copy) {
		copy->handle = comm;
		ask_members(comm, &copy->members);
	}
	ws_mpi_cut_trace(WS_MPI_CUT_LOST_MESSAGE);
	return copy;
}

bool ws_mpi_scopes_start(void)
{
	const char *name = getenv("PMIX_NAMESPACE");
	launch = name ? ws_io_hash(name, strlen(name)) : 0;
	world_ranks = ws_mpi_ranks_start();
	return world_ranks && ws_mpi_scope_learn(ws_mpi.predefined[WS_MPI_WORLD]);
}

struct ws_mpi_part ws_mpi_scope_next(struct ws_mpi_scope *scope, int root, int64_t bytes)
{
	return (struct ws_mpi_part){ scope->number, root, scope->sequence++, bytes };
}

void ws_mpi_scope_join(struct ws_mpi_call *call, struct ws_mpi_scope *scope, int root, int64_t bytes)
{
	if (!call->is_traced || !scope)
		return;
	struct ws_mpi_part part = ws_mpi_scope_next(scope, root, bytes);
	struct ws_mpi_request *request = ws_mpi_has(call, WS_ROLE_REQUEST) ? ws_mpi_request_add(call) : NULL;
	if (request) {
		request->is_collective = true;
		request->out = part;
	}
	ws_mpi_trace_part(call, WS_MPI_RECORD_COLLECTIVE | (request ? 0 : WS_MPI_AND_DONE), &part);
}
