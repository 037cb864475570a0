// model/mpi_classes.h: the classes of MPI functions, for the probe too. Needs libc only.
#pragma once

/** Not stored. A non-blocking or persistent function has the class of its blocking form. */
enum ws_mpi_class {
	WS_MPI_OTHER,
	WS_MPI_SETUP, // MPI_Init and MPI_Finalize. They have no parts.
	WS_MPI_SEND,
	WS_MPI_RECEIVE,
	WS_MPI_EXCHANGE, // MPI_Sendrecv.
	WS_MPI_PROBE,
	WS_MPI_START, // Of persistent requests.
	WS_MPI_WAIT,
	WS_MPI_TEST,

	// Collectives, by whom a member may have to wait for.
	WS_MPI_BARRIER,    // For all.
	WS_MPI_ALL_TO_ALL, // For all. Both ways: MPI_Allreduce and MPI_Allgather too.
	WS_MPI_ONE_TO_ALL, // For the root.
	WS_MPI_ALL_TO_ONE, // The root, for all.
	WS_MPI_SCAN,       // For those before it.
	WS_MPI_NEIGHBOURS, // For some.
	WS_MPI_CREATE,     // Makes or frees a communicator or window. For all, as a rule.

	WS_MPI_ONE_SIDED,
	WS_MPI_WINDOW_SYNC, // Of these, MPI_Win_fence is a collective.
	WS_MPI_FILE,
	WS_MPI_FILE_ALL, // A collective on a file, which may or may not wait for the others.
	WS_MPI_CLASSES,
};
