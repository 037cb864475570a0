#include "record/thinning.h"

#include <glib.h>

#include "model/model.h"

// Samples arrive in bursts, which a shorter time would take for a higher rate.
#define SHORTEST_MEASURE (250 * WS_NS_PER_MS)

void ws_thinning_start(struct ws_thinning *thinning, int budget, int64_t now)
{
	*thinning = (struct ws_thinning){ .budget = budget, .share = 1, .lowest_share = 1, .since = now };
}

bool ws_thinning_keeps(struct ws_thinning *thinning, double *credit)
{
	thinning->offered++;
	*credit += thinning->share;
	if (*credit < 1)
		return false;
	*credit -= 1;
	return true;
}

void ws_thinning_adjust(struct ws_thinning *thinning, int64_t now)
{
	if (now - thinning->since < SHORTEST_MEASURE)
		return;
	double rate = (double)thinning->offered / ws_seconds(now - thinning->since);
	thinning->share = rate > thinning->budget ? thinning->budget / rate : 1;
	thinning->lowest_share = MIN(thinning->lowest_share, thinning->share);
	thinning->offered = 0;
	thinning->since = now;
}
