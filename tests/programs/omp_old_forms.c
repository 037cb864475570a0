// Calls libgomp as GCC did before version 4.9. In each region one of two threads waits for 0.2 s.
#include <omp.h>
#include <stdbool.h>

#include "known.h"

void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_loop_dynamic_start(void (*body)(void *), void *data, unsigned threads, long from, long to,
                                      long step, long chunk);
bool GOMP_loop_dynamic_next(long *from, long *to);
void GOMP_loop_end_nowait(void);
void GOMP_parallel_end(void);

static NOINLINE void old_plain(void *seconds)
{
	if (omp_get_thread_num() == 1)
		doze(*(double *)seconds);
}

static NOINLINE void old_loop(void *seconds)
{
	for (long from, to; GOMP_loop_dynamic_next(&from, &to);) {
		CHECK(from == 3 && to == 4);
		doze(*(double *)seconds);
	}
	GOMP_loop_end_nowait();
}

int main(void)
{
	double seconds = 0.2;
	GOMP_parallel_start(old_plain, &seconds, 2);
	old_plain(&seconds);
	GOMP_parallel_end();

	GOMP_parallel_loop_dynamic_start(old_loop, &seconds, 2, 3, 4, 1, 5);
	old_loop(&seconds);
	GOMP_parallel_end();
	return 0;
}
