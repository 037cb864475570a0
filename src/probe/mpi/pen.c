#include "probe/mpi/pen.h"

#include "probe/core/chunks.h"
#include "probe/core/spool.h"
#include "probe/core/sys.h"

void ws_mpi_pen_lift(struct ws_mpi_pen *pen)
{
	if (!pen->chunk)
		return;
	ws_mpi_pen_commit(pen);
	ws_chunks_close(pen->index);
	pen->chunk = NULL;
	pen->next = NULL;
	pen->limit = NULL;
}

static bool begin_chunk(struct ws_mpi_pen *pen, size_t size, int64_t floor)
{
	ws_spool_header()->mpi.is_used = true;
	struct ws_mpi_chunk_head *head;
	pen->chunk = ws_chunks_claim(pen->kind, sizeof(*head) + size, floor, &pen->index);
	if (!pen->chunk)
		return false;
	head = (void *)pen->chunk->records;
	*head = (struct ws_mpi_chunk_head){ .thread = pen->thread, .ordinal = pen->chunks++ };
	pen->next = (uint8_t *)(head + 1);
	pen->limit = pen->next;
	ws_mpi_pen_commit(pen);
	return true;
}

static size_t size_with(const struct ws_mpi_pen *pen, size_t more)
{
	return pen->next - (uint8_t *)pen->chunk + more;
}

WS_SELDOM bool ws_mpi_pen_make_room(struct ws_mpi_pen *pen, size_t size, int64_t floor)
{
	if (pen->chunk && size_with(pen, size) > WS_IO_CHUNK_SIZE)
		ws_mpi_pen_lift(pen);
	if (!pen->chunk && !begin_chunk(pen, size, floor))
		return false;
	size_t reserved = ws_chunks_reserve(pen->index, size_with(pen, size), floor);
	if (reserved)
		pen->limit = (uint8_t *)pen->chunk + reserved;
	return reserved > 0;
}
