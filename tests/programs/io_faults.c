// A rank that waits, as all do, and then writes a file.
//
// io_faults RANK WHERE SECONDS: that rank sleeps before it is to "open", amid its writes ("write"), or before
// it is to "close". It prints how long the sleep really took.
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "known.h"

#define BLOCKS 20
#define BLOCK_S 0.02
#define SHARED_PAUSE_S 0.5

static const char *fault = "";
static double fault_seconds;

static void pass(const char *place)
{
	if (strcmp(place, fault) != 0)
		return;
	double start = read_clock(CLOCK_MONOTONIC);
	doze(fault_seconds);
	printf("%f\n", read_clock(CLOCK_MONOTONIC) - start);
}

static void write_blocks(int file, int count)
{
	static const char block[65536];
	for (int i = 0; i < count; i++) {
		doze(BLOCK_S);
		CHECK(write(file, block, sizeof(block)) == sizeof(block));
	}
}

int main(int argc, char **argv)
{
	const char *rank = getenv("PMI_RANK");
	CHECK(argc == 4 && rank);
	if (strcmp(rank, argv[1]) == 0)
		fault = argv[2];
	fault_seconds = strtod(argv[3], NULL);
	char name[PATH_MAX];
	snprintf(name, sizeof(name), "out.%s", rank);

	doze(SHARED_PAUSE_S);
	pass("open");
	int file = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	CHECK(file >= 0);
	write_blocks(file, BLOCKS / 2);
	pass("write");
	write_blocks(file, BLOCKS / 2);
	pass("close");
	CHECK(close(file) == 0);
	return 0;
}
