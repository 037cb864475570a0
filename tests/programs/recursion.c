// Spends 0.4 s under 500 frames of recursion, which take more stack than a sample copies.
#include "known.h"

NOINLINE void bottom(void)
{
	spin(0.4);
}

NOINLINE void descend(int depth)
{
	volatile char ballast[64] = { 0 };
	if (depth > 1)
		descend(depth - 1);
	else
		bottom();
	CHECK(ballast[0] == 0);
}

int main(void)
{
	descend(500);
	return 0;
}
