// probe/mpi/abi.h: all that differs between two families of MPI libraries. adapter.c fills one in for each.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** A predefined handle or special address. */
struct ws_mpi_constant {
	const char *symbol; // It is the address of this variable,
	bool is_held;       // or else the address that the variable holds;
	uintptr_t value;    // or with no symbol, this.
};

/** What a caller passes in place of a status, of an array of them, and of a buffer. */
enum ws_mpi_sentinel {
	WS_MPI_NO_STATUS,
	WS_MPI_NO_STATUSES,
	WS_MPI_IN_PLACE,
	WS_MPI_SENTINELS,
};

enum ws_mpi_language {
	WS_LANGUAGE_C,
	WS_LANGUAGE_FORTRAN,
	WS_LANGUAGE_F08,
	WS_LANGUAGES,
};

enum ws_mpi_predefined {
	WS_MPI_WORLD,
	WS_MPI_NULL_COMM,
	WS_MPI_NULL_TYPE,
	WS_MPI_BYTE_TYPE,
	WS_MPI_FORTRAN_INTEGER,
	WS_MPI_NO_OPERATION,
	WS_MPI_DONE_REQUEST,
	WS_MPI_PREDEFINED,
};

struct ws_mpi_status {
	int source;
	int tag;
	int64_t bytes;
	bool is_cancelled;
};

#define WS_MPI_LARGEST_STATUS 32
#define WS_MPI_FILE_ERRORS 6

struct ws_mpi_abi {
	const char *marker;        // A symbol that only this family's libraries define.
	const char *fortran_start; // A function that gives Fortran's sentinels their values, or NULL.
	bool has_integer_handles;  // Then Fortran's are the same. A file's is always a pointer.

	// Operations that are complete at once may share a request: one that is WS_MPI_DONE_REQUEST in these
	// bits.
	uintptr_t done_request_mask;

	int any_source;
	int any_tag;
	int no_rank;
	int own_root; // MPI_ROOT.
	int cartesian;
	int graph;
	int distributed_graph;
	int thread_multiple;
	int sequential_mode;
	struct {
		int class;
		int number; // Of Linux.
	} file_errors[WS_MPI_FILE_ERRORS];

	struct ws_mpi_constant predefined[WS_MPI_PREDEFINED];
	struct ws_mpi_constant sentinels[WS_LANGUAGES][WS_MPI_SENTINELS];

	// Fortran's statuses have the same bytes as C's.
	size_t status_size;
	void (*read_status)(const void *status, struct ws_mpi_status *facts);
};

/** Each is there if its headers were when the probe was built. */
extern const struct ws_mpi_abi ws_mpi_abi_open_mpi;
extern const struct ws_mpi_abi ws_mpi_abi_mpich;
