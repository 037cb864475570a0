#include "record/pace.h"

#include <glib.h>

struct ws_pace ws_pace_of(int64_t start, int64_t shortest, int64_t longest, int fraction)
{
	shortest = MIN(shortest, longest);
	return (struct ws_pace){
		.start = start,
		.shortest = shortest,
		.longest = longest,
		.fraction = fraction,
		.due = start + shortest,
	};
}

bool ws_pace_is_due(struct ws_pace *pace, int64_t now)
{
	if (now < pace->due)
		return false;
	int64_t step = CLAMP((now - pace->start) / pace->fraction, pace->shortest, pace->longest);
	pace->due = pace->due + step > now ? pace->due + step : now + step;
	return true;
}
