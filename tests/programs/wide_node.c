// Preloaded, it makes a node seem to have 256 CPUs, with rank R bound to CPUs 2R and 2R + 1. Those stand for
// the two real CPUs in $REAL_CPUS, so every descriptor and every locked page that is asked for is really
// taken.
#include <dlfcn.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CPUS 256
#define RANK_VARIABLE "PMI_RANK="

long sysconf(int name)
{
	long (*real)(int) = dlsym(RTLD_NEXT, "sysconf");
	return name == _SC_NPROCESSORS_ONLN ? CPUS : real(name);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
long syscall(long number, ...)
{
	va_list list;
	va_start(list, number);
	long arguments[6];
	for (int i = 0; i < 6; i++)
		arguments[i] = va_arg(list, long);
	va_end(list);

	if (number == SYS_perf_event_open) {
		char *second = NULL;
		long first = strtol(getenv("REAL_CPUS"), &second, 10);
		arguments[2] = (int)arguments[2] % 2 ? strtol(second + 1, NULL, 10) : first;
	}
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	return real(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
	            arguments[5]);
}

static long rank_of(pid_t pid)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/environ", pid);
	FILE *file = fopen(path, "re");
	char *variable = NULL;
	size_t size = 0;
	long rank = -1;
	while (file && getdelim(&variable, &size, '\0', file) > 0) {
		if (strncmp(variable, RANK_VARIABLE, strlen(RANK_VARIABLE)) == 0)
			rank = strtol(variable + strlen(RANK_VARIABLE), NULL, 10);
	}
	free(variable);
	if (file)
		fclose(file);
	return rank;
}

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
	long rank = pid ? rank_of(pid) : -1;
	CPU_ZERO_S(size, set);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		if (!pid || cpu / 2 == rank)
			CPU_SET_S(cpu, size, set);
	}
	return 0;
}
