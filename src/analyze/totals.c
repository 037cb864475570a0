#include "analyze/totals.h"

#include <string.h>

// The strings of the rows are interned, so equal ones are the same pointer.
static guint hash_row(const void *data)
{
	const struct ws_result *row = data;
	guint hash = g_direct_hash(row->metric);
	for (size_t i = 0; i < row->focus_size; i++)
		hash = hash * 31 + (guint)row->focus[i];
	return hash;
}

static gboolean rows_equal(const void *left, const void *right)
{
	const struct ws_result *a = left;
	const struct ws_result *b = right;
	if (a->metric != b->metric || a->tool != b->tool || a->focus_size != b->focus_size)
		return FALSE;
	return a->focus_size == 0 || memcmp(a->focus, b->focus, a->focus_size * sizeof(ws_id)) == 0;
}

static void free_row(void *data)
{
	struct ws_result *row = data;
	g_free((void *)row->focus);
	g_free(row);
}

ws_totals *ws_totals_new(void)
{
	ws_totals *totals = g_new(ws_totals, 1);
	totals->rows = g_ptr_array_new_with_free_func(free_row);
	totals->index = g_hash_table_new(hash_row, rows_equal);
	totals->strings = g_string_chunk_new(1024);
	return totals;
}

void ws_totals_free(ws_totals *totals)
{
	if (!totals)
		return;
	g_hash_table_unref(totals->index);
	g_ptr_array_unref(totals->rows);
	g_string_chunk_free(totals->strings);
	g_free(totals);
}

static bool has_interval(const struct ws_result *result)
{
	return result->start || result->end;
}

void ws_totals_add(ws_totals *totals, const struct ws_result *result)
{
	struct ws_result wanted = *result;
	wanted.metric = g_string_chunk_insert_const(totals->strings, result->metric);
	wanted.tool = result->tool ? g_string_chunk_insert_const(totals->strings, result->tool) : NULL;
	struct ws_result *row = g_hash_table_lookup(totals->index, &wanted);
	if (!row) {
		row = g_memdup2(&wanted, sizeof(wanted));
		row->focus = g_memdup2(result->focus, result->focus_size * sizeof(ws_id));
		g_hash_table_add(totals->index, row);
		g_ptr_array_add(totals->rows, row);
		return;
	}
	row->value += result->value;
	if (has_interval(result)) {
		row->start = has_interval(row) ? MIN(row->start, result->start) : result->start;
		row->end = MAX(row->end, result->end);
	}
}
