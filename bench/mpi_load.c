// Prints after "cost=" the nanoseconds by which a call is slower than its PMPI twin, which no tool sees.
// The two take turns, so that the machine's drift cancels. It runs on one rank, so that nothing waits.
//   messages COUNT: MPI_Irecv from any source, MPI_Send and MPI_Wait.
//   collectives COUNT: MPI_Allreduce.
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALLS_IN_BLOCK 900

static double sent;
static double received;

static void exchange(bool is_seen)
{
	MPI_Request request;
	for (int call = 0; call < CALLS_IN_BLOCK; call += 3) {
		(is_seen ? MPI_Irecv : PMPI_Irecv)(&received, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 0,
		                                   MPI_COMM_WORLD, &request);
		(is_seen ? MPI_Send : PMPI_Send)(&sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
		(is_seen ? MPI_Wait : PMPI_Wait)(&request, MPI_STATUS_IGNORE);
	}
}

static void reduce(bool is_seen)
{
	for (int call = 0; call < CALLS_IN_BLOCK; call++)
		(is_seen ? MPI_Allreduce : PMPI_Allreduce)(&sent, &received, 1, MPI_DOUBLE, MPI_SUM,
		                                           MPI_COMM_WORLD);
}

static double time_block(void (*block)(bool is_seen), bool is_seen)
{
	double start = MPI_Wtime();
	block(is_seen);
	return MPI_Wtime() - start;
}

static int compare(const void *left, const void *right)
{
	double a = *(const double *)left;
	double b = *(const double *)right;
	return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	MPI_Init(&argc, &argv);
	void (*block)(bool) = strcmp(argv[1], "messages") == 0 ? exchange : reduce;
	long blocks = strtol(argv[2], NULL, 10) / CALLS_IN_BLOCK;
	double *added = calloc(blocks + 1, sizeof(*added));
	for (long i = 0; i < blocks; i++) {
		double unseen = time_block(block, false);
		added[i] = time_block(block, true) - unseen;
	}
	// The median, since a block that loses its CPU takes a hundred times as long.
	qsort(added, blocks, sizeof(*added), compare);
	printf("cost=%f\n", 1e9 * added[blocks / 2] / CALLS_IN_BLOCK);
	free(added);
	return MPI_Finalize();
}
