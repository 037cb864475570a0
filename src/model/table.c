#include "model/table.h"

#include <string.h>

ws_table *ws_table_new(void)
{
	ws_table *table = g_new0(ws_table, 1);
	table->columns = g_array_new(FALSE, FALSE, sizeof(struct ws_column));
	table->cells = g_array_new(FALSE, FALSE, sizeof(struct ws_cell));
	table->notes = g_ptr_array_new_with_free_func(g_free);
	table->names = g_string_chunk_new(256);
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
	g_string_chunk_free(table->names);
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
		column.name = g_string_chunk_insert(table->names, column.name);
		g_array_append_val(table->columns, column);
	}
}

void ws_table_add_cells(ws_table *table, const struct ws_cell *cells, size_t count)
{
	guint first = table->cells->len;
	g_array_append_vals(table->cells, cells, count);
	for (guint i = first; i < table->cells->len; i++) {
		struct ws_cell *cell = &g_array_index(table->cells, struct ws_cell, i);
		enum ws_column_type type = column_type(table, i % table->columns->len);
		if (cell->known && (type == WS_TEXT || type == WS_LIST))
			cell->text = g_string_chunk_insert_const(table->strings, cell->text);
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

void ws_table_set_cell(ws_table *table, size_t row, size_t column, struct ws_cell cell)
{
	g_array_index(table->cells, struct ws_cell, row * table->columns->len + column) = cell;
}

void ws_table_forget_rows(ws_table *table)
{
	table->passed_on += ws_table_rows(table);
	g_array_set_size(table->cells, 0);
	g_string_chunk_clear(table->strings);
}

struct sort_key {
	int column;
	enum ws_column_type type;
	bool descending;
};

static int compare_cells(const struct ws_cell *a, const struct ws_cell *b, enum ws_column_type type)
{
	if (type == WS_TEXT || type == WS_LIST)
		return strcmp(a->text, b->text);
	if (type == WS_INTEGER || type == WS_TIME)
		return (a->integer > b->integer) - (a->integer < b->integer);
	return (a->number > b->number) - (a->number < b->number);
}

static int compare_rows(const void *left, const void *right, void *data)
{
	const GArray *keys = data;
	for (guint i = 0; i < keys->len; i++) {
		const struct sort_key *key = &g_array_index(keys, struct sort_key, i);
		const struct ws_cell *a = (const struct ws_cell *)left + key->column;
		const struct ws_cell *b = (const struct ws_cell *)right + key->column;
		if (a->known != b->known)
			return a->known ? -1 : 1;
		int order = a->known ? compare_cells(a, b, key->type) : 0;
		if (order)
			return key->descending ? -order : order;
	}
	return 0;
}

void ws_table_sort(ws_table *table, const char *const *columns)
{
	g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(struct sort_key));
	for (; *columns; columns++) {
		struct sort_key key = { .descending = **columns == '-' };
		key.column = ws_table_find_column(table, *columns + key.descending);
		if (key.column < 0)
			continue;
		key.type = column_type(table, key.column);
		g_array_append_val(keys, key);
	}
	size_t row_size = table->columns->len * sizeof(struct ws_cell);
	if (ws_table_rows(table) > 1)
		g_qsort_with_data(table->cells->data, (int)ws_table_rows(table), row_size, compare_rows,
		                  keys);
}

void ws_table_truncate(ws_table *table, size_t rows)
{
	if (rows >= ws_table_rows(table))
		return;
	table->left_out += ws_table_rows(table) - rows;
	g_array_set_size(table->cells, rows * table->columns->len);
}

void ws_table_show_column(ws_table *table, const char *column, bool shown)
{
	int index = ws_table_find_column(table, column);
	g_assert(index >= 0);
	g_array_index(table->columns, struct ws_column, index).data_only = !shown;
}
