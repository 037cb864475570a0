// Closes every descriptor above 2, opens 20 files of its own, works, and writes one byte to each.
#include <fcntl.h>
#include <unistd.h>

#include "known.h"

NOINLINE void known_work(double seconds)
{
	spin(seconds);
}

int main(void)
{
	for (int descriptor = 3; descriptor < 4096; descriptor++)
		close(descriptor);
	for (int descriptor = 3; descriptor < 23; descriptor++) {
		char name[16];
		snprintf(name, sizeof(name), "own.%d", descriptor);
		CHECK(open(name, O_WRONLY | O_CREAT, 0600) == descriptor);
	}
	known_work(0.4);
	for (int descriptor = 3; descriptor < 23; descriptor++)
		CHECK(write(descriptor, "x", 1) == 1);
	return 0;
}
