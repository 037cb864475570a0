// probe/core/chunks.h: the chunks of this process's file in the spool. Safe in a signal handler.
//
// Memory is reserved only while the node's budget stays above @floor.
#pragma once
#include "spool/io.h"

/** An open, empty chunk of the calling thread's, with memory for @size bytes of records; or NULL. */
struct ws_io_chunk *ws_chunks_claim(enum ws_chunk_kind kind, size_t size, int64_t floor, uint32_t *index);

/** Reserve the first @size bytes of a chunk, its header included. Returns how many now are, or 0. */
size_t ws_chunks_reserve(uint32_t index, size_t size, int64_t floor);

/** Hand it to the recorder for good. */
void ws_chunks_close(uint32_t index);
