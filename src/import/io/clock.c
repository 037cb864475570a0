// Darshan prints a job's start in whole seconds, which is as much as a sampler's interval. The connector's
// rows each give it more closely.
#include "import/io/parts.h"

#define MOST_READINGS 65536

struct ws_clock {
	GArray *readings; // Every so many of the exact ones.
	int64_t stride;
	int64_t seen;
	int64_t least_rounded; // 0 if there is none.
	int64_t most_rounded;
	int64_t latest;
};

struct ws_clock *ws_clock_new(void)
{
	struct ws_clock *clock = g_new(struct ws_clock, 1);
	*clock = (struct ws_clock){ .readings = g_array_new(FALSE, FALSE, sizeof(int64_t)), .stride = 1 };
	return clock;
}

void ws_clock_free(struct ws_clock *clock)
{
	g_array_unref(clock->readings);
	g_free(clock);
}

static void halve(struct ws_clock *clock)
{
	int64_t *readings = (int64_t *)clock->readings->data;
	for (size_t i = 0; i < MOST_READINGS / 2; i++)
		readings[i] = readings[2 * i];
	g_array_set_size(clock->readings, MOST_READINGS / 2);
	clock->stride *= 2;
}

void ws_import_clock_reading(ws_import_job *job, int64_t start, bool was_rounded)
{
	struct ws_clock *clock = ws_import_io_of(job)->clock;
	if (was_rounded) {
		clock->least_rounded = clock->least_rounded ? MIN(clock->least_rounded, start) : start;
		clock->most_rounded = MAX(clock->most_rounded, start);
	} else if ((clock->seen++ & (clock->stride - 1)) == 0) {
		g_array_append_val(clock->readings, start);
		if (clock->readings->len == MOST_READINGS)
			halve(clock);
	}
}

void ws_clock_extend(struct ws_clock *clock, int64_t time)
{
	clock->latest = MAX(clock->latest, time);
}

static int compare_times(const void *left, const void *right)
{
	const int64_t *a = left;
	const int64_t *b = right;
	return (*a > *b) - (*a < *b);
}

void ws_clock_settle(struct ws_clock *clock, ws_import_job *job)
{
	g_array_sort(clock->readings, compare_times);
	if (clock->readings->len > 0)
		job->start = g_array_index(clock->readings, int64_t, clock->readings->len / 2);
	else if (clock->least_rounded) // Each is within half a second, so the extremes close in on it.
		job->start = clock->least_rounded + (clock->most_rounded - clock->least_rounded) / 2;
	if (job->duration < 0 && clock->latest > 0)
		job->duration = clock->latest;
}
