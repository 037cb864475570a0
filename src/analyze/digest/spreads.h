// analyze/digest/spreads.h: results summed over time, and how those sums are spread over ranks. They merge.
#pragma once
#include "analyze/sums.h"
#include "model/model.h"

/** Whose results they are. Stored, so the numbers can't change. */
enum ws_owner {
	WS_OF_RANKS, // With their children.
	WS_OF_LAUNCHERS,
	WS_OF_HOSTS,
	WS_OWNERS,
};

/** Stored as it is. */
struct ws_spread {
	struct ws_key key; // What the focus has besides the owner, or what a cut makes of that.
	double sum;

	// Only of ranks.
	double least; // Of those that have any.
	double most;
	uint32_t count; // Of the ranks that have any.
	int32_t most_rank;
};

/** The cut whose keys are the results' own. digest/cuts.h has the others. */
#define WS_UNCUT ""

typedef struct ws_spreads {
	GPtrArray *series;
	guint ranks; // That were looked at. A rank that ran on two hosts counts on each.
} ws_spreads;

ws_spreads *ws_spreads_new(void);
void ws_spreads_free(ws_spreads *spreads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_spreads, ws_spreads_free)

/** The rows (struct ws_spread) of one metric, owner and cut; made empty if there are none. */
ws_sums *ws_spreads_rows(ws_spreads *spreads, const char *metric, enum ws_owner owner, const char *cut);

/** Add @other, which is of other ranks, to the row with its key. */
void ws_spread_add(ws_sums *rows, const struct ws_spread *other);

/** The sum of all of @metric that @owner has; NAN if it has none. */
double ws_spreads_total(ws_spreads *spreads, const char *metric, enum ws_owner owner);

#define WS_SPREADS_TYPE "(ua(ayysa(tttdddui)))"

/** A floating value of that type, and the way to add one. */
GVariant *ws_spreads_pack(const ws_spreads *spreads);
void ws_spreads_add_packed(ws_spreads *spreads, GVariant *packed);
