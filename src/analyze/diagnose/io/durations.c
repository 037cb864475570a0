// Counts how long like calls took on a node, and keeps each rank's longest.
#include <math.h>

#include "analyze/diagnose/io/survey.h"

#define BUCKETS_PER_OCTAVE 4
#define BUCKETS (48 * BUCKETS_PER_OCTAVE) // From a nanosecond to three days.

// Shorter calls are never reported, nor are like calls of a rank that add up to less of the run.
#define LEAST_SLOW_SECONDS 0.001
#define LEAST_SLOW_SHARE 0.002
#define MOST_SLOW_ROWS 12

struct histogram {
	struct ws_key key;
	struct ws_call_class class;
	double calls[BUCKETS];
	double seconds[BUCKETS];
};

struct slow_row {
	struct ws_key key; // The histogram, the rank and the octave.
	struct ws_slow_calls calls;
	const struct ws_rank *rank;
	const struct ws_resource *file;
};

struct ws_duration_collector {
	struct ws_survey *survey;
	ws_sums *histograms;
	ws_sums *slow_rows;

	// Neighbouring calls are mostly alike.
	struct histogram *latest[WS_IO_OPS];
	const struct ws_resource *file;
	int32_t file_system;
};

ws_duration_collector *ws_duration_collector_new(struct ws_survey *survey)
{
	ws_duration_collector *collector = g_new0(ws_duration_collector, 1);
	collector->survey = survey;
	collector->histograms = ws_sums_new(sizeof(struct histogram));
	collector->slow_rows = ws_sums_new(sizeof(struct slow_row));
	return collector;
}

void ws_duration_collector_free(ws_duration_collector *collector)
{
	ws_sums_free(collector->histograms);
	ws_sums_free(collector->slow_rows);
	g_free(collector);
}

static struct histogram *histogram_for(ws_duration_collector *collector, const struct ws_call_seen *call)
{
	if (call->file != collector->file) {
		const struct ws_resource *mount = ws_file_system_of(collector->survey->job->run, call->file);
		collector->file = call->file;
		collector->file_system = mount ? (int32_t)g_str_hash(mount->name) : 0;
	}
	bool has_size = call->op == WS_IO_READ || call->op == WS_IO_WRITE;
	struct ws_call_class class = {
		.op = call->op,
		.size_class =
		        has_size ? ws_io_size_class((int64_t)MIN(call->bytes, (double)(INT64_MAX / 2))) : 0,
		.file_system = collector->file_system,
	};
	struct histogram *histogram = collector->latest[call->op];
	if (histogram && histogram->class.size_class == class.size_class &&
	    histogram->class.file_system == class.file_system)
		return histogram;
	histogram = ws_sums_row(collector->histograms,
	                        (struct ws_key){ class.op, class.size_class, class.file_system });
	histogram->class = class;
	collector->latest[call->op] = histogram;
	return histogram;
}

static int bucket_of(double seconds)
{
	int octave;
	double fraction = frexp(MAX(seconds * WS_NS_PER_S, 1), &octave); // From a half up to 1.
	return MIN(octave * BUCKETS_PER_OCTAVE + (int)((2 * fraction - 1) * BUCKETS_PER_OCTAVE), BUCKETS - 1);
}

void ws_duration_collector_add(ws_duration_collector *collector, const struct ws_call_seen *call)
{
	struct histogram *histogram = histogram_for(collector, call);
	int bucket = bucket_of(call->seconds);
	histogram->calls[bucket]++;
	histogram->seconds[bucket] += call->seconds;
	if (call->seconds < LEAST_SLOW_SECONDS)
		return;

	const struct ws_rank *rank = call->thread->process->rank;
	struct ws_key key = { (uintptr_t)histogram, rank->index, bucket / BUCKETS_PER_OCTAVE };
	struct slow_row *row = ws_sums_row(collector->slow_rows, key);
	struct ws_slow_calls *calls = &row->calls;
	if (!row->rank)
		*calls = (struct ws_slow_calls){ .start = call->start,
			                         .class = histogram->class,
			                         .rank = rank->number };
	row->rank = rank;
	calls->start = MIN(calls->start, call->start);
	calls->end = MAX(calls->end, call->end);
	calls->calls++;
	calls->seconds += call->seconds;
	if (call->seconds > calls->longest) {
		calls->longest = call->seconds;
		calls->longest_start = call->start;
		row->file = call->file;
	}
}

static int compare_longest_first(const void *left, const void *right)
{
	const struct slow_row *const *a = left;
	const struct slow_row *const *b = right;
	return ws_compare_descending((*a)->calls.longest, (*b)->calls.longest);
}

static void keep_slow_calls(ws_duration_collector *collector)
{
	struct ws_survey *survey = collector->survey;
	double least = LEAST_SLOW_SHARE * ws_seconds(survey->slots.end - survey->slots.start);
	g_autofree int *kept = g_new0(int, survey->job->ranks->len);
	GPtrArray *rows = collector->slow_rows->rows;
	g_ptr_array_sort(rows, compare_longest_first);
	for (guint i = 0; i < rows->len; i++) {
		struct slow_row *row = rows->pdata[i];
		if (row->calls.seconds < least || kept[row->rank->index]++ >= MOST_SLOW_ROWS)
			continue;
		row->calls.host = ws_survey_host(survey, row->rank->process);
		row->calls.file = ws_survey_file(survey, row->file);
		g_array_append_val(survey->outline->slow_calls, row->calls);
	}
}

void ws_duration_collector_finish(ws_duration_collector *collector)
{
	for (guint i = 0; i < collector->histograms->rows->len; i++) {
		const struct histogram *histogram = collector->histograms->rows->pdata[i];
		for (int bucket = 0; bucket < BUCKETS; bucket++) {
			struct ws_durations durations = {
				.calls = histogram->calls[bucket],
				.seconds = histogram->seconds[bucket],
				.class = histogram->class,
				.bucket = bucket,
			};
			if (durations.calls > 0)
				g_array_append_val(collector->survey->outline->durations, durations);
		}
	}
	keep_slow_calls(collector);
}
