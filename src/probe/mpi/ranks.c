#include "probe/mpi/ranks.h"

#include <string.h>

#include "probe/mpi/handles.h"
#include "probe/mpi/notes.h"
#include "probe/mpi/thread.h"

static uint64_t hash_of(const struct ws_mpi_ranks *ranks)
{
	uint64_t hash = ws_mpi_mix(ws_mpi_mix(ranks->count, ranks->first), ranks->stride);
	for (int i = 0; ranks->list && i < ranks->count; i++)
		hash = ws_mpi_mix(hash, ranks->list[i]);
	return hash;
}

static const struct ws_mpi_ranks *keep(struct ws_mpi_ranks ranks)
{
	ranks.hash = hash_of(&ranks);
	struct ws_mpi_ranks *_Atomic *known = ws_mpi_handles_get(WS_HANDLE_RANKS, ranks.hash, sizeof(*known));
	if (!known || *known)
		return known ? *known : NULL;
	size_t list_size = ranks.list ? ranks.count * sizeof(int) : 0;
	struct ws_mpi_ranks *kept = ws_mpi_allocate(sizeof(*kept) + list_size);
	if (!kept)
		return NULL;
	*kept = ranks;
	if (ranks.list)
		kept->list = memcpy(kept + 1, ranks.list, list_size);
	*known = kept;
	return kept;
}

const struct ws_mpi_ranks *ws_mpi_ranks_start(void)
{
	return keep((struct ws_mpi_ranks){ .count = ws_mpi.size, .stride = 1 });
}

static const struct ws_mpi_ranks *keep_list(int *list, int count)
{
	for (int i = 0; i < count; i++) {
		if (list[i] < 0 || list[i] >= ws_mpi.size)
			list[i] = -1;
	}
	struct ws_mpi_ranks ranks = { .count = count,
		                      .first = list[0],
		                      .stride = count > 1 ? list[1] - list[0] : 1 };
	for (int i = 1; i < count; i++) {
		if (list[i] - list[i - 1] != ranks.stride)
			ranks.list = list;
	}
	return keep(ranks);
}

static bool translate(ws_mpi_handle comm, bool remote, int count, const int *from, int *to)
{
	ws_mpi_handle group = 0;
	ws_mpi_handle world = 0;
	if (!(remote ? WS_MPI_ASK(Comm_remote_group, comm, &group) : WS_MPI_ASK(Comm_group, comm, &group)))
		return false;
	bool has_world = WS_MPI_ASK(Comm_group, ws_mpi.predefined[WS_MPI_WORLD], &world);
	bool is_done = has_world && WS_MPI_ASK(Group_translate_ranks, group, count, from, world, to);
	if (has_world)
		(void)WS_MPI_ASK(Group_free, &world);
	(void)WS_MPI_ASK(Group_free, &group);
	return is_done;
}

WS_SELDOM const struct ws_mpi_ranks *ws_mpi_ranks_of(ws_mpi_handle comm, int count, bool remote)
{
	struct ws_mpi_memory memory = { 0 };
	if (count <= 0 || !ws_mpi_memory_renew(&memory, 2 * sizeof(int) * count)) {
		ws_mpi_note_no_room();
		return NULL;
	}
	int *own = memory.start;
	int *in_world = own + count;
	for (int i = 0; i < count; i++)
		own[i] = i;
	const struct ws_mpi_ranks *ranks =
	        translate(comm, remote, count, own, in_world) ? keep_list(in_world, count) : NULL;
	ws_mpi_memory_free(&memory);
	return ranks;
}
