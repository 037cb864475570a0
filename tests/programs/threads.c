// threads spin|sleep COUNT SECONDS AT_ONCE [one-cpu]
// Starts COUNT threads called "worker", AT_ONCE at a time. Prints the sum of their lives, by its own clock.
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>

#include "known.h"

#define MOST_AT_ONCE 64

static int spins;
static double seconds;

static void *work(void *ended)
{
	prctl(PR_SET_NAME, "worker");
	if (spins)
		spin(seconds - read_clock(CLOCK_THREAD_CPUTIME_ID));
	else
		doze(seconds);
	*(double *)ended = read_clock(CLOCK_MONOTONIC);
	return NULL;
}

static void keep_to_one_cpu(void)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	CHECK(sched_setaffinity(0, sizeof(one), &one) == 0);
}

int main(int argc, char **argv)
{
	CHECK(argc >= 5);
	spins = strcmp(argv[1], "spin") == 0;
	long count = strtol(argv[2], NULL, 10);
	seconds = strtod(argv[3], NULL);
	long at_once = strtol(argv[4], NULL, 10);
	CHECK(at_once <= MOST_AT_ONCE);
	if (argc > 5)
		keep_to_one_cpu();

	double lives = 0;
	for (long done = 0; done < count; done += at_once) {
		pthread_t threads[MOST_AT_ONCE];
		double ended[MOST_AT_ONCE] = { 0 };
		double began[MOST_AT_ONCE];
		for (long i = 0; i < at_once; i++) {
			began[i] = read_clock(CLOCK_MONOTONIC);
			CHECK(pthread_create(&threads[i], NULL, work, &ended[i]) == 0);
		}
		for (long i = 0; i < at_once; i++) {
			pthread_join(threads[i], NULL);
			lives += ended[i] - began[i];
		}
	}
	printf("%.6f\n", lives);
	return 0;
}
