// bench/turns.h: timing several jobs that take turns on the machine, a tenth of a second each.
//
// A shared machine's speed drifts by tens of percent within seconds. Jobs that take turns all get the same
// drift.
#pragma once
#include <stddef.h>

/** What a job prints before and after its main loop. */
struct ws_bench_loop {
	const char *begins;
	const char *ends;
};

/** Run the shell @commands, and give for each the seconds of its own turns that its main loop took. */
void ws_bench_take_turns(const struct ws_bench_loop *loop, char *const *commands, size_t count,
                         double *seconds);
