#include "analyze/totals.h"

#include <string.h>

struct ws_totals {
	ws_batch *batch;
	GHashTable *rows; // A result's hash, or the next number that is free, to its index plus 1.
};

ws_totals *ws_totals_new(ws_batch *batch)
{
	ws_totals *totals = g_new(ws_totals, 1);
	*totals = (ws_totals){ .batch = batch, .rows = g_hash_table_new(NULL, NULL) };
	return totals;
}

void ws_totals_free(ws_totals *totals)
{
	if (!totals)
		return;
	g_hash_table_unref(totals->rows);
	g_free(totals);
}

static guint hash_result(const struct ws_result *result)
{
	guint hash = g_str_hash(result->metric);
	for (size_t i = 0; i < result->focus_size; i++)
		hash = hash * 31 + (guint)result->focus[i];
	return hash;
}

static bool are_alike(const struct ws_result *a, const struct ws_result *b)
{
	if (a->focus_size != b->focus_size || !g_str_equal(a->metric, b->metric) ||
	    g_strcmp0(a->tool, b->tool) != 0)
		return false;
	return a->focus_size == 0 || memcmp(a->focus, b->focus, a->focus_size * sizeof(ws_id)) == 0;
}

static bool has_interval(const struct ws_result *result)
{
	return result->start || result->end;
}

static void add_to_row(struct ws_result *row, const struct ws_result *result)
{
	row->value += result->value;
	if (has_interval(result)) {
		row->start = has_interval(row) ? MIN(row->start, result->start) : result->start;
		row->end = MAX(row->end, result->end);
	}
}

void ws_totals_add(ws_totals *totals, const struct ws_result *result)
{
	GArray *results = totals->batch->results;
	guint key = hash_result(result);
	for (;; key++) {
		guint found = GPOINTER_TO_UINT(g_hash_table_lookup(totals->rows, GUINT_TO_POINTER(key)));
		if (!found)
			break;
		struct ws_result *row = &g_array_index(results, struct ws_result, found - 1);
		if (are_alike(row, result)) {
			add_to_row(row, result);
			return;
		}
	}
	ws_batch_result(totals->batch, result);
	g_hash_table_insert(totals->rows, GUINT_TO_POINTER(key), GUINT_TO_POINTER(results->len));
}
