// probe/mpi/ranks.h: the world ranks of a group's members. Equal lists are one, and live for ever.
#pragma once
#include "probe/mpi/library.h"

struct ws_mpi_ranks {
	uint64_t hash;
	int count;
	int first; // These two say it all, if there is no list.
	int stride;
	const int *list;
};

/** The whole world's. Call it first. */
const struct ws_mpi_ranks *ws_mpi_ranks_start(void);

/** Those of the @count in @comm's own group, or in its @remote one. NULL if they can't be had. */
const struct ws_mpi_ranks *ws_mpi_ranks_of(ws_mpi_handle comm, int count, bool remote);

/** -1 if @rank is none of them, or is from another world, or @ranks is NULL. */
static inline int ws_mpi_world_rank(const struct ws_mpi_ranks *ranks, int rank)
{
	if (!ranks || rank < 0 || rank >= ranks->count)
		return -1;
	return ranks->list ? ranks->list[rank] : ranks->first + rank * ranks->stride;
}

static inline uint64_t ws_mpi_mix(uint64_t hash, uint64_t value)
{
	hash = (hash + UINT64_C(0x9e3779b97f4a7c15)) * UINT64_C(0xbf58476d1ce4e5b9);
	hash = (hash ^ hash >> 29 ^ value) * UINT64_C(0x94d049bb133111eb);
	return hash ^ hash >> 32;
}
