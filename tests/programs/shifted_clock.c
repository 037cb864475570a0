// To be preloaded. On the host n2, whyslow's own processes find the time of day a minute ahead.
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static time_t shift(void)
{
	struct utsname system;
	uname(&system);
	int is_whyslow = strncmp(program_invocation_short_name, "whyslow", strlen("whyslow")) == 0;
	return is_whyslow && strcmp(system.nodename, "n2") == 0 ? 60 : 0;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	int status = (int)syscall(SYS_clock_gettime, clock_id, tp);
	if (status == 0 && clock_id == CLOCK_REALTIME)
		tp->tv_sec += shift();
	return status;
}

int gettimeofday(struct timeval *tv, void *tz)
{
	int status = (int)syscall(SYS_gettimeofday, tv, tz);
	if (status == 0)
		tv->tv_sec += shift();
	return status;
}
