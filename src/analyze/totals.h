// analyze/totals.h: results summed over their intervals, one for each metric, tool and focus.
#pragma once
#include "model/batch.h"

typedef struct ws_totals ws_totals;

/**
 * The sums are @batch's results, each with an interval that spans those that were added. A node may have
 * millions, so there is no other copy. @batch must outlive the totals, and keep its results in order.
 */
ws_totals *ws_totals_new(ws_batch *batch);
void ws_totals_free(ws_totals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_totals, ws_totals_free)

void ws_totals_add(ws_totals *totals, const struct ws_result *result);
