// A serial program's stand-in for MPI, with handles and parameters of its own.
#include <stdio.h>

#ifdef PROFILED // Then it passes for an MPI of an unknown family.
int PMPI_Comm_rank(void)
{
	return 0;
}
#endif

int MPI_Init(void)
{
	return 0;
}

double mpi_start_(double first, double second)
{
	return first / second;
}

int MPI_Barrier(int comm)
{
	return comm + 1;
}

void end_in_tail_call(void)
{
	MPI_Barrier(0);
}

void use_stand_in(void)
{
	int error = MPI_Init();
	printf("%d %g %d\n", error, mpi_start_(3, 2), MPI_Barrier(41));
}
