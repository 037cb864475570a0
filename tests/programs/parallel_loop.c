// Two OpenMP threads spend 0.4 s each in one loop, and are still there when the program exits.
#include "known.h"

NOINLINE void relax_grid(void)
{
#pragma omp parallel for num_threads(2) schedule(static)
	for (int part = 0; part < 2; part++)
		spin(0.4);
}

int main(void)
{
	relax_grid();
	return 0;
}
