// Spends 0.6 s in leaf under heavy, 0.2 s in leaf under light, and 0.2 s in a function inlined into light.
#include "known.h"

NOINLINE void leaf(double seconds)
{
	spin(seconds);
}

INLINE void folded_in(void)
{
	spin(0.2);
}

NOINLINE void heavy(void)
{
	leaf(0.6);
	STAY_ON_STACK();
}

NOINLINE void light(void)
{
	leaf(0.2);
	folded_in();
}

int main(void)
{
	heavy();
	light();
	return 0;
}
