// What the test programs share: work and waits of known length.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

// After a call, so that the compiler can't turn it into a jump and take the caller off the stack.
#define STAY_ON_STACK() __asm__ volatile("" ::: "memory")

#define CHECK(condition)                                                                                     \
	do {                                                                                                 \
		if (!(condition)) {                                                                          \
			fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                      \
			exit(99);                                                                            \
		}                                                                                            \
	} while (0)

INLINE double read_clock(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// Uses @seconds of the thread's CPU time, nearly all of it in user mode and in the caller's own code.
INLINE void spin(double seconds)
{
	double end = read_clock(CLOCK_THREAD_CPUTIME_ID) + seconds;
	for (double left = seconds; left > 0;) {
		// The clock is a system call, so it is read seldom until the end is near.
		int turns = left > 0.02 ? 1000000 : 10000;
		for (int i = 0; i < turns; i++) // The hot line.
			__asm__ volatile("");
		left = end - read_clock(CLOCK_THREAD_CPUTIME_ID);
	}
}

INLINE void doze(double seconds)
{
	time_t whole = (time_t)seconds;
	struct timespec length = { whole, (long)((seconds - (double)whole) * 1e9) };
	CHECK(nanosleep(&length, NULL) == 0);
}
