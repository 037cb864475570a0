// record/mpi/timeline.h: turning ticks into CLOCK_MONOTONIC so that a tick always gives the same time.
//
// A message's posting is converted again when it completes, and readers match messages by those times.
#pragma once
#include <glib.h>

#include "record/io/clock.h"

/** Straight lines between readings of both clocks. */
struct ws_timeline {
	struct ws_io_clock clock;
	GArray *knots; // struct ws_io_clock, each with the scale of the line that ends in it.
	guint latest;  // The one that was last used.
};

void ws_timeline_init(struct ws_timeline *timeline, const struct ws_io_clock *clock);
void ws_timeline_clear(struct ws_timeline *timeline);

/** The time of @ticks, which have passed. */
int64_t ws_timeline_time(struct ws_timeline *timeline, int64_t ticks);
