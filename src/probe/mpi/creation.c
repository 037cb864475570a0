// Making and freeing communicators and windows.
#include "probe/mpi/scopes.h"
#include "probe/mpi/shapes.h"

void ws_mpi_create(struct ws_mpi_call *call)
{
	if (!ws_mpi_make(call))
		return;
	struct ws_mpi_scope *parent = ws_mpi_scope_of(call);
	ws_mpi_scope_join(call, parent, -1, 0);

	enum ws_mpi_handle_kind kind = call->signature->changed_kind;
	ws_mpi_handle handle = ws_mpi_handle_at(call, WS_ROLE_NEW_SCOPE, kind, 0);
	struct ws_mpi_origin origin = {
		.parent = parent,
		.is_copy = call->signature->shape == WS_SHAPE_DUPLICATE,
		.tag = ws_mpi_has(call, WS_ROLE_TAG) ? ws_mpi_integer(call, WS_ROLE_TAG) : 0,
	};
	if (handle == ws_mpi.predefined[WS_MPI_NULL_COMM] || (origin.is_copy && !parent))
		return;
	struct ws_mpi_scope *scope = ws_mpi_handles_get(kind, handle, sizeof(*scope));
	if (!scope)
		return;
	ws_mpi_scope_enter(scope, handle, origin);
	if (!parent) // Only its own members took part.
		ws_mpi_scope_join(call, scope, -1, 0);
}

static struct ws_mpi_scope *old_scope_of(const struct ws_mpi_call *call)
{
	enum ws_mpi_handle_kind kind = call->signature->changed_kind;
	if (!ws_mpi_pointer(call, WS_ROLE_OLD_SCOPE))
		return NULL;
	return ws_mpi_scope_find(kind, ws_mpi_handle_at(call, WS_ROLE_OLD_SCOPE, kind, 0));
}

void ws_mpi_forget_scope(const struct ws_mpi_call *call)
{
	struct ws_mpi_scope *scope = old_scope_of(call);
	if (scope)
		scope->state = WS_SCOPE_UNKNOWN;
}

void ws_mpi_free(struct ws_mpi_call *call)
{
	struct ws_mpi_scope *scope = old_scope_of(call);
	if (!scope) {
		ws_mpi_make(call);
		return;
	}
	// Before the call, after which another thread may be given the handle.
	struct ws_mpi_scope last = { .number = scope->number, .sequence = scope->sequence };
	scope->state = WS_SCOPE_UNKNOWN;
	if (ws_mpi_make(call))
		ws_mpi_scope_join(call, &last, -1, 0);
	else
		scope->state = WS_SCOPE_KNOWN;
}
