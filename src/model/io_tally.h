// model/io_tally.h: one thread's operations on one file, added up, and the results that hold the sums.
//
// Whoever writes events adds them up with this, and so does a view of part of a run.
#pragma once
#include "model/batch.h"
#include "model/io.h"

#define WS_FILE_METRIC_PREFIX "file."
#define WS_ACCESS_METRIC_PREFIX "access."

#define WS_IO_SIZE_CLASSES 33

/** Failed calls count too. Times are nanoseconds here, and seconds in results. */
enum ws_io_counter {
	// Their metrics begin with WS_FILE_METRIC_PREFIX.
	WS_IO_READS,
	WS_IO_WRITES,
	WS_IO_READ_BYTES,
	WS_IO_WRITE_BYTES,
	WS_IO_READ_TIME,
	WS_IO_WRITE_TIME,
	WS_IO_METAS, // All calls but reads and writes, the opens and syncs too.
	WS_IO_META_TIME,
	WS_IO_OPENS, // Only those that succeeded.
	WS_IO_SYNCS,
	WS_IO_SYNC_TIME,
	WS_IO_ERRORS,
	WS_IO_MAPPED_BYTES,

	// With WS_ACCESS_METRIC_PREFIX. These four are of reads and writes that moved bytes at a known
	// offset. The first after an open is in no pattern, unless it is at 0.
	WS_IO_PLACED,
	WS_IO_NOT_ALIGNED,
	WS_IO_STRIDED, // It jumped as far as the one before or after it.
	WS_IO_RANDOM,
	WS_IO_SEQUENTIAL, // It began where the thread's last in that direction ended.

	// Successful reads, then writes, by ws_io_size_class().
	WS_IO_READ_SIZES,
	WS_IO_WRITE_SIZES = WS_IO_READ_SIZES + WS_IO_SIZE_CLASSES,
	WS_IO_COUNTERS = WS_IO_WRITE_SIZES + WS_IO_SIZE_CLASSES,
};

/** Where reads, or writes, had got to. The zero value is a file that has just been opened. */
struct ws_io_cursor {
	int64_t end;
	int64_t jump;
	bool has_begun;
	bool jump_is_alone;
};

/** The zero value is empty, and of the POSIX layer. */
struct ws_io_tally {
	enum ws_layer layer; // Chooses the metrics that it is written under.
	int64_t start;       // Of what has been added.
	int64_t end;
	struct ws_io_cursor cursors[2]; // By WS_IO_READ and WS_IO_WRITE.
	int64_t counters[WS_IO_COUNTERS];
};

/** 0 for no bytes, 1 for one, then each class has sizes up to twice as large: 2, 3-4, 5-8 and so on. */
static inline int ws_io_size_class(int64_t bytes)
{
	return bytes <= 1 ? (int)bytes : MIN(65 - __builtin_clzll(bytes - 1), WS_IO_SIZE_CLASSES - 1);
}

/** The most bytes in @size_class. */
static inline int64_t ws_io_size_limit(int size_class)
{
	return size_class ? INT64_C(1) << (size_class - 1) : 0;
}

/** What @event adds to its file's time. */
static inline int64_t ws_io_event_time(const struct ws_event *event)
{
	return event->arguments[WS_IO_FLAGS] & WS_IO_COPY ? event->duration / 2 : event->duration;
}

/** Add @event, whose kind is that of @op. */
void ws_io_tally_add(struct ws_io_tally *tally, enum ws_io_op op, const struct ws_event *event);

/** Calls of which only sums are known. */
struct ws_io_sum {
	int64_t calls;
	int64_t errors;
	int64_t bytes;
	int64_t time;
	int64_t start;
	int64_t end;
};

void ws_io_tally_add_sum(struct ws_io_tally *tally, enum ws_io_op op, const struct ws_io_sum *sum);

/** Add @tally's results to @batch, as totals or as @dropped detail, and empty it but for its layer and
 * cursors. */
void ws_io_tally_write(struct ws_io_tally *tally, ws_batch *batch, ws_id thread, ws_id file, bool dropped);

/** The metric that holds @counter's totals in @layer. */
const char *ws_io_counter_metric(enum ws_layer layer, enum ws_io_counter counter);

/** The counter whose totals @metric holds, once a layer's prefix is taken off; WS_IO_COUNTERS if there is
 * none. */
enum ws_io_counter ws_io_counter_of_metric(const char *metric);

bool ws_io_counter_is_time(enum ws_io_counter counter);
