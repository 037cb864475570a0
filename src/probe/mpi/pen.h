// probe/mpi/pen.h: appending to a thread's chunks of one kind.
#pragma once
#include "spool/io.h"
#include "spool/mpi.h"

/** Set the first two fields, and leave the rest zero. A writer puts bytes at @next and moves it on. */
struct ws_mpi_pen {
	enum ws_chunk_kind kind;
	uint32_t thread;

	uint32_t chunks; // That it has begun.
	uint32_t index;
	struct ws_io_chunk *chunk;
	uint8_t *next;
	uint8_t *limit; // Of the memory that is reserved.
};

/** Get room for @size bytes in one piece, if that leaves @floor of the node's budget. */
bool ws_mpi_pen_make_room(struct ws_mpi_pen *pen, size_t size, int64_t floor);

static inline bool ws_mpi_pen_has_room(const struct ws_mpi_pen *pen, size_t size)
{
	return (size_t)(pen->limit - pen->next) >= size;
}

/** Show the recorder what has been written. */
static inline void ws_mpi_pen_commit(struct ws_mpi_pen *pen)
{
	atomic_store_explicit(&pen->chunk->used, pen->next - pen->chunk->records, memory_order_release);
}

/** Commit, and say that nothing more will be appended to the present chunk, if there is one. */
void ws_mpi_pen_lift(struct ws_mpi_pen *pen);
