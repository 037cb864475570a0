#include "analyze/trace/clock_pair.h"

#include <math.h>

// Twice what a time server may slew a clock by.
#define MOST_RATE 1e-3
#define SEARCH_STEPS 80
// Times pass through readings of the UTC clock in microseconds, so smaller contradictions mean nothing.
#define ROUNDING_NS 5000

void ws_clock_pair_order(struct ws_clock_pair *pair, int segment, double first, double second,
                         bool first_is_earlier)
{
	struct ws_clock_bound *bound = first_is_earlier ? &pair->most[segment] : &pair->least[segment];
	double ahead = second - first;
	if (!bound->is_set || (first_is_earlier ? ahead < bound->ahead : ahead > bound->ahead))
		*bound = (struct ws_clock_bound){ .when = first, .ahead = ahead, .is_set = true };
}

void ws_clock_pair_meet(struct ws_clock_pair *pair, double first_end, double second_end, double width)
{
	if (pair->has_guess && width >= pair->guess_width)
		return;
	pair->has_guess = true;
	pair->guess = second_end - first_end;
	pair->guess_width = width;
}

struct offsets {
	double least;
	double most;
};

/** Those that all bounds allow at @rate. There are none if the least is above the most. */
static struct offsets offsets_at(const struct ws_clock_pair *pair, double rate)
{
	struct offsets offsets = { -INFINITY, INFINITY };
	for (int i = 0; i < WS_CLOCK_SEGMENTS; i++) {
		if (pair->most[i].is_set)
			offsets.most = fmin(offsets.most, pair->most[i].ahead - rate * pair->most[i].when);
		if (pair->least[i].is_set)
			offsets.least =
			        fmax(offsets.least, pair->least[i].ahead - rate * pair->least[i].when);
	}
	return offsets;
}

static double room_at(const struct ws_clock_pair *pair, double rate)
{
	struct offsets offsets = offsets_at(pair, rate);
	return offsets.most - offsets.least;
}

/** The room has one peak, being a least of straight lines, so a search by thirds finds it. */
static double roomiest_rate(const struct ws_clock_pair *pair)
{
	double low = -MOST_RATE;
	double high = MOST_RATE;
	for (int step = 0; step < SEARCH_STEPS; step++) {
		double third = (high - low) / 3;
		if (room_at(pair, low + third) < room_at(pair, high - third))
			low += third;
		else
			high -= third;
	}
	return (low + high) / 2;
}

struct ws_clock ws_clock_pair_solve(const struct ws_clock_pair *pair)
{
	if (room_at(pair, 0) < 0) {
		double rate = roomiest_rate(pair);
		struct offsets offsets = offsets_at(pair, rate);
		bool needs_rate = room_at(pair, 0) < -ROUNDING_NS;
		if (!needs_rate)
			offsets = offsets_at(pair, 0);
		return (struct ws_clock){
			.offset = (offsets.least + offsets.most) / 2,
			.rate = needs_rate ? rate : 0,
			.doubt = fabs(offsets.most - offsets.least) / 2,
		};
	}

	// The middle would be wrong where one side is always late: it has half the waiting in it.
	struct offsets offsets = offsets_at(pair, 0);
	bool may_agree = offsets.least <= ROUNDING_NS && offsets.most >= -ROUNDING_NS;
	double guess = pair->has_guess ? pair->guess : 0;
	double offset = may_agree ? 0 : CLAMP(guess, offsets.least, offsets.most);
	return (struct ws_clock){ .offset = offset,
		                  .doubt = fmax(offset - offsets.least, offsets.most - offset) };
}
