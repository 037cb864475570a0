// Free locks and small parallel regions, over and over. Usage: sync-load mutex|lone-mutex|region|llvm-region
//
// It prints the nanoseconds that one takes, and how many more that is than by a pointer to the library's own
// function, which no tool stands in front of. Blocks of the two alternate, so both get the machine's drift.
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define BLOCKS 41
#define LOCKS_IN_BLOCK 5000
#define REGIONS_IN_BLOCK 500

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct calls {
	int (*lock)(pthread_mutex_t *mutex);
	int (*unlock)(pthread_mutex_t *mutex);
	void (*parallel)(void (*body)(void *), void *data, unsigned threads, unsigned flags);
} usual = { pthread_mutex_lock, pthread_mutex_unlock, GOMP_parallel }, direct;

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double time_locks(const struct calls *calls)
{
	double began = now();
	for (int i = 0; i < LOCKS_IN_BLOCK; i++) {
		calls->lock(&mutex);
		calls->unlock(&mutex);
	}
	return (now() - began) / LOCKS_IN_BLOCK;
}

static void do_nothing(void *data)
{
	(void)data;
}

static double time_regions(const struct calls *calls)
{
	double began = now();
	for (int i = 0; i < REGIONS_IN_BLOCK; i++)
		calls->parallel(do_nothing, NULL, 2, 0);
	return (now() - began) / REGIONS_IN_BLOCK;
}

static int compare(const void *left, const void *right)
{
	double a = *(const double *)left;
	double b = *(const double *)right;
	return (a > b) - (a < b);
}

static double median(double values[BLOCKS])
{
	qsort(values, BLOCKS, sizeof(*values), compare);
	return values[BLOCKS / 2];
}

static void measure(double (*time_block)(const struct calls *calls), bool has_direct_way)
{
	double costs[BLOCKS];
	double extras[BLOCKS];
	for (int i = 0; i < BLOCKS; i++) {
		costs[i] = time_block(&usual);
		extras[i] = costs[i] - (has_direct_way ? time_block(&direct) : 0);
	}
	printf("cost=%f extra=%f\n", median(costs), median(extras));
}

static void *sleep_on(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	void *libc = dlopen("libpthread.so.0", RTLD_NOW);
	direct.lock = dlsym(libc, "pthread_mutex_lock");
	direct.unlock = dlsym(libc, "pthread_mutex_unlock");
	direct.parallel = dlsym(dlopen("libgomp.so.1", RTLD_NOW), "GOMP_parallel");
	const char *what = argc == 2 ? argv[1] : "";

	// glibc takes a short cut for as long as a process has one thread.
	pthread_t sleeper;
	if (strcmp(what, "mutex") == 0)
		pthread_create(&sleeper, NULL, sleep_on, NULL);
	if (strcmp(what, "mutex") == 0 || strcmp(what, "lone-mutex") == 0)
		measure(time_locks, true);
	else if (strcmp(what, "region") == 0)
		measure(time_regions, true);
	else if (strcmp(what, "llvm-region") ==
	         0) // With LLVM's runtime preloaded, which calls its tool either way.
		measure(time_regions, false);
	else
		return 2;
	return 0;
}
