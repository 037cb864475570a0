#include "texts.h"

#include <math.h>

#define FILE_NAME "profile.0.0.0"

GPtrArray *ws_runs_of(const char *format, const char *text)
{
	const struct ws_importer *importer = ws_importer_recognise(text, MIN(strlen(text), WS_HEAD_SIZE));
	g_assert_nonnull(importer);
	g_assert_cmpstr(importer->name, ==, format);
	g_autoptr(GError) error = NULL;
	GPtrArray *runs = ws_import_bytes(importer, FILE_NAME, text, strlen(text), &error);
	g_assert_no_error(error);
	return runs;
}

ws_run *ws_run_of(const char *format, const char *text)
{
	g_autoptr(GPtrArray) runs = ws_runs_of(format, text);
	g_assert_cmpuint(runs->len, ==, 1);
	return g_ptr_array_steal_index(runs, 0);
}

void ws_assert_refused(const char *format, const char *text, int line, const char *words)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) runs =
	        ws_import_bytes(ws_importer_named(format), FILE_NAME, text, strlen(text), &error);
	g_assert_null(runs);
	g_autofree char *place = g_strdup_printf(FILE_NAME ":%d: ", line);
	if (!g_str_has_prefix(error->message, place) || !strstr(error->message, words))
		g_error("expected %s and \"%s\" in: %s", place, words, error->message);
}

void ws_assert_survives_cuts(const char *format, const char *text, size_t first,
                             double (*amount)(const ws_run *run))
{
	g_autoptr(ws_run) whole = ws_run_of(format, text);
	for (size_t size = first; text[size]; size++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(GPtrArray) runs =
		        ws_import_bytes(ws_importer_named(format), FILE_NAME, text, size, &error);
		g_assert_no_error(error);
		g_assert_cmpuint(runs->len, ==, 1);
		g_assert_cmpfloat(amount(runs->pdata[0]), <=, amount(whole) * (1 + 1e-9));
		bool is_inside_line = text[size - 1] != '\n' && text[size + strspn(text + size, " ")] != '\n';
		if (is_inside_line && !ws_run_attribute(runs->pdata[0], WS_RUN, "import.warnings"))
			g_error("no warning of a cut after %zu bytes", size);
	}
}

ws_table *ws_table_of(const ws_run *run, const char *view, const struct ws_view_options *options)
{
	g_autoptr(GError) error = NULL;
	ws_table *table = ws_view_table(ws_view_find(view), run, options, &error);
	g_assert_no_error(error);
	return table;
}

static const struct ws_cell *cell_at(const ws_table *table, size_t row, const char *column)
{
	g_assert_cmpint(ws_table_find_column(table, column), >=, 0);
	return ws_table_cell(table, row, ws_table_find_column(table, column));
}

const char *ws_text_at(const ws_table *table, size_t row, const char *column)
{
	const struct ws_cell *cell = cell_at(table, row, column);
	return cell->known ? cell->text : NULL;
}

double ws_number_at(const ws_table *table, size_t row, const char *column)
{
	const struct ws_cell *cell = cell_at(table, row, column);
	if (!cell->known)
		return NAN;
	int index = ws_table_find_column(table, column);
	return g_array_index(table->columns, struct ws_column, index).type == WS_INTEGER
	               ? (double)cell->integer
	               : cell->number;
}

size_t ws_row_with(const ws_table *table, const char *column, const char *text)
{
	size_t found = 0;
	int count = 0;
	for (size_t row = 0; row < ws_table_rows(table); row++) {
		if (g_strcmp0(ws_text_at(table, row, column), text) == 0) {
			found = row;
			count++;
		}
	}
	if (count != 1)
		g_error("%d rows have the %s \"%s\"", count, column, text);
	return found;
}

double ws_column_sum(const ws_table *table, const char *column)
{
	double sum = 0;
	for (size_t row = 0; row < ws_table_rows(table); row++)
		sum += ws_number_at(table, row, column);
	return sum;
}

char *ws_random_name(GRand *random, const char *awkward, int number)
{
	GString *name = g_string_new(NULL);
	for (int left = g_rand_int_range(random, 1, 6); left > 0; left--) {
		g_string_append_c(name, (char)g_rand_int_range(random, 'a', 'z' + 1));
		if (g_rand_boolean(random))
			g_string_append_c(name, awkward[g_rand_int_range(random, 0, (int)strlen(awkward))]);
	}
	g_string_append_printf(name, "_%d", number);
	return g_string_free(name, FALSE);
}

double ws_random_value(GRand *random)
{
	return g_rand_double_range(random, -1, 1) * pow(10, g_rand_int_range(random, -12, 13));
}
