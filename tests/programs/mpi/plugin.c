// A library that brings MPI with it.
#include <mpi.h>
#include <stddef.h>

// It ends in a tail call, which seems to come from the host.
void begin(void)
{
	MPI_Init(NULL, NULL);
	MPI_Barrier(MPI_COMM_WORLD);
}

void end(void)
{
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
}
