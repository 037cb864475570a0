// Jobs that time themselves, and print the result after "cost=".
//   threads COUNT: the microseconds that starting and joining a thread takes.
//   writes COUNT THREADS: the nanoseconds by which a write() of 16 bytes, to the thread's own file, is slower
//   than
//     the raw system call, which no tracer sees. The two take turns, so that the machine's drift cancels.
//   segments COUNT: as one rank of IOR on a shared file: COUNT writes of 4 KiB, and then as many reads.
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MOST_THREADS 64
#define WRITES_IN_BLOCK 1000

#define TRANSFER 4096
#define TRANSFERS_IN_BLOCK 256
#define RANKS 4

static long count;

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void check(int succeeded)
{
	if (succeeded)
		return;
	perror("load");
	exit(1);
}

static void *do_nothing(void *argument)
{
	return argument;
}

static double thread_cost(void)
{
	double start = now();
	for (long i = 0; i < count; i++) {
		pthread_t thread;
		check(pthread_create(&thread, NULL, do_nothing, NULL) == 0);
		pthread_join(thread, NULL);
	}
	return 1e6 * (now() - start) / (double)count;
}

// In memory, where a write is quickest and steadiest, under a name that Darshan doesn't leave out.
static int open_scratch(void)
{
	char target[] = "/dev/shm/whyslow-bench-XXXXXX";
	char link[32];
	int made = mkstemp(target);
	snprintf(link, sizeof(link), "scratch.%d", gettid());
	check(made >= 0 && close(made) == 0 && symlink(target, link) == 0);
	int file = open(link, O_RDWR);
	check(file >= 0 && unlink(link) == 0 && unlink(target) == 0);
	return file;
}

static double time_block(int file, bool is_raw)
{
	static const char record[16];
	double start = now();
	for (int i = 0; i < WRITES_IN_BLOCK; i++) {
		long size = is_raw ? syscall(SYS_write, file, record, sizeof(record))
		                   : write(file, record, sizeof(record));
		check(size == sizeof(record));
	}
	double seconds = now() - start;
	lseek(file, 0, SEEK_SET);
	return seconds;
}

static void *write_often(void *added)
{
	int file = open_scratch();
	for (long done = 0; done < count; done += WRITES_IN_BLOCK) {
		double raw = time_block(file, true);
		*(double *)added += time_block(file, false) - raw;
	}
	close(file);
	return NULL;
}

static double write_cost(long thread_count)
{
	pthread_t threads[MOST_THREADS];
	double added[MOST_THREADS] = { 0 };
	check(thread_count <= MOST_THREADS);
	for (long i = 0; i < thread_count; i++)
		check(pthread_create(&threads[i], NULL, write_often, &added[i]) == 0);
	double sum = 0;
	for (long i = 0; i < thread_count; i++) {
		pthread_join(threads[i], NULL);
		sum += added[i];
	}
	return 1e9 * sum / (double)(count * thread_count);
}

static double segment_cost(void)
{
	static char data[TRANSFER];
	int file = open("segments", O_RDWR | O_CREAT | O_TRUNC, 0600);
	double start = now();
	for (long i = 0; i < 2 * count; i++) {
		long transfer = i % count;
		long segment = transfer / TRANSFERS_IN_BLOCK;
		off_t offset = ((segment * RANKS + 1) * TRANSFERS_IN_BLOCK + transfer % TRANSFERS_IN_BLOCK) *
		               TRANSFER;
		check((i < count ? pwrite(file, data, TRANSFER, offset)
		                 : pread(file, data, TRANSFER, offset)) == TRANSFER);
	}
	check(close(file) == 0 && unlink("segments") == 0);
	return 1e9 * (now() - start) / (double)(2 * count);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	count = strtol(argv[2], NULL, 10);
	if (strcmp(argv[1], "threads") == 0)
		printf("cost=%f\n", thread_cost());
	else if (strcmp(argv[1], "writes") == 0 && argc == 4)
		printf("cost=%f\n", write_cost(strtol(argv[3], NULL, 10)));
	else
		printf("cost=%f\n", segment_cost());
	return 0;
}
