// A serial library with a variable that has an MPI function's name, as a Fortran common block may.
#include <stdio.h>

int mpi_start_ = 41;

void use_variable(void)
{
	printf("%d\n", ++mpi_start_);
}
