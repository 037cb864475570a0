// probe/mpi/library.h: the MPI library that this process uses, and the questions that the probe asks it.
//
// All of these are local: the probe never communicates. It asks only about handles that the library has just
// accepted from the program, so that it never sets off an error handler.
#pragma once
#include "probe/mpi/abi.h"
#include "probe/mpi/signature.h"
#include "spool/mpi.h"

// clang-format off
#define WS_MPI_QUERIES(X) \
	X(Initialized) X(Finalized) X(Query_thread) X(Get_library_version) X(Error_class) \
	X(Status_set_elements_x) X(Status_set_cancelled) X(Type_size_x) X(Type_get_extent_x) \
	X(Comm_rank) X(Comm_size) X(Comm_remote_size) X(Comm_test_inter) \
	X(Comm_group) X(Comm_remote_group) X(Group_translate_ranks) X(Group_free) \
	X(Topo_test) X(Cartdim_get) X(Cart_shift) X(Graph_neighbors_count) X(Dist_graph_neighbors_count) \
	/* A library may have been built without these. */ \
	X(File_get_position) X(File_get_byte_offset)
// clang-format on

#define WS_MPI_QUERY_INDEX(name) WS_QUERY_##name,
enum ws_mpi_query {
	WS_MPI_QUERIES(WS_MPI_QUERY_INDEX) WS_QUERIES
};

/** A handle, as either ABI passes it in a register. */
typedef uintptr_t ws_mpi_handle;

/** Every argument of an MPI function is an integer or a pointer, so each takes one word. */
typedef uintptr_t (*ws_mpi_function)(uintptr_t first, ...);

struct ws_mpi_library {
	const bool *is_own; // False in a child of the process that found the library. Never NULL.
	struct ws_spool_mpi_settings settings;
	struct ws_spool_mpi *figures;
	struct ws_mpi_abi abi;
	ws_mpi_handle predefined[WS_MPI_PREDEFINED];
	uintptr_t sentinels[WS_LANGUAGES][WS_MPI_SENTINELS];
	ws_mpi_function queries[WS_QUERIES];
	ws_mpi_function from_fortran[WS_HANDLE_KINDS]; // NULL where the handles are the same.

	// Once it is initialised.
	int size;
	bool has_concurrent_calls;
	bool f08_counts_from_zero;
};

extern struct ws_mpi_library ws_mpi;

/** Call PMPI_@name. Returns whether it succeeded. */
#define WS_MPI_ASK(name, first, ...)                                                                         \
	((int)ws_mpi.queries[WS_QUERY_##name]((uintptr_t)(first), ##__VA_ARGS__) == 0)

/** Whether calls of @stub from @caller, which go to @real, are to be recorded. If not, it may say why. */
bool ws_mpi_library_serves(unsigned stub, const void *real, const void *caller);

/** After MPI_Init, and after MPI_Finalize. */
void ws_mpi_library_begin(void);
void ws_mpi_library_end(void);

static inline enum ws_mpi_language ws_mpi_language_of(unsigned form)
{
	if (form < WS_MPI_FORTRAN)
		return WS_LANGUAGE_C;
	return form < WS_MPI_F08 ? WS_LANGUAGE_FORTRAN : WS_LANGUAGE_F08;
}
