#include "model/render.h"

#include <csv.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "model/format.h"
#include "model/model.h"

static bool looks_like_formula(const char *text)
{
	if (text[0] == '\t' || text[0] == '\r')
		return true;
	const char *start = text + strspn(text, " \t\r\n");
	if (!*start || !strchr("=+-@", *start))
		return false;
	bool is_negative_number = *start == '-' && g_ascii_isdigit(start[1]) &&
	                          strspn(start + 1, "0123456789.") == strlen(start + 1);
	return !is_negative_number;
}

static void write_text(const char *text, bool is_terminal, FILE *stream)
{
	g_autofree char *valid = is_terminal ? ws_format_printable(text) : g_utf8_make_valid(text, -1);
	g_autofree char *inert = g_strconcat(looks_like_formula(valid) ? "'" : "", valid, NULL);

	// Quotes tell empty from unknown, and keep a field whole in spreadsheets that split at ";" or a tab.
	if (!*inert || strpbrk(inert, ",;\"\t\r\n "))
		csv_fwrite(stream, inert, strlen(inert));
	else
		fputs(inert, stream);
}

static void write_time(int64_t time, FILE *stream)
{
	fprintf(stream, "%s%jd.%09jd", time < 0 ? "-" : "", imaxabs(time / WS_NS_PER_S),
	        imaxabs(time % WS_NS_PER_S));
}

static void write_cell(const struct ws_cell *cell, enum ws_column_type type, bool is_terminal, FILE *stream)
{
	if (!cell->known)
		return;
	if (type == WS_TEXT || type == WS_LIST)
		write_text(cell->text, is_terminal, stream);
	else if (type == WS_INTEGER)
		fprintf(stream, "%" PRId64, cell->integer);
	else if (type == WS_TIME)
		write_time(cell->integer, stream);
	else if (ws_render_is_whole(cell->number))
		fprintf(stream, "%" PRId64, (int64_t)cell->number);
	else
		fprintf(stream, "%.*g", ws_render_digits(cell->number), cell->number);
}

void ws_render_csv(const ws_table *table, FILE *stream)
{
	bool is_terminal = isatty(fileno(stream));
	const struct ws_column *columns = (const struct ws_column *)table->columns->data;
	guint count = table->columns->len;

	for (guint i = 0; i < count; i++) {
		write_text(columns[i].name, is_terminal, stream);
		fputc(i + 1 < count ? ',' : '\n', stream);
	}
	for (size_t row = 0; row < ws_table_rows(table); row++) {
		for (guint i = 0; i < count; i++) {
			write_cell(ws_table_cell(table, row, i), columns[i].type, is_terminal, stream);
			fputc(i + 1 < count ? ',' : '\n', stream);
		}
	}
}
