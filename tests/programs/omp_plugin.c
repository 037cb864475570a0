// A library with parallel regions, one of them in its constructor, while the loader's lock is held.
#include <omp.h>

#include "known.h"

static int at_start;

// With the wrong runtime, both threads would take themselves for number 0.
int count_threads(double lateness)
{
	int sum = 0;
#pragma omp parallel num_threads(2) shared(sum)
	{
		if (omp_get_thread_num() == 0)
			doze(lateness);
#pragma omp critical
		sum += 1 + 10 * omp_get_thread_num();
#pragma omp barrier
		CHECK(sum == 12);
	}
	return sum + at_start;
}

__attribute__((constructor)) static void start(void)
{
	at_start = 100 * count_threads(0);
}
