// probe/mpi/handles.h: what the probe knows about each handle, for all threads and with no lock.
//
// Nothing is ever removed or moved: libraries use their handles again, and so does this.
#pragma once
#include "probe/mpi/library.h"

// Things that are found by a hash of their content have kinds here too.
enum {
	WS_HANDLE_RANKS = WS_HANDLE_KINDS,
	WS_HANDLE_TALLY,
};

struct ws_mpi_node {
	struct ws_mpi_node *next;
	uintptr_t key;
	uintptr_t kind;
	_Alignas(8) char value[];
};

#define WS_MPI_BUCKET_BITS 14

extern struct ws_mpi_node *_Atomic ws_mpi_buckets[1 << WS_MPI_BUCKET_BITS];

static inline size_t ws_mpi_bucket_of(uintptr_t key)
{
	return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - WS_MPI_BUCKET_BITS);
}

/** The value for @key, or NULL. */
static inline void *ws_mpi_handles_find(unsigned kind, uintptr_t key)
{
	struct ws_mpi_node *node = ws_mpi_buckets[ws_mpi_bucket_of(key)];
	while (node && (node->key != key || node->kind != kind))
		node = node->next;
	return node ? node->value : NULL;
}

/** The value for @key; if it is new, @size zeroed bytes. NULL, and the loss is noted, with no room. */
void *ws_mpi_handles_get(unsigned kind, uintptr_t key, size_t size);

/** Zeroed memory that is never freed. Likewise NULL. */
void *ws_mpi_allocate(size_t size);
