// Every way to post and complete a message. Each message's size tells which it is.
#include <pthread.h>
#include <stdbool.h>

#include "cases.h"

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only MPI_Wait and MPI_Waitall.

#define WAYS 8
#define THREADS 3
#define THREAD_ROUNDS 200

static bool try_to_complete(int way, MPI_Request requests[2])
{
	int flag = 0;
	int count = 0;
	int indices[2];
	MPI_Status statuses[2];
	MPI_Request *first = requests[0] == MPI_REQUEST_NULL ? &requests[1] : &requests[0];
	if (way == 0)
		MPI_Wait(first, statuses);
	else if (way == 1)
		MPI_Waitall(2, requests, statuses);
	else if (way == 2)
		MPI_Waitany(2, requests, indices, statuses);
	else if (way == 3)
		MPI_Waitsome(2, requests, &count, indices, statuses);
	else if (way == 4)
		MPI_Test(first, &flag, MPI_STATUS_IGNORE);
	else if (way == 5)
		MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
	else if (way == 6)
		MPI_Testany(2, requests, indices, &flag, MPI_STATUS_IGNORE);
	else
		MPI_Testsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);
	return requests[0] == MPI_REQUEST_NULL && requests[1] == MPI_REQUEST_NULL;
}

// Each way: 16 messages of 1000 + 1 to 16 bytes, all with one tag.
void completions(void)
{
	for (int way = 0; way < WAYS; way++) {
		MPI_Request sends[2];
		MPI_Request receives[2];
		for (int i = 0; i < 2; i++) {
			// Backwards, so that the later one is often completed first.
			MPI_Irecv(in + i * 2000, 2000, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD,
			          &receives[1 - i]);
			MPI_Issend(out, 1001 + 2 * way + i, MPI_BYTE, !rank, 5, WORLD, &sends[i]);
		}
		while (!try_to_complete(way, receives))
			continue;
		while (!try_to_complete(way, sends))
			continue;
	}
}

static void persistent(void)
{
	MPI_Request requests[2];
	MPI_Recv_init(in, 100, MPI_BYTE, MPI_ANY_SOURCE, 1, WORLD, &requests[0]);
	MPI_Send_init(out, 11, MPI_BYTE, !rank, 1, WORLD, &requests[1]);
	for (int round = 0; round < 3; round++) {
		MPI_Startall(2, requests);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	}
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // They are inactive.
	MPI_Request_free(&requests[0]);
	MPI_Request_free(&requests[1]);
}

static void probed(void)
{
	MPI_Request requests[4];
	MPI_Message message;
	for (int i = 0; i < 3; i++)
		MPI_Isend(out, 21 + i, MPI_BYTE, !rank, 2, WORLD, &requests[i]);
	MPI_Probe(MPI_ANY_SOURCE, 2, WORLD, MPI_STATUS_IGNORE);
	MPI_Recv(in, 100, MPI_BYTE, !rank, 2, WORLD, MPI_STATUS_IGNORE);
	MPI_Mprobe(MPI_ANY_SOURCE, 2, WORLD, &message, MPI_STATUS_IGNORE);
	MPI_Mrecv(in, 100, MPI_BYTE, &message, MPI_STATUS_IGNORE);
	for (int flag = 0; !flag;)
		MPI_Improbe(!rank, 2, WORLD, &flag, &message, MPI_STATUS_IGNORE);
	MPI_Imrecv(in, 100, MPI_BYTE, &message, &requests[3]);
	MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void none(void)
{
	MPI_Request request;
	MPI_Send(out, 500, MPI_BYTE, MPI_PROC_NULL, 0, WORLD);
	MPI_Irecv(in, 500, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Irecv(in, 500, MPI_BYTE, MPI_ANY_SOURCE, 99, WORLD, &request);
	MPI_Cancel(&request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// Each way: 3 x 11, 21, 22, 23, 31 and 32 bytes.
void special_messages(void)
{
	persistent();
	probed();
	none();
	MPI_Sendrecv(out, 31, MPI_BYTE, !rank, 3, in, 100, MPI_BYTE, MPI_ANY_SOURCE, 3, WORLD,
	             MPI_STATUS_IGNORE);
	MPI_Sendrecv_replace(in, 8, MPI_INT, !rank, 4, !rank, 4, WORLD, MPI_STATUS_IGNORE);
}

static void *exchange(void *data)
{
	int tag = *(const int *)data;
	char buffer[64];
	for (int round = 0; round < THREAD_ROUNDS; round++) {
		MPI_Request requests[2];
		MPI_Irecv(buffer, sizeof(buffer), MPI_BYTE, MPI_ANY_SOURCE, tag, WORLD, &requests[0]);
		MPI_Isend(out, 1 + tag, MPI_BYTE, rank, tag, WORLD, &requests[1]);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	}
	return NULL;
}

// To its own rank, so that no thread spins for one that has no CPU: 200 each of 1, 2 and 3 bytes.
void threads(void)
{
	pthread_t threads[THREADS];
	int tags[THREADS];
	for (int i = 0; i < THREADS; i++) {
		tags[i] = i;
		pthread_create(&threads[i], NULL, exchange, &tags[i]);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static volatile int steps;

static __attribute__((noinline)) void meet(void)
{
	MPI_Barrier(WORLD);
	steps++;
}

// These two have frames of one size, so their calls differ only in a return address further up.
static __attribute__((noinline)) void first_phase(void)
{
	meet();
	steps++;
}

static __attribute__((noinline)) void second_phase(void)
{
	meet();
	steps--;
}

void two_paths(void)
{
	for (int round = 0; round < 9; round++) {
		if (round % 3 == 0)
			first_phase();
		else
			second_phase();
	}
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
