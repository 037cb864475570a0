// analyze/diagnose/io/phases.h: the ranks' bursts of I/O lined up as phases, and who was late in each.
#pragma once
#include "analyze/diagnose/io/outline.h"
#include "analyze/diagnose/yardstick.h"

// Multiples of the typical rank's time: from the first a rank may be late, and with the second in calls it is
// far behind, however much the others vary.
#define WS_LATE_RATIO 1.25
#define WS_FAR_RATIO 3

/** One rank's part in a phase. */
struct ws_share {
	struct ws_burst burst;  // All of its bursts there, as one.
	struct ws_window pause; // The longest between those.
	double origin;          // From when it could have begun.
	double took;            // From then to its finish; in lockstep, its time in calls.
	double finish;          // A wait before the close counts only as far as it is unusual.
	bool has_more_work;     // Than the typical rank, so that no fault is needed to make it late.
	bool is_late;
	bool is_far;       // So late that no file system's ordinary variation accounts for it.
	const char *cause; // What slowed it; NULL until that is found.
	int culprit;       // A target's number or a host's index.
};

struct ws_phase {
	enum ws_io_op op;
	int index;
	struct ws_window window;
	GArray *shares; // struct ws_share, the latest first. Ranks that did much less than most are left out.
	bool is_lockstep; // The ranks kept waiting for each other, so that they finished together.

	// Of the typical rank.
	double bytes;
	double busy;
	struct ws_yardstick took;
	struct ws_yardstick idle;
	struct ws_yardstick close_gap;
};

/** A new array of struct ws_phase, by their start. */
GPtrArray *ws_phases_of(const ws_outline *outline);

static inline struct ws_share *ws_phase_share(const struct ws_phase *phase, guint index)
{
	return &g_array_index(phase->shares, struct ws_share, index);
}

double ws_share_bytes(const struct ws_share *share);

/** From the last read or write to the end of the close; 0 if no close was seen. */
double ws_share_close_gap(const struct ws_share *share);

/** The time from its first read or write to its last that was in no call on a file. */
double ws_share_idle(const struct ws_share *share);

/** The time from its origin to its first read or write. */
double ws_share_delay(const struct ws_share *share);

/** How much longer it took than the typical rank. */
double ws_share_excess(const struct ws_phase *phase, const struct ws_share *share);

/** A new array of one measure of each share. */
double *ws_phase_measure(const struct ws_phase *phase, double (*measure)(const struct ws_share *share));

/** The distance between the quartiles of one measure. */
double ws_phase_quartile_range(const struct ws_phase *phase, double (*measure)(const struct ws_share *share));

/** Judge who was late in @phase. The ranks may have waited for those of @previous, which may be NULL. */
void ws_phase_compare(struct ws_phase *phase, const struct ws_phase *previous);
