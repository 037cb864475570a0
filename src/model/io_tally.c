#include "model/io_tally.h"

#include <inttypes.h>

static const char *const plain_metrics[WS_IO_READ_SIZES] = {
	[WS_IO_READS] = WS_FILE_METRIC_PREFIX "reads",
	[WS_IO_WRITES] = WS_FILE_METRIC_PREFIX "writes",
	[WS_IO_READ_BYTES] = WS_FILE_METRIC_PREFIX "read_bytes",
	[WS_IO_WRITE_BYTES] = WS_FILE_METRIC_PREFIX "write_bytes",
	[WS_IO_READ_TIME] = WS_FILE_METRIC_PREFIX "read_time",
	[WS_IO_WRITE_TIME] = WS_FILE_METRIC_PREFIX "write_time",
	[WS_IO_METAS] = WS_FILE_METRIC_PREFIX "metas",
	[WS_IO_META_TIME] = WS_FILE_METRIC_PREFIX "meta_time",
	[WS_IO_OPENS] = WS_FILE_METRIC_PREFIX "opens",
	[WS_IO_SYNCS] = WS_FILE_METRIC_PREFIX "syncs",
	[WS_IO_SYNC_TIME] = WS_FILE_METRIC_PREFIX "sync_time",
	[WS_IO_ERRORS] = WS_FILE_METRIC_PREFIX "errors",
	[WS_IO_MAPPED_BYTES] = WS_FILE_METRIC_PREFIX "mapped_bytes",
	[WS_IO_PLACED] = WS_ACCESS_METRIC_PREFIX "placed",
	[WS_IO_NOT_ALIGNED] = WS_ACCESS_METRIC_PREFIX "misaligned",
	[WS_IO_STRIDED] = WS_ACCESS_METRIC_PREFIX "strided",
	[WS_IO_RANDOM] = WS_ACCESS_METRIC_PREFIX "random",
	[WS_IO_SEQUENTIAL] = WS_ACCESS_METRIC_PREFIX "sequential",
};

struct metrics {
	const char *totals[WS_LAYERS][WS_IO_COUNTERS];
	const char *dropped[WS_LAYERS][WS_IO_COUNTERS];
	GHashTable *counters; // A metric of totals to its counter plus 1.
};

static char *new_metric(enum ws_io_counter counter)
{
	if (counter < WS_IO_READ_SIZES)
		return g_strdup(plain_metrics[counter]);
	bool is_read = counter < WS_IO_WRITE_SIZES;
	int size_class = (int)counter - (is_read ? WS_IO_READ_SIZES : WS_IO_WRITE_SIZES);
	return g_strdup_printf(WS_ACCESS_METRIC_PREFIX "%s_up_to_%" PRId64, is_read ? "reads" : "writes",
	                       ws_io_size_limit(size_class));
}

static const struct metrics *metrics(void)
{
	static struct metrics all;
	static gsize is_made;
	if (!g_once_init_enter(&is_made))
		return &all;
	all.counters = g_hash_table_new(g_str_hash, g_str_equal);
	for (enum ws_io_counter counter = 0; counter < WS_IO_COUNTERS; counter++) {
		char *metric = new_metric(counter);
		for (enum ws_layer layer = 0; layer < WS_LAYERS; layer++) {
			const char *prefix = ws_io_totals_prefix(layer);
			all.totals[layer][counter] = g_strconcat(prefix, metric, NULL);
			all.dropped[layer][counter] = g_strconcat(prefix, WS_DROPPED_IO_PREFIX, metric, NULL);
		}
		g_hash_table_insert(all.counters, metric, GUINT_TO_POINTER(counter + 1));
	}
	g_once_init_leave(&is_made, 1);
	return &all;
}

const char *ws_io_counter_metric(enum ws_layer layer, enum ws_io_counter counter)
{
	return metrics()->totals[layer][counter];
}

enum ws_io_counter ws_io_counter_of_metric(const char *metric)
{
	guint found = GPOINTER_TO_UINT(g_hash_table_lookup(metrics()->counters, metric));
	return found ? found - 1 : WS_IO_COUNTERS;
}

bool ws_io_counter_is_time(enum ws_io_counter counter)
{
	return counter == WS_IO_READ_TIME || counter == WS_IO_WRITE_TIME || counter == WS_IO_META_TIME ||
	       counter == WS_IO_SYNC_TIME;
}

static const char *unit_of(enum ws_io_counter counter)
{
	if (counter == WS_IO_READ_BYTES || counter == WS_IO_WRITE_BYTES || counter == WS_IO_MAPPED_BYTES)
		return "bytes";
	return ws_io_counter_is_time(counter) ? "s" : "";
}

void ws_io_tally_add_sum(struct ws_io_tally *tally, enum ws_io_op op, const struct ws_io_sum *sum)
{
	int64_t *counters = tally->counters;
	tally->start = tally->start ? MIN(tally->start, sum->start) : sum->start;
	tally->end = MAX(tally->end, sum->end);
	counters[WS_IO_ERRORS] += sum->errors;
	if (op == WS_IO_READ || op == WS_IO_WRITE) {
		bool reads = op == WS_IO_READ;
		counters[reads ? WS_IO_READS : WS_IO_WRITES] += sum->calls;
		counters[reads ? WS_IO_READ_BYTES : WS_IO_WRITE_BYTES] += sum->bytes;
		counters[reads ? WS_IO_READ_TIME : WS_IO_WRITE_TIME] += sum->time;
		return;
	}
	counters[WS_IO_METAS] += sum->calls;
	counters[WS_IO_META_TIME] += sum->time;
	if (op == WS_IO_OPEN)
		counters[WS_IO_OPENS] += sum->calls - sum->errors;
	if (op == WS_IO_MMAP)
		counters[WS_IO_MAPPED_BYTES] += sum->bytes;
	if (op == WS_IO_SYNC) {
		counters[WS_IO_SYNCS] += sum->calls;
		counters[WS_IO_SYNC_TIME] += sum->time;
	}
}

static void add_pattern(int64_t *counters, struct ws_io_cursor *cursor, int64_t offset, int64_t bytes)
{
	int64_t jump = offset - cursor->end;
	if (jump == 0) {
		counters[WS_IO_SEQUENTIAL]++;
	} else if (cursor->has_begun && jump == cursor->jump) {
		// The first jump of a stride looked random, until now.
		int64_t mistaken = cursor->jump_is_alone && counters[WS_IO_RANDOM] > 0;
		counters[WS_IO_RANDOM] -= mistaken;
		counters[WS_IO_STRIDED] += 1 + mistaken;
		cursor->jump_is_alone = false;
	} else if (cursor->has_begun) {
		counters[WS_IO_RANDOM]++;
		cursor->jump = jump;
		cursor->jump_is_alone = true;
	}
	cursor->has_begun = true;
	cursor->end = offset + bytes;
}

void ws_io_tally_add(struct ws_io_tally *tally, enum ws_io_op op, const struct ws_event *event)
{
	int64_t offset = event->arguments[WS_IO_OFFSET];
	int64_t error = event->arguments[WS_IO_ERROR];
	if (error == WS_IO_UNFINISHED)
		return;
	struct ws_io_sum sum = {
		.calls = 1,
		.errors = error != 0,
		.bytes = error ? 0 : MAX(0, event->arguments[WS_IO_BYTES]),
		.time = ws_io_event_time(event),
		.start = event->start,
		.end = event->start + event->duration,
	};
	ws_io_tally_add_sum(tally, op, &sum);
	if (op == WS_IO_OPEN && !error)
		memset(tally->cursors, 0, sizeof(tally->cursors));
	if (error || (op != WS_IO_READ && op != WS_IO_WRITE))
		return;

	int64_t *counters = tally->counters;
	counters[(op == WS_IO_READ ? WS_IO_READ_SIZES : WS_IO_WRITE_SIZES) + ws_io_size_class(sum.bytes)]++;
	if (offset < 0 || sum.bytes == 0)
		return;
	counters[WS_IO_PLACED]++;
	counters[WS_IO_NOT_ALIGNED] += (event->arguments[WS_IO_FLAGS] & WS_IO_MISALIGNED) != 0;
	add_pattern(counters, &tally->cursors[op], offset, sum.bytes);
}

void ws_io_tally_write(struct ws_io_tally *tally, ws_batch *batch, ws_id thread, ws_id file, bool dropped)
{
	const ws_id focus[] = { thread, file };
	struct ws_result result = {
		.focus = focus, .focus_size = G_N_ELEMENTS(focus), .start = tally->start, .end = tally->end
	};
	const char *const *names =
	        dropped ? metrics()->dropped[tally->layer] : metrics()->totals[tally->layer];
	for (enum ws_io_counter counter = 0; counter < WS_IO_COUNTERS; counter++) {
		int64_t value = tally->counters[counter];
		if (value == 0)
			continue;
		result.metric = names[counter];
		result.value = ws_io_counter_is_time(counter) ? ws_seconds(value) : (double)value;
		ws_batch_metric(batch, result.metric, unit_of(counter), WS_GAUGE);
		ws_batch_result(batch, &result);
		tally->counters[counter] = 0;
	}
	tally->start = 0;
	tally->end = 0;
}
