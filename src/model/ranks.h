// model/ranks.h: the environment variables by which launchers tell a process its rank. Needs libc only.
#pragma once

/**
 * The most specific first: mpirun inside a Slurm step hands every rank the same SLURM_PROCID. A process
 * reports the first that it has, and a run's ranks are the processes with the first that any of them has.
 */
static const char *const ws_rank_variables[] = {
	"OMPI_COMM_WORLD_RANK",
	"PMIX_RANK",
	"PMI_RANK",
	"SLURM_PROCID",
};

#define WS_RANK_VARIABLES ((int)(sizeof(ws_rank_variables) / sizeof(ws_rank_variables[0])))
