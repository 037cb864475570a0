// A ring, collectives, a sub-communicator and a file, on three ranks. tour.F90 and tour.py make the same
// calls.
#include <mpi.h>
#include <stdio.h>

#define RANKS 3

static int rank;
static int data[1000];
static int copy[1000];

static __attribute__((noinline)) void ring(void)
{
	for (int round = 0; round < 10; round++) {
		MPI_Request request;
		MPI_Irecv(copy, 200, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
		MPI_Send(data, 100, MPI_INT, (rank + 1) % RANKS, round, MPI_COMM_WORLD);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	}
}

static int collectives(void)
{
	int ranks[RANKS] = { 0 };
	ranks[rank] = rank + 1;
	MPI_Alltoall(data, 5, MPI_INT, copy, 5, MPI_INT, MPI_COMM_WORLD);
	MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, ranks, 1, MPI_INT, MPI_COMM_WORLD);
	return ranks[0] + ranks[1] + ranks[2];
}

// Its ranks are the world's backwards, so each sends to the world rank before it.
static void reversed_ring(void)
{
	MPI_Comm reversed;
	MPI_Request requests[2];
	int index;
	MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
	MPI_Isend(data, 7, MPI_INT, (RANKS - rank) % RANKS, 0, reversed, &requests[0]);
	MPI_Irecv(copy, 50, MPI_INT, MPI_ANY_SOURCE, 0, reversed, &requests[1]);
	MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
	MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
	// NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it doesn't know MPI_Waitany.
	MPI_Comm_free(&reversed);
}

static void use_file(void)
{
	MPI_File file;
	MPI_File_open(MPI_COMM_WORLD, "tour.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
	MPI_File_write_at_all(file, rank * sizeof(data), data, 1000, MPI_INT, MPI_STATUS_IGNORE);
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_File_read_at(file, rank * sizeof(data), copy, 250, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_close(&file);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	ring();
	int sum = collectives();
	reversed_ring();
	use_file();
	if (rank == 0)
		printf("%d\n", sum);
	return MPI_Finalize();
}
