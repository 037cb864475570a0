// Jobs that measure what is done to them, and print it after "cost=".
//   detours SECONDS: the percentage of its time that went to interrupts and to waiting for its CPU.
//   threads COUNT: the microseconds that starting and joining a thread takes.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// A longer gap is a preemption, which the kernel counts, or the hypervisor's doing, which is left out.
#define SHORTEST_INTERRUPT 1e-6
#define LONGEST_INTERRUPT 200e-6

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double run_queue_time(void)
{
	char text[96] = "";
	FILE *file = fopen("/proc/self/schedstat", "re");
	if (!file || !fgets(text, sizeof(text), file))
		exit(1);
	fclose(file);
	return strtod(strchr(text, ' '), NULL) / 1e9;
}

// A brief preemption is counted both ways, so this errs on the high side.
static double detours(double seconds)
{
	double lost = -run_queue_time();
	double start = now();
	for (double last = start; last < start + seconds;) {
		double gap = now() - last;
		if (gap > SHORTEST_INTERRUPT && gap < LONGEST_INTERRUPT)
			lost += gap;
		last += gap;
	}
	return 100 * (lost + run_queue_time()) / seconds;
}

static void *do_nothing(void *argument)
{
	return argument;
}

static double thread_cost(int count)
{
	double start = now();
	for (int i = 0; i < count; i++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, do_nothing, NULL) != 0)
			exit(1);
		pthread_join(thread, NULL);
	}
	return 1e6 * (now() - start) / count;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	double amount = strtod(argv[2], NULL);
	printf("cost=%f\n", strcmp(argv[1], "detours") == 0 ? detours(amount) : thread_cost((int)amount));
	return 0;
}
