// probe/mpi/scopes.h: communicators, windows and files: groups of ranks, each with its own collectives.
//
// For a trace each has an identity that all its members work out alike: from its parent's, from how many
// collectives that had had, and from its members.
#pragma once
#include "probe/mpi/handles.h"
#include "probe/mpi/ranks.h"
#include "probe/mpi/trace.h"

enum ws_mpi_scope_state {
	WS_SCOPE_UNKNOWN,
	WS_SCOPE_LEARNING,
	WS_SCOPE_KNOWN,
};

struct ws_mpi_members {
	int rank;
	int size;
	int peer_count; // That of the remote group, if it has one.
	bool is_inter;
	const struct ws_mpi_ranks *own;   // NULL without a trace.
	const struct ws_mpi_ranks *peers; // NULL until they are needed.
};

struct ws_mpi_scope {
	_Atomic uint32_t state;
	uint32_t number; // In the trace, or 0.
	ws_mpi_handle handle;
	uint64_t identity;
	int64_t sequence;
	struct ws_mpi_members members;
};

/** Learn of the world. */
bool ws_mpi_scopes_start(void);

/** Learn of a communicator that no recorded call has made. NULL with no room. */
struct ws_mpi_scope *ws_mpi_scope_learn(ws_mpi_handle comm);

/** What is known of @handle, or NULL. The library isn't asked. */
WS_MPI_INLINE struct ws_mpi_scope *ws_mpi_scope_find(enum ws_mpi_handle_kind kind, ws_mpi_handle handle)
{
	struct ws_mpi_scope *scope = ws_mpi_handles_find(kind, handle);
	return scope && scope->state == WS_SCOPE_KNOWN ? scope : NULL;
}

/** That of a @call which has succeeded, or NULL. */
WS_MPI_INLINE struct ws_mpi_scope *ws_mpi_scope_of(const struct ws_mpi_call *call)
{
	if (!ws_mpi_has(call, WS_ROLE_SCOPE))
		return NULL;
	enum ws_mpi_handle_kind kind = call->signature->scope_kind;
	ws_mpi_handle handle = ws_mpi_handle_of(call, WS_ROLE_SCOPE, kind);
	if (kind != WS_HANDLE_COMM)
		return ws_mpi_scope_find(kind, handle);
	struct ws_mpi_scope *scope = call->thread->latest_comm;
	if (scope && scope->handle == handle && scope->state == WS_SCOPE_KNOWN)
		return scope;
	scope = ws_mpi_scope_find(kind, handle);
	call->thread->latest_comm = scope;
	return scope ? scope : ws_mpi_scope_learn(handle);
}

/** Whom a communicator's ranks stand for in messages; or NULL. Finding out is slow, so it is left till now.
 */
WS_MPI_INLINE const struct ws_mpi_ranks *ws_mpi_scope_peers(struct ws_mpi_scope *scope)
{
	struct ws_mpi_members *members = &scope->members;
	if (!members->peers)
		members->peers = ws_mpi_ranks_of(scope->handle, members->peer_count, members->is_inter);
	return members->peers;
}

struct ws_mpi_origin {
	const struct ws_mpi_scope *parent; // Whose latest collective made it, or NULL.
	bool is_copy;                      // It has its parent's members.
	int tag;                           // With no parent, tells it from others that are made meanwhile.
};

/** Fill in @scope for the new @handle. */
void ws_mpi_scope_enter(struct ws_mpi_scope *scope, ws_mpi_handle handle, struct ws_mpi_origin origin);

/** Take @call as @scope's next collective, and trace it. One that doesn't block is followed to its end. */
void ws_mpi_scope_join(struct ws_mpi_call *call, struct ws_mpi_scope *scope, int root, int64_t bytes);

/** Only the first half of that, for a collective that may do more when it ends. */
struct ws_mpi_part ws_mpi_scope_next(struct ws_mpi_scope *scope, int root, int64_t bytes);
