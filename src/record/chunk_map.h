// record/chunk_map.h: the chunks of one program's file in the spool, as far as they have been used.
//
// The recorder has the job's limit on address space and all the node's programs to map, so it maps no more.
#pragma once
#include "spool/format.h"

#define WS_CHUNK_MAP_FAILURE "the recorder ran out of address space (ulimit -v), so some calls may be missing"

struct ws_chunk_map {
	struct ws_spool_header *header;
	void *first_page; // Of the chunks, as it is mapped after the header.
	uint32_t most;
	uint32_t count;
	char *mapped;
};

/** An empty map of the file at @header, which has so many @cells and @chunks. */
struct ws_chunk_map ws_chunk_map_of(struct ws_spool_header *header, uint32_t cells, uint32_t chunks);
void ws_chunk_map_clear(struct ws_chunk_map *map);

/** Map the chunks that have come into use, which may move the others. False if there is no room for them. */
bool ws_chunk_map_update(struct ws_chunk_map *map);

static inline struct ws_io_chunk *ws_chunk_map_at(const struct ws_chunk_map *map, size_t index)
{
	return (void *)(map->mapped + index * WS_IO_CHUNK_SIZE);
}

/** Whether that chunk is open or closed, and of @kind. */
static inline bool ws_chunk_map_holds(const struct ws_chunk_map *map, size_t index, enum ws_chunk_kind kind)
{
	return ws_spool_chunk_states(map->header)[index] >= WS_CHUNK_OPEN &&
	       ws_chunk_map_at(map, index)->kind == kind;
}
