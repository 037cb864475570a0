// Adds up the ranks' numbers over MPI, after the same work as rank_task's; rank 0 prints the sum.
#include <mpi.h>

#include "known.h"

NOINLINE void known_work(double seconds)
{
	spin(seconds);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	double unit = strtod(argv[1], NULL);
	MPI_Init(&argc, &argv);
	int rank = 0;
	int sum = 0;
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	known_work((2 + rank) * unit);
	MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	if (rank == 0)
		printf("sum %d\n", sum);
	MPI_Finalize();
	return 0;
}
