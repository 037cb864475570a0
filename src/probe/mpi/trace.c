#include "probe/mpi/trace.h"

#include "probe/mpi/notes.h"
#include "spool/numbers.h"

static bool find_room(struct ws_mpi_call *call, size_t size)
{
	struct ws_mpi_pen *pen = &call->thread->trace;
	if (ws_mpi_pen_has_room(pen, size) || ws_mpi_pen_make_room(pen, size, ws_mpi.settings.floor))
		return true;
	ws_mpi_cut_trace(WS_MPI_CUT_NO_ROOM);
	call->is_traced = false;
	return false;
}

void ws_mpi_trace_call(struct ws_mpi_call *call)
{
	if (!find_room(call, 2 * WS_MPI_LONGEST_RECORD))
		return;
	struct ws_mpi_thread *thread = call->thread;
	uint8_t *next = thread->trace.next;
	*next++ = WS_MPI_RECORD_CALL;
	next = ws_spool_put_unsigned(next, call->path);
	next = ws_spool_put_difference(next, call->start, thread->traced_until);
	thread->trace.next = ws_spool_put_unsigned(next, call->end - call->start);
	thread->traced_until = call->end;
}

static uint8_t *put_part(uint8_t *next, unsigned type, const struct ws_mpi_part *part)
{
	*next++ = (uint8_t)type;
	next = ws_spool_put_unsigned(next, part->scope);
	next = ws_spool_put_unsigned(next, (int64_t)part->rank + 1);
	next = ws_spool_put_unsigned(next, part->tag + 1);
	return ws_spool_put_unsigned(next, part->bytes + 1);
}

void ws_mpi_trace_part(struct ws_mpi_call *call, unsigned type, const struct ws_mpi_part *part)
{
	if (call->is_traced && find_room(call, WS_MPI_LONGEST_RECORD))
		call->thread->trace.next = put_part(call->thread->trace.next, type, part);
}

void ws_mpi_trace_earlier_part(struct ws_mpi_call *call, unsigned type, const struct ws_mpi_part *part,
                               int64_t posted)
{
	if (!call->is_traced || !find_room(call, WS_MPI_LONGEST_RECORD))
		return;
	uint8_t *next = put_part(call->thread->trace.next, type | WS_MPI_EARLIER, part);
	call->thread->trace.next = ws_spool_put_unsigned(next, call->end > posted ? call->end - posted : 0);
}
