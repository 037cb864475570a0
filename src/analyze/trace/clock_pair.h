// analyze/trace/clock_pair.h: what the order of events says of one host's clock against another's.
//
// Times here are nanoseconds from the run's start, each by its own host's clock.
#pragma once
#include "analyze/sums.h"
#include "model/model.h"

/** A clock that reads t + offset + rate * t when another reads t. */
struct ws_clock {
	double offset;
	double rate;
	double doubt; // By how much the offset may be wrong; INFINITY if it is bounded on one side at most.
};

#define WS_CLOCK_SEGMENTS 16

/** At the time @when by the first clock, the second was at most, or at least, @ahead of it. */
struct ws_clock_bound {
	double when;
	double ahead;
	bool is_set;
};

/** The zero value knows nothing. Only the tightest bounds in each segment of the run are kept. */
struct ws_clock_pair {
	struct ws_key key; // The first host and the second.
	struct ws_clock_bound most[WS_CLOCK_SEGMENTS];
	struct ws_clock_bound least[WS_CLOCK_SEGMENTS];
	double guess; // How far apart the two left the briefest call that held both.
	double guess_width;
	bool has_guess;
};

/** What happened at @first by the first clock came before, or after, what did at @second by the second. */
void ws_clock_pair_order(struct ws_clock_pair *pair, int segment, double first, double second,
                         bool first_is_earlier);

/** Both hosts were in calls that share an instant, which ended at these times and together took @width. */
void ws_clock_pair_meet(struct ws_clock_pair *pair, double first_end, double second_end, double width);

/** The second clock against the first. */
struct ws_clock ws_clock_pair_solve(const struct ws_clock_pair *pair);
