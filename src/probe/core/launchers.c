#include "probe/core/launchers.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "probe/core/spool.h"
#include "probe/core/sys.h"
#include "spool/launchers.h"

static bool is_launcher(const char *path)
{
	const char *slash = strrchr(path, '/');
	for (int i = 0; slash && i < WS_LAUNCHER_NAMES; i++) {
		if (strcmp(slash + 1, ws_launcher_names[i]) == 0)
			return true;
	}
	return false;
}

void ws_launchers_hand_over(int argc, char **argv)
{
	char *whyslow = getenv(WS_WRAPPER_VARIABLE);
	char path[PATH_MAX] = "";
	if (!whyslow || argc < 1)
		return;
	ws_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof(path) - 1);
	if (!is_launcher(path) || !ws_spool_join())
		return;

	size_t size = (argc + 4) * sizeof(char *);
	char **arguments = ws_sys_map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (!arguments)
		return;
	arguments[0] = whyslow;
	arguments[1] = WS_INSERT_COMMAND;
	arguments[2] = path;
	memcpy(&arguments[3], argv, argc * sizeof(char *));
	ws_syscall(SYS_execve, whyslow, arguments, environ);
	ws_syscall(SYS_munmap, arguments, size);
}

bool ws_launchers_is_wrapper(int argc, char **argv)
{
	return argc > 2 && strcmp(argv[1], "run") == 0 && strcmp(argv[2], WS_PART_OF_OPTION) == 0;
}
