#include "model/render.h"

#include <csv.h>
#include <string.h>
#include <unistd.h>

#include "model/format.h"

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

static char *new_field(const char *text, bool is_terminal)
{
	g_autofree char *valid = is_terminal ? ws_format_printable(text) : g_utf8_make_valid(text, -1);
	g_autofree char *inert = g_strconcat(looks_like_formula(valid) ? "'" : "", valid, NULL);

	// Quotes tell empty from unknown, and keep a field whole in spreadsheets that split at ";" or a tab.
	if (*inert && !strpbrk(inert, ",;\"\t\r\n "))
		return g_steal_pointer(&inert);
	size_t size = csv_write(NULL, 0, inert, strlen(inert));
	char *quoted = g_malloc0(size + 1);
	csv_write(quoted, size, inert, strlen(inert));
	return quoted;
}

/** A table keeps one copy of each text, so @fields has what was made of it by its address. */
static void append_text(GString *out, GHashTable *fields, const char *text, bool is_terminal)
{
	char *field = g_hash_table_lookup(fields, text);
	if (!field) {
		field = new_field(text, is_terminal);
		g_hash_table_insert(fields, (char *)text, field);
	}
	g_string_append(out, field);
}

void ws_render_csv(const ws_table *table, FILE *stream)
{
	bool is_terminal = isatty(fileno(stream));
	const struct ws_column *columns = (const struct ws_column *)table->columns->data;
	guint count = table->columns->len;
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GHashTable) fields = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	for (guint i = 0; i < count && !table->passed_on; i++) {
		append_text(out, fields, columns[i].name, is_terminal);
		g_string_append_c(out, i + 1 < count ? ',' : '\n');
	}
	for (size_t row = 0; row < ws_table_rows(table); row++) {
		for (guint i = 0; i < count; i++) {
			const struct ws_cell *cell = ws_table_cell(table, row, i);
			if (cell->known && (columns[i].type == WS_TEXT || columns[i].type == WS_LIST))
				append_text(out, fields, cell->text, is_terminal);
			else if (cell->known)
				ws_render_number(out, cell, columns[i].type);
			g_string_append_c(out, i + 1 < count ? ',' : '\n');
		}
		ws_render_flush(out, false, stream);
	}
	ws_render_flush(out, true, stream);
}
