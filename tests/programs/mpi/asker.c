// A library that asks whether MPI is there, in its constructor already.
#include <dlfcn.h>
#include <stdio.h>

extern int MPI_Init(int *argc, char ***argv) __attribute__((weak));
extern void mpi_barrier_(int *comm, int *error) __attribute__((weak));

__attribute__((constructor)) static void ask(void)
{
	printf("%d %d %d\n", MPI_Init != NULL, mpi_barrier_ != NULL, dlsym(RTLD_DEFAULT, "MPI_Send") != NULL);
}
