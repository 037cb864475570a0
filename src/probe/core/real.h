// probe/core/real.h: the functions that the probe's wrappers stand in front of.
#pragma once

// clang-format off
#define WS_WRAPPED(X) \
	X(pthread_create) X(thrd_create) X(dlclose) X(_exit) \
	X(sigaction) X(signal) X(__sysv_signal) X(sigset) X(sigprocmask) X(pthread_sigmask) X(sigaltstack) \
	X(sleep) X(usleep) X(nanosleep) X(clock_nanosleep) X(thrd_sleep) X(pause) \
	X(wait4) X(waitid) X(system) X(pclose) \
	X(poll) X(select) X(epoll_wait)
// clang-format on

#define WS_REAL_INDEX(name) WS_REAL_##name,
enum ws_real {
	WS_WRAPPED(WS_REAL_INDEX) WS_REALS
};

/** The next definition of the wrapped function @name. Works before the probe's constructor has run. */
#define WS_REAL(name) ((__typeof__(&(name)))ws_real_find(WS_REAL_##name))

void *ws_real_find(enum ws_real function);

/** Look them all up now, since dlsym() isn't safe in the signal handlers from which some are called. */
void ws_real_find_all(void);

/** The minor version of glibc. From the following one on, a dlsym() that succeeds allocates nothing. */
long ws_real_glibc(void);
#define WS_THRIFTY_GLIBC 34
