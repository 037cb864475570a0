// hog_rings COMMAND...: runs the command while holding all the locked memory that this user may have for
// perf.
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "known.h"

int main(int argc, char **argv)
{
	CHECK(argc > 1);
	struct perf_event_attr nothing = {
		.size = sizeof(nothing),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};
	for (void *ring = NULL; ring != MAP_FAILED;) {
		int event = (int)syscall(SYS_perf_event_open, &nothing, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
		CHECK(event >= 0);
		ring = mmap(NULL, 17 * 4096, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
		close(event);
	}
	if (fork() == 0) {
		execvp(argv[1], argv + 1);
		_exit(127);
	}
	int status = 0;
	wait(&status);
	return WEXITSTATUS(status);
}
