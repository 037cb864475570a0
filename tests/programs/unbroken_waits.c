// Waits in calls that a signal would cut short, between bursts of work, and retries none of them.
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "known.h"

int main(void)
{
	int ends[2];
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	struct timeval brief = { .tv_usec = 1000 };
	CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &brief, sizeof(brief)) == 0);

	// Many descriptors keep poll() busy in the kernel, where a timer is likely to expire.
	struct pollfd idle[500];
	for (int i = 0; i < 500; i++)
		idle[i] = (struct pollfd){ .fd = ends[0], .events = POLLIN };
	for (int round = 0; round < 100; round++) {
		spin(0.002);
		for (int i = 0; i < 100; i++)
			CHECK(poll(idle, 500, 0) == 0);
		double start = read_clock(CLOCK_MONOTONIC);
		CHECK(poll(idle, 500, 1) == 0);
		CHECK(read_clock(CLOCK_MONOTONIC) - start >= 0.001);
		char byte;
		CHECK(recv(ends[0], &byte, 1, 0) == -1 && errno == EAGAIN);
	}
	double start = read_clock(CLOCK_MONOTONIC);
	CHECK(sleep(1) == 0);
	CHECK(read_clock(CLOCK_MONOTONIC) - start >= 1);
	return 0;
}
