// Collectives, communicators and windows, on three ranks. What MPI ignores on a rank is given as rubbish.
#include <stddef.h>

#include "cases.h"

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows few of these calls.

static const int counts[] = { 1, 2, 3 };
static const int starts[] = { 0, 16, 32 };

static void rooted(void)
{
	const int root = 1;
	MPI_Datatype of_root = rank == root ? MPI_INT : MPI_DATATYPE_NULL;
	const int *root_counts = rank == root ? counts : NULL;
	MPI_Bcast(in, 10, MPI_INT, root, WORLD);
	MPI_Reduce(rank == root ? MPI_IN_PLACE : out, in, 3, MPI_INT, MPI_SUM, root, WORLD);
	MPI_Gather(rank == root ? MPI_IN_PLACE : out, 2, rank == root ? MPI_DATATYPE_NULL : MPI_INT, in, 2,
	           of_root, root, WORLD);
	MPI_Gatherv(out, counts[rank], MPI_INT, in, root_counts, starts, of_root, root, WORLD);
	MPI_Scatter(out, 4, of_root, in, 4, MPI_INT, root, WORLD);
	MPI_Scatterv(out, root_counts, starts, of_root, in, counts[rank], MPI_INT, root, WORLD);
}

void collectives(void)
{
	const int own[] = { counts[rank], counts[rank], counts[rank] };
	const MPI_Datatype types[] = { MPI_CHAR, MPI_INT, MPI_DOUBLE };
	const MPI_Datatype own_types[] = { types[rank], types[rank], types[rank] };
	const int ones[] = { 1, 1, 1 };
	rooted();
	MPI_Allreduce(out, in, 5, MPI_DOUBLE, MPI_SUM, WORLD);
	MPI_Allgatherv(out, counts[rank], MPI_INT, in, counts, starts, MPI_INT, WORLD);
	MPI_Alltoallv(out, counts, starts, MPI_INT, in, own, starts, MPI_INT, WORLD);
	MPI_Alltoallw(out, ones, starts, types, in, ones, starts, own_types, WORLD);
	MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
	MPI_Reduce_scatter_block(out, in, 2, MPI_INT, MPI_SUM, WORLD);
	MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, WORLD);
	MPI_Exscan(out, in, 1, MPI_INT, MPI_SUM, WORLD);

	MPI_Request requests[2];
	MPI_Ibarrier(WORLD, &requests[0]);
	MPI_Ialltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 6, MPI_INT, WORLD, &requests[1]);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
#if MPI_VERSION >= 4
	MPI_Allreduce_c(out, in, 5, MPI_DOUBLE, MPI_SUM, WORLD);
#else
	MPI_Allreduce(out, in, 5, MPI_DOUBLE, MPI_SUM, WORLD);
#endif
}

// A line with two links, and a ring that goes one way.
void neighbours(void)
{
	const int is_periodic = 0;
	const int weight = 1;
	const int left = (rank + size - 1) % size;
	const int right = (rank + 1) % size;
	MPI_Comm line;
	MPI_Comm ring;
	MPI_Cart_create(WORLD, 1, &size, &is_periodic, 0, &line);
	MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, line);
	MPI_Dist_graph_create_adjacent(WORLD, 1, &left, &weight, 1, &right, &weight, MPI_INFO_NULL, 0, &ring);
	MPI_Neighbor_allgather(out, 5, MPI_INT, in, 5, MPI_INT, ring);
}

// Between rank 1 and the ranks 2 and 0, in that order.
static void across_groups(void)
{
	MPI_Comm side;
	MPI_Comm bridge;
	MPI_Comm_split(WORLD, rank == 1, -rank, &side);
	MPI_Intercomm_create(side, 0, WORLD, rank == 1 ? 2 : 1, 7, &bridge);
	if (rank == 1)
		MPI_Send(out, 41, MPI_BYTE, 1, 0, bridge);
	if (rank == 0)
		MPI_Recv(in, 100, MPI_BYTE, MPI_ANY_SOURCE, 0, bridge, MPI_STATUS_IGNORE);
	const int roots[] = { MPI_ROOT, 1, MPI_PROC_NULL };
	MPI_Bcast(in, 9, MPI_BYTE, roots[rank], bridge);
	MPI_Comm_free(&bridge);
	MPI_Comm_free(&side);
}

// Its ranks are 2, 0 and 1, and it is freed while a receive is pending.
static void shuffled(void)
{
	MPI_Comm comm;
	MPI_Comm copy;
	MPI_Request request = MPI_REQUEST_NULL;
	MPI_Comm_split(WORLD, 0, (rank + 1) % size, &comm);
	MPI_Comm_idup(comm, &copy, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	if (rank == 2)
		MPI_Irecv(in, 100, MPI_BYTE, MPI_ANY_SOURCE, 0, copy, &request);
	if (rank == 0)
		MPI_Send(out, 42, MPI_BYTE, 0, 0, copy);
	MPI_Comm_free(&copy);
	MPI_Comm_free(&comm);

	// With handles that may just have been others'.
	MPI_Comm_dup(WORLD, &comm);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	if (rank == 2)
		MPI_Send(out, 43, MPI_BYTE, 1, 0, comm);
	if (rank == 1)
		MPI_Recv(in, 100, MPI_BYTE, 2, 0, comm, MPI_STATUS_IGNORE);
}

// 41 bytes from 1 to 0, 42 from 0 to 2, and 43 from 2 to 1.
void communicators(void)
{
	across_groups();
	shuffled();
}

void windows(void)
{
	MPI_Win window;
	int *memory;
	int right = (rank + 1) % size;
	MPI_Win_allocate(1024, sizeof(int), MPI_INFO_NULL, WORLD, (void *)&memory, &window);
	MPI_Win_fence(0, window);
	MPI_Put(out, 10, MPI_INT, right, 0, 10, MPI_INT, window);
	MPI_Get(in, 20, MPI_INT, right, 10, 20, MPI_INT, window);
	MPI_Accumulate(out, 3, MPI_INT, right, 30, 3, MPI_INT, MPI_SUM, window);
	MPI_Get_accumulate(NULL, 0, MPI_INT, in + 400, 2, MPI_INT, right, 40, 2, MPI_INT, MPI_NO_OP, window);
	MPI_Fetch_and_op(out, in + 800, MPI_INT, right, 50, MPI_SUM, window);
	MPI_Win_fence(0, window);
	MPI_Win_free(&window);
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
