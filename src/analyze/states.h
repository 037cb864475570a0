// analyze/states.h: the states that a thread's time is divided among, and sums of them.
#pragma once
#include <glib.h>

#include "model/model.h"

enum ws_state {
	WS_STATE_USER,
	WS_STATE_KERNEL,
	WS_STATE_RUNQUEUE,
	WS_STATE_STOLEN,
	WS_STATE_STOPPED,
	WS_STATE_DISK, // This and the rest are kinds of being blocked.
	WS_STATE_FUTEX,
	WS_STATE_SLEEP,
	WS_STATE_PIPE,
	WS_STATE_CHILD,
	WS_STATE_OTHER,
	WS_STATES,
};

/** What the metrics of all states begin with. */
#define WS_STATE_METRIC_PREFIX "time."

struct ws_state_names {
	const char *metric;
	const char *word;   // "futex"
	const char *column; // "futex_s"
	const char *label;  // For people.
};

extern const struct ws_state_names ws_states[WS_STATES];

/** The state that @metric measures, or WS_STATES. */
enum ws_state ws_state_of(const char *metric);

/** The time of one thread or of several together. The zero value holds none. */
struct ws_time {
	double seconds[WS_STATES];
	guint threads; // How many have any time here; 0 means that nothing is known.
	int64_t start; // The span of the intervals that were added.
	int64_t end;
};

void ws_time_add(struct ws_time *sum, const struct ws_time *time);

/** All states together: thread-seconds, which exceed the span where threads overlap. */
double ws_time_total(const struct ws_time *time);
double ws_time_cpu(const struct ws_time *time);
double ws_time_blocked(const struct ws_time *time);

/** Running, ready to run or in disk I/O, as opposed to waiting for something else to happen. */
double ws_time_busy(const struct ws_time *time);

/** From start to end, in seconds. */
double ws_time_span(const struct ws_time *time);

/** The state from @first on that has the most time. */
enum ws_state ws_time_largest(const struct ws_time *time, enum ws_state first);
