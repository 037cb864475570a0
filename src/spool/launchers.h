// spool/launchers.h: the names under which launchers are executed. Needs libc only.
#pragma once

/** Base names. A file called one of these may still be something else: ws_launcher_insert() decides. */
static const char *const ws_launcher_names[] = {
	"srun",
	"mpirun",
	"mpiexec",
	// Open MPI
	"mpirun.openmpi",
	"mpiexec.openmpi",
	"orterun",
	"prterun",
	"oshrun",
	"shmemrun",
	// Hydra
	"mpiexec.hydra",
	"mpirun.mpich",
	"mpiexec.mpich",
	// Those whose options we can't read, so that the user is told.
	"aprun",
	"jsrun",
	"prun",
	"mpirun_rsh",
	"mpiexec_mpt",
};

#define WS_LAUNCHER_NAMES ((int)(sizeof(ws_launcher_names) / sizeof(ws_launcher_names[0])))
