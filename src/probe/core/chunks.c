#include "probe/core/chunks.h"

#include "probe/core/spool.h"
#include "probe/core/sys.h"

size_t ws_chunks_reserve(uint32_t index, size_t size, int64_t floor)
{
	size_t offset = ws_spool_size(ws_spool_header()->cells) + (size_t)index * WS_IO_CHUNK_SIZE;
	if (!ws_spool_reserve(offset, size, floor))
		return 0;
	return (size + WS_SPOOL_PAGE - 1) / WS_SPOOL_PAGE * WS_SPOOL_PAGE;
}

// The lowest free one, so that few are ever given memory.
static int claim_index(struct ws_spool_header *header, int64_t floor)
{
	_Atomic uint8_t *states = ws_spool_chunk_states(header);
	for (uint32_t index = 0; index < header->io.chunks; index++) {
		if (index % WS_SPOOL_PAGE == 0 && !ws_spool_reserve(WS_SPOOL_STATES_OFFSET + index, 1, floor))
			break;
		uint8_t expected = WS_CHUNK_FREE;
		if (atomic_load_explicit(&states[index], memory_order_relaxed) == WS_CHUNK_FREE &&
		    atomic_compare_exchange_strong(&states[index], &expected, WS_CHUNK_CLAIMED))
			return (int)index;
	}
	return -1;
}

struct ws_io_chunk *ws_chunks_claim(enum ws_chunk_kind kind, size_t size, int64_t floor, uint32_t *index)
{
	struct ws_spool_header *header = ws_spool_header();
	int claimed = claim_index(header, floor);
	if (claimed < 0)
		return NULL;
	*index = claimed;
	_Atomic uint8_t *state = &ws_spool_chunk_states(header)[claimed];
	if (!ws_chunks_reserve(claimed, offsetof(struct ws_io_chunk, records) + size, floor)) {
		*state = WS_CHUNK_FREE;
		return NULL;
	}

	struct ws_io_chunk *chunk =
	        ws_spool_at(ws_spool_size(header->cells) + (size_t)claimed * WS_IO_CHUNK_SIZE);
	chunk->tid = (int)ws_syscall(SYS_gettid);
	chunk->kind = kind;
	chunk->used = 0;
	chunk->sequence = header->io.sequence++;
	chunk->call_start = 0;
	ws_spool_raise_mark(&header->io.chunks_used, claimed + 1);
	*state = WS_CHUNK_OPEN;
	return chunk;
}

void ws_chunks_close(uint32_t index)
{
	ws_spool_chunk_states(ws_spool_header())[index] = WS_CHUNK_CLOSED;
}
