// Usage: late_rank compute|sleep|write CALL...
//
// For each CALL (recv, ssend, allreduce, barrier), one rank comes 1 s late by the clock, and the others wait
// in that call. Rank 1 is the late one, unless it is late for writing, which rank 0 does.
#include <fcntl.h>
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "../known.h"

#define LATE_SECONDS 1.0

static volatile double sink;

NOINLINE void late_work(double until)
{
	while (MPI_Wtime() < until) {
		for (int i = 0; i < 100000; i++)
			sink += i;
	}
}

NOINLINE void write_output(double until)
{
	static char block[4 << 20];
	int fd = open("output", O_WRONLY | O_CREAT, 0600);
	CHECK(fd >= 0);
	while (MPI_Wtime() < until)
		CHECK(pwrite(fd, block, sizeof(block), 0) == sizeof(block));
	close(fd);
}

static void be_late(const char *manner)
{
	double until = MPI_Wtime() + LATE_SECONDS;
	if (strcmp(manner, "compute") == 0)
		late_work(until);
	else if (strcmp(manner, "write") == 0)
		write_output(until);
	else
		usleep((useconds_t)(LATE_SECONDS * 1e6));
}

NOINLINE void meet(const char *call, int rank)
{
	int value = rank;
	int sum = 0;
	int other = 1 - rank;
	int sender = strcmp(call, "recv") == 0 ? 1 : 0;
	if (strcmp(call, "allreduce") == 0)
		CHECK(MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD) == MPI_SUCCESS);
	else if (strcmp(call, "barrier") == 0)
		CHECK(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS);
	else if (rank == sender)
		CHECK(MPI_Ssend(&value, 1, MPI_INT, other, 0, MPI_COMM_WORLD) == MPI_SUCCESS);
	else if (rank < 2)
		CHECK(MPI_Recv(&value, 1, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ==
		      MPI_SUCCESS);
}

int main(int argc, char **argv)
{
	CHECK(argc > 2);
	MPI_Init(&argc, &argv);
	int rank = 0;
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	int late = strcmp(argv[1], "write") == 0 ? 0 : 1;
	for (int i = 2; i < argc; i++) {
		MPI_Barrier(MPI_COMM_WORLD);
		if (rank == late)
			be_late(argv[1]);
		meet(argv[i], rank);
	}
	MPI_Finalize();
	return 0;
}
