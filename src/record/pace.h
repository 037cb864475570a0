// record/pace.h: something that is done often at first, so that short runs have detail, and less often later.
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct ws_pace {
	int64_t start;
	int64_t shortest;
	int64_t longest;
	int fraction; // Between those, this part of the time so far.
	int64_t due;
};

struct ws_pace ws_pace_of(int64_t start, int64_t shortest, int64_t longest, int fraction);

/** Whether it is time; if so, the next time is set. */
bool ws_pace_is_due(struct ws_pace *pace, int64_t now);
