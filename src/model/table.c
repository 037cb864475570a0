#include "model/table.h"

#include <math.h>

ws_table *ws_table_new(void)
{
	ws_table *table = g_new0(ws_table, 1);
	table->columns = g_array_new(FALSE, FALSE, sizeof(struct ws_column));
	table->cells = g_array_new(FALSE, FALSE, sizeof(struct ws_cell));
	table->notes = g_ptr_array_new_with_free_func(g_free);
	table->strings = g_string_chunk_new(4096);
	return table;
}

void ws_table_free(ws_table *table)
{
	if (!table)
		return;
	g_array_unref(table->columns);
	g_array_unref(table->cells);
	g_ptr_array_unref(table->notes);
	g_string_chunk_free(table->strings);
	g_free(table);
}

static enum ws_column_type column_type(const ws_table *table, size_t column)
{
	return g_array_index(table->columns, struct ws_column, column).type;
}

void ws_table_add_columns(ws_table *table, const struct ws_column *columns, size_t count)
{
	g_assert(table->cells->len == 0);
	for (size_t i = 0; i < count; i++) {
		struct ws_column column = columns[i];
		column.name = g_string_chunk_insert_const(table->strings, column.name);
		g_array_append_val(table->columns, column);
	}
}

void ws_table_add_cells(ws_table *table, const struct ws_cell *cells, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct ws_cell cell = cells[i];
		enum ws_column_type type = column_type(table, table->cells->len % table->columns->len);
		if (cell.known && (type == WS_TEXT || type == WS_LIST))
			cell.text = g_string_chunk_insert_const(table->strings, cell.text);
		g_array_append_val(table->cells, cell);
	}
}

void ws_table_add_note(ws_table *table, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_ptr_array_add(table->notes, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

size_t ws_table_rows(const ws_table *table)
{
	return table->columns->len ? table->cells->len / table->columns->len : 0;
}

int ws_table_find_column(const ws_table *table, const char *name)
{
	for (guint i = 0; i < table->columns->len; i++) {
		if (g_str_equal(g_array_index(table->columns, struct ws_column, i).name, name))
			return (int)i;
	}
	return -1;
}

const struct ws_cell *ws_table_cell(const ws_table *table, size_t row, size_t column)
{
	return &g_array_index(table->cells, struct ws_cell, row * table->columns->len + column);
}

struct sort_key {
	int column;
	bool is_integer;
};

static long double sort_value(const struct ws_cell *row, const struct sort_key *key)
{
	const struct ws_cell *cell = &row[key->column];
	if (!cell->known)
		return -INFINITY;
	return key->is_integer ? (long double)cell->integer : cell->number;
}

static int compare_rows(const void *left, const void *right, void *key)
{
	long double a = sort_value(left, key);
	long double b = sort_value(right, key);
	return (a < b) - (a > b);
}

void ws_table_sort_descending(ws_table *table, const char *column)
{
	struct sort_key key = { .column = ws_table_find_column(table, column) };
	g_assert(key.column >= 0);
	enum ws_column_type type = column_type(table, key.column);
	key.is_integer = type == WS_INTEGER || type == WS_TIME;
	size_t row_size = table->columns->len * sizeof(struct ws_cell);
	if (ws_table_rows(table) > 1)
		g_qsort_with_data(table->cells->data, (int)ws_table_rows(table), row_size, compare_rows,
		                  &key);
}

void ws_table_truncate(ws_table *table, size_t rows)
{
	g_array_set_size(table->cells, MIN(rows, ws_table_rows(table)) * table->columns->len);
}
