// Built once for each name that WORK is given.
#include "known.h"

NOINLINE void WORK(double seconds)
{
	spin(seconds);
}
