// Another profiling tool: it counts the calls of MPI_Send, and prints how many at MPI_Finalize.
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
	sends++;
	return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Finalize(void)
{
	MPI_Barrier(MPI_COMM_WORLD); // Its own, by the public name.
	printf("the tool saw %d\n", sends);
	return PMPI_Finalize();
}
