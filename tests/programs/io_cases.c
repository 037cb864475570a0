// io_cases CASE [COUNT]...: I/O of known amounts. Several cases may follow each other.
#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "known.h"

#define MIB (1 << 20)
#define SLOW_SIZE 4093 // See fake_disk.c.

static char block[MIB];

static int create(const char *name)
{
	int file = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
	CHECK(file >= 0);
	return file;
}

NOINLINE void worker_work(void)
{
	spin(0.1);
}

// Each worker reads its number times 1,000 bytes from a file of its own.
static void workers(long count)
{
	CHECK(write(create("before-fork"), block, 7) == 7);
	for (int i = 1; i <= count; i++) {
		if (fork() != 0)
			continue;
		char name[32];
		snprintf(name, sizeof(name), "input.%d", i);
		worker_work();
		_exit(read(open(name, O_RDONLY), block, MIB) == 1000L * i ? 0 : 1);
	}
	for (int status; wait(&status) > 0;)
		CHECK(status == 0);
}

static void raw(long mebibytes)
{
	int file = create("raw");
	for (long i = 0; i < mebibytes; i++) {
		CHECK(syscall(SYS_write, file, block, MIB) == MIB);
		CHECK(syscall(SYS_pread64, file, block, MIB, 0) == MIB);
	}
}

// One read through a ring. Exits with 77 where the kernel refuses rings.
static void uring(long size)
{
	int file = create("ring");
	CHECK(write(file, block, size) == size);
	struct io_uring_params layout = { 0 };
	int ring = (int)syscall(SYS_io_uring_setup, 1, &layout);
	if (ring < 0)
		exit(77);
	char *queues = mmap(NULL, layout.sq_off.array + 4, PROT_READ | PROT_WRITE, MAP_SHARED, ring, 0);
	struct io_uring_sqe *entry =
	        mmap(NULL, sizeof(*entry), PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
	CHECK(queues != MAP_FAILED && entry != MAP_FAILED);
	*entry = (struct io_uring_sqe){
		.opcode = IORING_OP_READ, .fd = file, .addr = (uintptr_t)block, .len = size
	};
	*(unsigned *)(queues + layout.sq_off.tail) = 1;
	CHECK(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
}

static void touch(int file)
{
	CHECK(write(file, "x", 1) == 1 && close(file) == 0);
}

// "sub/out" in five ways, and a stat() of it through "link", which leads to "sub".
static void names(long unused)
{
	(void)unused;
	char absolute[4200];
	struct stat status;
	CHECK(chdir("sub") == 0);
	touch(create("out"));
	touch(openat(open(".", O_RDONLY), "out", O_WRONLY));
	touch(open(realpath("out", absolute), O_WRONLY));
	CHECK(chdir("..") == 0);
	touch(open("sub/..//sub/./out", O_WRONLY));
	touch(open("link/out", O_WRONLY));
	CHECK(stat("link/./out", &status) == 0);
}

// Three writes of 1,000 bytes and two reads of 500.
static void asynchronous(long unused)
{
	(void)unused;
	int file = create("aio");
	struct aiocb requests[5];
	struct aiocb *list[5];
	for (int i = 0; i < 5; i++) {
		requests[i] =
		        (struct aiocb){ .aio_fildes = file, .aio_buf = block, .aio_offset = i % 3 * 1000L };
		requests[i].aio_nbytes = i < 3 ? 1000 : 500;
		requests[i].aio_lio_opcode = i < 3 ? LIO_WRITE : LIO_READ;
		list[i] = &requests[i];
	}
	CHECK(aio_write(list[0]) == 0);
	while (aio_error(list[0]) == EINPROGRESS)
		usleep(100);
	CHECK(aio_return(list[0]) == 1000);
	CHECK(lio_listio(LIO_WAIT, list + 1, 2, NULL) == 0);
	for (int i = 3; i < 5; i++) {
		CHECK(aio_read(list[i]) == 0 && aio_suspend((const struct aiocb **)list + i, 1, NULL) == 0);
		CHECK(aio_return(list[i]) == 500);
	}
}

static void bytes(long count)
{
	int file = open("/dev/zero", O_RDONLY);
	for (long i = 0; i < count; i++)
		CHECK(read(file, block, 1) == 1);
}

static void files(long count)
{
	for (long i = 0; i < count; i++) {
		char name[32];
		snprintf(name, sizeof(name), "many.%ld", i);
		touch(create(name));
		CHECK(unlink(name) == 0);
	}
}

// Counts the writes that have returned in the file "count", until it is killed.
static void endless(long unused)
{
	(void)unused;
	int counter = create("count");
	CHECK(ftruncate(counter, sizeof(long)) == 0);
	volatile long *count = mmap(NULL, sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, counter, 0);
	int file = create("endless");
	for (;; ++*count) {
		CHECK(pwrite(file, block, 3, 0) == 3);
		if (*count == 20000)
			close(create("started"));
	}
}

static void *slow_read(void *milliseconds)
{
	int file = open("slow", O_RDONLY | O_CREAT, 0600);
	CHECK(pread(file, block, SLOW_SIZE, *(long *)milliseconds) == 0);
	return NULL;
}

NOINLINE void known_slow(long milliseconds)
{
	slow_read(&milliseconds);
}

static void eight_slow(long milliseconds)
{
	pthread_t threads[8];
	for (int i = 0; i < 8; i++)
		CHECK(pthread_create(&threads[i], NULL, slow_read, &milliseconds) == 0);
	for (int i = 0; i < 8; i++)
		pthread_join(threads[i], NULL);
}

static void patterns(long count)
{
	int sequential = create("sequential");
	int strided = create("strided");
	int random = create("random");
	for (long i = 0; i < count; i++) {
		CHECK(write(sequential, block, 4096) == 4096);
		CHECK(pwrite(strided, block, 100, 1 + i * 4096) == 100);
		CHECK(pwrite(random, block, 1000, (count - i) * (count - i) * 4096) == 1000);
	}
}

static void from_pipe(long size)
{
	char command[64];
	snprintf(command, sizeof(command), "head -c %ld /dev/zero", size);
	FILE *pipe = popen(command, "r"); // NOLINT(cert-env33-c)
	while (fread(block, 1, MIB, pipe) > 0)
		continue;
	CHECK(pclose(pipe) == 0);
}

// The pipe gets the number of a descriptor that freopen() used for a moment.
static void reopened(long size)
{
	CHECK(freopen("log", "a", stdout) != NULL && puts("") >= 0);
	int ends[2];
	CHECK(syscall(SYS_pipe, ends) == 0 && write(ends[1], block, size) == size &&
	      read(ends[0], block, size) == size);
}

static sigjmp_buf timed_out;

static void time_out(int number)
{
	siglongjmp(timed_out, number);
}

// Jumps out of stat() so many times.
static void jumps(long count)
{
	static volatile long jumped;
	struct stat status;
	signal(SIGALRM, time_out);
	sigsetjmp(timed_out, 1);
	if (jumped++ == count)
		return;
	ualarm(500, 0);
	for (;;)
		stat(".", &status);
}

static const struct {
	const char *name;
	void (*run)(long count);
} cases[] = {
	{ "workers", workers },       { "raw", raw },
	{ "uring", uring },           { "names", names },
	{ "aio", asynchronous },      { "bytes", bytes },
	{ "files", files },           { "endless", endless },
	{ "slow", known_slow },       { "patterns", patterns },
	{ "eight-slow", eight_slow }, { "pipe", from_pipe },
	{ "reopened", reopened },     { "jumps", jumps },
};

int main(int argc, char **argv)
{
	for (int word = 1; word < argc; word += 2) {
		size_t i = 0;
		while (i < sizeof(cases) / sizeof(*cases) && strcmp(cases[i].name, argv[word]) != 0)
			i++;
		CHECK(i < sizeof(cases) / sizeof(*cases));
		cases[i].run(word + 1 < argc ? strtol(argv[word + 1], NULL, 10) : 0);
	}
	return 0;
}
