// analyze/views/node_digest.h: the node view for a person: the mean and peak of each series that isn't all 0.
#pragma once
#include "analyze/rates.h"
#include "model/table.h"

/** One series of the node view. */
struct ws_node_series {
	const char *host;
	char *resource;
	const char *type; // The resource's.
	const struct ws_metric *metric;
	bool is_rate;
	double span; // If not 0: its rates are sparse, and it was idle for the rest of this many seconds.

	// What ws_node_digest_add() gathers.
	double sum;
	double weight;
	double peak;
	double stretch_sum;
	double stretch_seconds;
};

void ws_node_digest_add(struct ws_node_series *series, const struct ws_rate *rate);

/** Put @all (struct ws_node_series *) in order, and remove those that would get no row. */
void ws_node_digest_trim(GPtrArray *all);

/** Fill the empty @table from what that left of @seen series. */
void ws_node_digest_fill(ws_table *table, const GPtrArray *series, guint seen);
