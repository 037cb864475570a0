// analyze/totals.h: results summed over their intervals, one for each metric, tool and focus.
#pragma once
#include <glib.h>

#include "model/model.h"

typedef struct ws_totals {
	GPtrArray *rows; // struct ws_result, whose interval spans those that were added. May be sorted.
	GHashTable *index;
	GStringChunk *strings;
} ws_totals;

ws_totals *ws_totals_new(void);
void ws_totals_free(ws_totals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_totals, ws_totals_free)

void ws_totals_add(ws_totals *totals, const struct ws_result *result);
