// Waits 0.3 s for a mutex inside an MPI call, and then as long outside.
#include <errno.h>
#include <mpi.h>
#include <pthread.h>

#include "known.h"

static pthread_mutex_t taken = PTHREAD_MUTEX_INITIALIZER;

INLINE void time_out(void)
{
	double time = read_clock(CLOCK_REALTIME) + 0.3;
	struct timespec deadline = { (time_t)time, (long)((time - (double)(time_t)time) * 1e9) };
	CHECK(pthread_mutex_timedlock(&taken, &deadline) == ETIMEDOUT);
}

static int copy_attribute(MPI_Comm from, int key, void *state, void *value, void *copy, int *is_copied)
{
	(void)from, (void)key, (void)state, (void)value, (void)copy;
	time_out();
	*is_copied = 0;
	return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	pthread_mutex_lock(&taken);
	int key;
	MPI_Comm_create_keyval(copy_attribute, MPI_COMM_NULL_DELETE_FN, &key, NULL);
	MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
	MPI_Comm copy;
	MPI_Comm_dup(MPI_COMM_WORLD, &copy);
	time_out();
	return MPI_Finalize();
}
