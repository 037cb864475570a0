#include "model/render.h"

#include <inttypes.h>
#include <libsmartcols.h>
#include <locale.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "model/format.h"
#include "model/model.h"

#define SEPARATOR "  "
#define ELLIPSIS "..."
#define BAR_WIDTH 10
#define NARROWEST_TEXT 10 // Shorter than this, a name says nothing: better that the line wraps.

/** A column as it is printed. A bar is one of its own. */
struct shown_column {
	const struct ws_column *source;
	bool is_bar;
	char *heading;
	GPtrArray *texts;
	int width;
};

struct ws_text_style ws_text_style_for(FILE *stream)
{
	struct ws_text_style style = { 0 };
	if (isatty(fileno(stream))) {
		struct winsize size;
		if (ioctl(fileno(stream), TIOCGWINSZ, &size) == 0)
			style.width = size.ws_col;
		const char *no_colour = g_getenv("NO_COLOR");
		style.colour = !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
	}
	const char *columns = g_getenv("COLUMNS");
	guint64 width;
	if (columns && g_ascii_string_to_unsigned(columns, 10, 1, G_MAXUINT16, &width, NULL))
		style.width = (int)width;
	return style;
}

static char *format_time(int64_t nanoseconds, bool with_fraction)
{
	time_t seconds = nanoseconds / WS_NS_PER_S;
	int64_t fraction = nanoseconds % WS_NS_PER_S;
	if (fraction < 0) {
		seconds--;
		fraction += WS_NS_PER_S;
	}
	struct tm local;
	char text[64];
	if (!localtime_r(&seconds, &local) || !strftime(text, sizeof(text), "%F %T", &local))
		return g_strdup("-");
	if (!with_fraction)
		return g_strdup(text);
	return g_strdup_printf("%s.%03" PRId64, text, fraction / WS_NS_PER_MS);
}

static char *format_number(double number)
{
	if (ws_render_is_whole(number))
		return g_strdup_printf("%" PRId64, (int64_t)number);
	if (fabs(number) >= 1000 && fabs(number) < 1e15)
		return g_strdup_printf("%.0f", number);
	return g_strdup_printf("%.4g", number);
}

static char *format_cell(const struct ws_cell *cell, enum ws_column_type type, bool fine_times)
{
	if (!cell->known)
		return g_strdup("-");
	switch (type) {
	case WS_TEXT:
	case WS_LIST:
		return ws_format_printable(cell->text);
	case WS_INTEGER:
		return g_strdup_printf("%" PRId64, cell->integer);
	case WS_NUMBER:
		return format_number(cell->number);
	case WS_SECONDS:
		return ws_format_seconds(cell->number);
	case WS_BYTES:
		return ws_format_bytes(cell->number);
	case WS_SHARE:
		return g_strdup_printf("%.1f%%", 100 * cell->number);
	case WS_TIME:
		return format_time(cell->integer, fine_times);
	}
	g_assert_not_reached();
}

/** Whether whole seconds would make neighbouring times in @column look the same. */
static bool needs_fine_times(const ws_table *table, size_t column, size_t rows)
{
	for (size_t row = 1; row < rows; row++) {
		const struct ws_cell *a = ws_table_cell(table, row - 1, column);
		const struct ws_cell *b = ws_table_cell(table, row, column);
		if (a->known && b->known && a->integer != b->integer &&
		    a->integer / WS_NS_PER_S == b->integer / WS_NS_PER_S)
			return true;
	}
	return false;
}

static int character_width(const char *text)
{
	gunichar character = g_utf8_get_char(text);
	if (g_unichar_iszerowidth(character))
		return 0;
	return g_unichar_iswide(character) ? 2 : 1;
}

static int text_width(const char *text)
{
	int width = 0;
	for (; *text; text = g_utf8_next_char(text))
		width += character_width(text);
	return width;
}

/** libsmartcols can shorten too, but only from the end and without showing that it did. */
static char *shorten(const char *text, int width, bool keep_tail)
{
	int whole = text_width(text);
	if (whole <= width)
		return g_strdup(text);

	int room = width - (int)strlen(ELLIPSIS);
	const char *cut = text;
	if (keep_tail) {
		for (; whole > room; cut = g_utf8_next_char(cut))
			whole -= character_width(cut);
		return g_strconcat(ELLIPSIS, cut, NULL);
	}
	for (; character_width(cut) <= room; cut = g_utf8_next_char(cut))
		room -= character_width(cut);
	return g_strdup_printf("%.*s" ELLIPSIS, (int)(cut - text), text);
}

static void free_shown_column(void *data)
{
	struct shown_column *column = data;
	g_free(column->heading);
	g_ptr_array_unref(column->texts);
	g_free(column);
}

static struct shown_column *show_column(const ws_table *table, size_t index, size_t rows, bool is_bar)
{
	struct shown_column *column = g_new0(struct shown_column, 1);
	column->source = &g_array_index(table->columns, struct ws_column, index);
	column->is_bar = is_bar;
	column->heading = ws_format_printable(is_bar ? "" : column->source->name);
	column->texts = g_ptr_array_new_with_free_func(g_free);
	column->width = text_width(column->heading);

	bool fine_times = column->source->type == WS_TIME && needs_fine_times(table, index, rows);
	for (size_t row = 0; row < rows; row++) {
		const struct ws_cell *cell = ws_table_cell(table, row, index);
		char *text = is_bar ? ws_format_bar(cell->known ? cell->number : 0, BAR_WIDTH)
		                    : format_cell(cell, column->source->type, fine_times);
		g_ptr_array_add(column->texts, text);
		column->width = MAX(column->width, text_width(text));
	}
	return column;
}

static GPtrArray *show_columns(const ws_table *table, size_t rows)
{
	GPtrArray *columns = g_ptr_array_new_with_free_func(free_shown_column);
	for (guint i = 0; i < table->columns->len; i++) {
		const struct ws_column *source = &g_array_index(table->columns, struct ws_column, i);
		if (source->data_only)
			continue;
		g_ptr_array_add(columns, show_column(table, i, rows, false));
		if (source->bar && source->type == WS_SHARE)
			g_ptr_array_add(columns, show_column(table, i, rows, true));
	}
	return columns;
}

static bool holds_text(const struct shown_column *column)
{
	return column->source->type == WS_TEXT || column->source->type == WS_LIST;
}

static struct shown_column *widest_to_narrow(GPtrArray *columns)
{
	struct shown_column *widest = NULL;
	for (guint i = 0; i < columns->len; i++) {
		struct shown_column *column = columns->pdata[i];
		bool can_narrow = holds_text(column) &&
		                  column->width > MAX(NARROWEST_TEXT, text_width(column->heading));
		if (can_narrow && (!widest || column->width > widest->width))
			widest = column;
	}
	return widest;
}

/** Narrow the widest text until the table fits @width. Numbers are never cut; bars go if all else fails. */
static void fit(GPtrArray *columns, int width)
{
	int gap = (int)strlen(SEPARATOR);
	int excess = -width - gap;
	for (guint i = 0; i < columns->len; i++)
		excess += ((struct shown_column *)columns->pdata[i])->width + gap;

	for (; excess > 0; excess--) {
		struct shown_column *widest = widest_to_narrow(columns);
		if (!widest)
			break;
		widest->width--;
	}
	for (guint i = columns->len; i > 0 && excess > 0; i--) {
		if (((struct shown_column *)columns->pdata[i - 1])->is_bar) {
			g_ptr_array_remove_index(columns, i - 1);
			excess -= BAR_WIDTH + gap;
		}
	}
}

static void print_columns(GPtrArray *columns, size_t rows, bool colour, FILE *stream)
{
	struct libscols_table *output = scols_new_table();
	scols_table_set_stream(output, stream);
	scols_table_set_termforce(output, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(output, SEPARATOR);
	scols_table_enable_colors(output, colour);
	scols_table_enable_noencoding(output, true);

	for (guint i = 0; i < columns->len; i++) {
		const struct shown_column *column = columns->pdata[i];
		bool is_left = holds_text(column) || column->is_bar || column->source->type == WS_TIME;
		struct libscols_column *added =
		        scols_table_new_column(output, column->heading, 0, is_left ? 0 : SCOLS_FL_RIGHT);
		scols_cell_set_color(scols_column_get_header(added), "bold");
		if (column->is_bar)
			scols_column_set_color(added, "cyan");
	}
	for (size_t row = 0; row < rows; row++) {
		struct libscols_line *line = scols_table_new_line(output, NULL);
		for (guint i = 0; i < columns->len; i++) {
			const struct shown_column *column = columns->pdata[i];
			g_autofree char *text =
			        shorten(column->texts->pdata[row], column->width, column->source->keep_tail);
			scols_line_set_data(line, i, text);
		}
	}

	// libsmartcols measures text in the current locale, and ours is UTF-8 whatever the user's is.
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	locale_t previous = uselocale(utf8);
	scols_print_table(output);
	uselocale(previous);
	if (utf8)
		freelocale(utf8);
	scols_unref_table(output);
}

void ws_render_notes(const ws_table *table, FILE *stream)
{
	for (guint i = 0; i < table->notes->len; i++) {
		g_autofree char *note = ws_format_printable(table->notes->pdata[i]);
		fprintf(stream, "%s\n", note);
	}
}

void ws_render_text(const ws_table *table, const struct ws_text_style *style, FILE *stream)
{
	size_t all = ws_table_rows(table);
	size_t rows = style->rows ? MIN(style->rows, all) : all;
	if (rows > 0) {
		g_autoptr(GPtrArray) columns = show_columns(table, rows);
		if (style->width > 0)
			fit(columns, style->width);
		print_columns(columns, rows, style->colour, stream);
	}

	size_t more = all - rows + table->left_out;
	if (more > 0)
		fprintf(stream, "(%zu more %s)\n", more, more == 1 ? "row" : "rows");
	if (all == 0 && table->notes->len == 0)
		fputs("(no rows)\n", stream);
	if (rows > 0 && table->notes->len > 0)
		fputc('\n', stream);
	ws_render_notes(table, stream);
}
