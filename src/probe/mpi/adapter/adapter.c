// Compiled once against each family's mpi.h. It uses no symbol of theirs, so the probe links no MPI.
#include <errno.h>
#include <mpi.h>
#include <string.h>

#include "probe/mpi/abi.h"

_Static_assert(sizeof(MPI_Status) <= WS_MPI_LARGEST_STATUS, "a status fits the room that the probe gives it");

// The library is asked to confirm the private fields before they are relied on.
static void read_status(const void *bytes, struct ws_mpi_status *facts)
{
	MPI_Status status;
	memcpy(&status, bytes, sizeof(status)); // Fortran's are aligned only as integers.
	facts->source = status.MPI_SOURCE;
	facts->tag = status.MPI_TAG;
#ifdef OPEN_MPI
	facts->bytes = (int64_t)status._ucount;
	facts->is_cancelled = status._cancelled;
#else
	uint32_t high = (uint32_t)status.count_hi_and_cancelled;
	facts->bytes = (int64_t)(high >> 1) << 32 | (uint32_t)status.count_lo;
	facts->is_cancelled = high & 1;
#endif
}

#ifdef OPEN_MPI
#define FORTRAN_SENTINELS                                                                                    \
	{                                                                                                    \
		[WS_MPI_NO_STATUS] = { .symbol = "MPI_F_STATUS_IGNORE", .is_held = true },                   \
		[WS_MPI_NO_STATUSES] = { .symbol = "MPI_F_STATUSES_IGNORE", .is_held = true },               \
		[WS_MPI_IN_PLACE] = { .symbol = "mpi_fortran_in_place_" },                                   \
	}

const struct ws_mpi_abi ws_mpi_abi_open_mpi = {
	.marker = "ompi_mpi_comm_world",
	.done_request_mask = UINTPTR_MAX,
	.predefined = {
		[WS_MPI_WORLD] = { .symbol = "ompi_mpi_comm_world" },
		[WS_MPI_NULL_COMM] = { .symbol = "ompi_mpi_comm_null" },
		[WS_MPI_NULL_TYPE] = { .symbol = "ompi_mpi_datatype_null" },
		[WS_MPI_BYTE_TYPE] = { .symbol = "ompi_mpi_byte" },
		[WS_MPI_FORTRAN_INTEGER] = { .symbol = "ompi_mpi_integer" },
		[WS_MPI_NO_OPERATION] = { .symbol = "ompi_mpi_op_no_op" },
		[WS_MPI_DONE_REQUEST] = { .symbol = "ompi_request_empty" },
	},
	.sentinels[WS_LANGUAGE_FORTRAN] = FORTRAN_SENTINELS,
	.sentinels[WS_LANGUAGE_F08] = FORTRAN_SENTINELS,
#else
// A handle's top two bits say how its object is stored.
#define STORAGE_BITS 0xc0000000
#define BUILT_IN 0x40000000

const struct ws_mpi_abi ws_mpi_abi_mpich = {
	.marker = "MPIR_Dup_fn",
	.fortran_start = "mpirinitf_",
	.has_integer_handles = true,
	.done_request_mask = STORAGE_BITS,
	.predefined = {
		[WS_MPI_WORLD] = { .value = MPI_COMM_WORLD },
		[WS_MPI_NULL_COMM] = { .value = MPI_COMM_NULL },
		[WS_MPI_NULL_TYPE] = { .value = MPI_DATATYPE_NULL },
		[WS_MPI_BYTE_TYPE] = { .value = MPI_BYTE },
		[WS_MPI_FORTRAN_INTEGER] = { .value = MPI_INT }, // The ABI allows no other size.
		[WS_MPI_NO_OPERATION] = { .value = MPI_NO_OP },
		[WS_MPI_DONE_REQUEST] = { .value = BUILT_IN },
	},
	.sentinels[WS_LANGUAGE_FORTRAN] = {
		[WS_MPI_NO_STATUS] = { .symbol = "MPI_F_STATUS_IGNORE", .is_held = true },
		[WS_MPI_NO_STATUSES] = { .symbol = "MPI_F_STATUSES_IGNORE", .is_held = true },
		[WS_MPI_IN_PLACE] = { .symbol = "MPIR_F_MPI_IN_PLACE", .is_held = true },
	},
	.sentinels[WS_LANGUAGE_F08] = {
		[WS_MPI_NO_STATUS] = { .symbol = "MPI_F08_STATUS_IGNORE", .is_held = true },
		[WS_MPI_NO_STATUSES] = { .symbol = "MPI_F08_STATUSES_IGNORE", .is_held = true },
		[WS_MPI_IN_PLACE] = { .symbol = "MPIR_F08_MPI_IN_PLACE" },
	},
#endif
	.sentinels[WS_LANGUAGE_C] = {
		[WS_MPI_NO_STATUS] = { .value = (uintptr_t)MPI_STATUS_IGNORE },
		[WS_MPI_NO_STATUSES] = { .value = (uintptr_t)MPI_STATUSES_IGNORE },
		[WS_MPI_IN_PLACE] = { .value = (uintptr_t)MPI_IN_PLACE },
	},
	.any_source = MPI_ANY_SOURCE,
	.any_tag = MPI_ANY_TAG,
	.no_rank = MPI_PROC_NULL,
	.own_root = MPI_ROOT,
	.cartesian = MPI_CART,
	.graph = MPI_GRAPH,
	.distributed_graph = MPI_DIST_GRAPH,
	.thread_multiple = MPI_THREAD_MULTIPLE,
	.sequential_mode = MPI_MODE_SEQUENTIAL,
	.file_errors = {
		{ MPI_ERR_NO_SUCH_FILE, ENOENT }, { MPI_ERR_ACCESS, EACCES }, { MPI_ERR_FILE_EXISTS, EEXIST },
		{ MPI_ERR_NO_SPACE, ENOSPC },     { MPI_ERR_QUOTA, EDQUOT },  { MPI_ERR_READ_ONLY, EROFS },
	},
	.status_size = sizeof(MPI_Status),
	.read_status = read_status,
};
