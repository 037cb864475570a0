#include "record/mpi/timeline.h"

void ws_timeline_init(struct ws_timeline *timeline, const struct ws_io_clock *clock)
{
	*timeline =
	        (struct ws_timeline){ .clock = *clock, .knots = g_array_new(FALSE, FALSE, sizeof(*clock)) };
	g_array_append_vals(timeline->knots, clock, 1);
}

void ws_timeline_clear(struct ws_timeline *timeline)
{
	g_array_unref(timeline->knots);
}

static const struct ws_io_clock *knot_at(const struct ws_timeline *timeline, guint index)
{
	return &g_array_index(timeline->knots, struct ws_io_clock, index);
}

static void add_knot(struct ws_timeline *timeline)
{
	struct ws_io_clock knot = *knot_at(timeline, timeline->knots->len - 1);
	int64_t before = knot.ticks;
	ws_io_clock_advance(&knot);
	if (knot.ticks > before)
		g_array_append_val(timeline->knots, knot);
}

// The first at or after @ticks, else the last.
static guint find_knot(struct ws_timeline *timeline, int64_t ticks)
{
	if (ticks > knot_at(timeline, timeline->knots->len - 1)->ticks)
		add_knot(timeline);
	guint low = 0;
	guint high = timeline->knots->len - 1;
	while (low < high) {
		guint middle = low + (high - low) / 2;
		if (knot_at(timeline, middle)->ticks < ticks)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int64_t ws_timeline_time(struct ws_timeline *timeline, int64_t ticks)
{
	if (!timeline->clock.uses_counter)
		return ticks;
	guint index = timeline->latest;
	if (index == 0 || ticks > knot_at(timeline, index)->ticks ||
	    ticks <= knot_at(timeline, index - 1)->ticks)
		timeline->latest = index = find_knot(timeline, ticks);
	// The spool can hold anything, and no call is outside the recording.
	const struct ws_io_clock *knot = knot_at(timeline, index);
	return ws_io_clock_time(knot, CLAMP(ticks, knot_at(timeline, 0)->ticks, knot->ticks));
}
