#include "probe/mpi/handles.h"

#include <sys/mman.h>

#include "probe/core/sys.h"
#include "probe/mpi/notes.h"

#define BLOCK_SIZE 65536
#define MOST_MEMORY (128 << 20)

struct block {
	_Atomic size_t used;
	_Alignas(16) char bytes[BLOCK_SIZE - 16];
};

struct ws_mpi_node *_Atomic ws_mpi_buckets[1 << WS_MPI_BUCKET_BITS];

static void *map(size_t size)
{
	static _Atomic size_t mapped;
	bool is_allowed = atomic_fetch_add(&mapped, size) + size <= MOST_MEMORY;
	void *memory = is_allowed ? ws_sys_map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1) : NULL;
	if (!memory)
		ws_mpi_note_no_room();
	return memory;
}

void *ws_mpi_allocate(size_t size)
{
	static struct block *_Atomic current;
	size = (size + 15) / 16 * 16;
	if (size > BLOCK_SIZE / 4)
		return map(size);
	struct block *block = current;
	size_t start = block ? atomic_fetch_add(&block->used, size) : 0;
	if (block && start + size <= sizeof(block->bytes))
		return block->bytes + start;

	// If threads race, one's block has no further use.
	block = map(sizeof(*block));
	if (!block)
		return NULL;
	block->used = size;
	current = block;
	return block->bytes;
}

static WS_SELDOM void *add(unsigned kind, uintptr_t key, size_t size)
{
	struct ws_mpi_node *node = ws_mpi_allocate(sizeof(*node) + size);
	if (!node)
		return NULL;
	node->key = key;
	node->kind = kind;
	struct ws_mpi_node *_Atomic *bucket = &ws_mpi_buckets[ws_mpi_bucket_of(key)];
	node->next = *bucket;
	do {
		void *rival = ws_mpi_handles_find(kind, key);
		if (rival)
			return rival;
	} while (!atomic_compare_exchange_weak(bucket, &node->next, node));
	return node->value;
}

void *ws_mpi_handles_get(unsigned kind, uintptr_t key, size_t size)
{
	void *value = ws_mpi_handles_find(kind, key);
	return value ? value : add(kind, key, size);
}
