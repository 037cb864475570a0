// Threads that end or wait in unusual ways. Each mode spins for 0.6 s in all.
//   exec: a second thread replaces the program.  leave: the first thread ends long before the second.
//   jump: a signal handler jumps out of a sleep, and later the thread waits 0.6 s for a semaphore.
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "known.h"

static sigjmp_buf out_of_sleep;

static void *work(void *then_exec)
{
	prctl(PR_SET_NAME, "worker");
	spin(0.6);
	if (then_exec)
		execlp("sleep", "sleep", "0.3", NULL);
	return NULL;
}

static void jump(int number)
{
	siglongjmp(out_of_sleep, number);
}

static void jump_out_of_sleep(void)
{
	signal(SIGALRM, jump);
	if (!sigsetjmp(out_of_sleep, 1)) {
		ualarm(50000, 0);
		sleep(100);
	}
	spin(0.6);

	sem_t never;
	sem_init(&never, 0, 0);
	double end = read_clock(CLOCK_MONOTONIC) + 0.6;
	struct timespec deadline = { .tv_sec = (time_t)end };
	deadline.tv_nsec = (long)((end - (double)deadline.tv_sec) * 1e9);
	sem_clockwait(&never, CLOCK_MONOTONIC, &deadline);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	if (strcmp(argv[1], "jump") == 0) {
		jump_out_of_sleep();
		return 0;
	}
	bool leaves = strcmp(argv[1], "leave") == 0;
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, work, leaves ? NULL : argv) == 0);
	if (leaves)
		pthread_exit(NULL);
	pthread_join(thread, NULL);
	return 1;
}
