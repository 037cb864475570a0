// Preloaded, it makes any machine a virtual one that has no hardware counters.
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>

long syscall(long number, ...)
{
	va_list list;
	va_start(list, number);
	long arguments[6];
	for (int i = 0; i < 6; i++)
		arguments[i] = va_arg(list, long);
	va_end(list);

	if (number == SYS_perf_event_open &&
	    ((struct perf_event_attr *)arguments[0])->type != PERF_TYPE_SOFTWARE) {
		errno = ENOENT;
		return -1;
	}
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	return real(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
	            arguments[5]);
}
