// Spends 0.4 s asking for the time, which the vDSO answers.
#include "known.h"

int main(void)
{
	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < 0.4) {
		for (int i = 0; i < 100000; i++)
			read_clock(CLOCK_MONOTONIC_COARSE);
	}
	return 0;
}
