#include "model/render.h"

#include <jansson.h>
#include <unistd.h>

#include "model/format.h"

// Ten digits of seconds since 1970, and six of microseconds: all that a reader's double holds.
#define TIME_DIGITS 16

static json_t *text_value(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	return json_string(valid);
}

static json_t *list_value(const char *ranges)
{
	g_autoptr(GArray) numbers = ws_parse_ranges(ranges);
	if (!numbers)
		return json_null();
	json_t *list = json_array();
	for (guint i = 0; i < numbers->len; i++)
		json_array_append_new(list, json_integer(g_array_index(numbers, int, i)));
	return list;
}

/** Write @value and release it. Values are written one by one, since jansson has one precision a call. */
static void write_value(json_t *value, size_t flags, FILE *stream)
{
	json_dumpf(value, stream, flags | JSON_ENCODE_ANY);
	json_decref(value);
}

static void write_cell(const struct ws_cell *cell, enum ws_column_type type, size_t flags, FILE *stream)
{
	if (!cell->known) {
		write_value(json_null(), flags, stream);
	} else if (type == WS_TEXT) {
		write_value(text_value(cell->text), flags, stream);
	} else if (type == WS_LIST) {
		write_value(list_value(cell->text), flags, stream);
	} else if (type == WS_INTEGER) {
		write_value(json_integer(cell->integer), flags, stream);
	} else if (type == WS_TIME) {
		int64_t microseconds = cell->integer / 1000;
		write_value(json_real((double)microseconds / 1e6), JSON_REAL_PRECISION(TIME_DIGITS), stream);
	} else if (ws_render_is_whole(cell->number)) {
		write_value(json_integer((json_int_t)cell->number), flags, stream);
	} else {
		write_value(json_real(cell->number), JSON_REAL_PRECISION(ws_render_digits(cell->number)),
		            stream);
	}
}

void ws_render_json(const ws_table *table, FILE *stream)
{
	// JSON allows raw C1 controls, on which a terminal would act.
	size_t flags = isatty(fileno(stream)) ? JSON_ENSURE_ASCII : 0;
	size_t rows = ws_table_rows(table);

	fputc('[', stream);
	for (size_t row = 0; row < rows; row++) {
		fputs(row ? ",\n  {" : "\n  {", stream);
		for (guint i = 0; i < table->columns->len; i++) {
			const struct ws_column *column = &g_array_index(table->columns, struct ws_column, i);
			fputs(i ? ", " : "", stream);
			write_value(text_value(column->name), flags, stream);
			fputs(": ", stream);
			write_cell(ws_table_cell(table, row, i), column->type, flags, stream);
		}
		fputc('}', stream);
	}
	fputs(rows ? "\n]\n" : "]\n", stream);
}
