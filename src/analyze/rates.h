// analyze/rates.h: a run's series as people and rules want them: counters as rates, gauges as they are.
#pragma once
#include "model/run.h"

struct ws_rate {
	ws_id resource;
	const struct ws_metric *metric;
	int64_t start; // A counter's previous point; for a gauge, the same as the end.
	int64_t end;
	double value; // A counter's growth each second, or a gauge's level. NAN is a gap: unknown, not 0.
};

/** Growth each second between two points of a counter; NAN if either is a break, or it wrapped or was reset.
 */
double ws_rate_between(const struct ws_point *earlier, const struct ws_point *later);

/**
 * Call @visit for each rate that reaches into @selection's window (NULL for all), each series in time order.
 * A counter's first point gives none. Series of undeclared metrics are left out.
 */
gboolean ws_rates_visit(const ws_run *run, const struct ws_selection *selection,
                        void (*visit)(const struct ws_rate *rate, void *data), void *data, GError **error);
