#include "analyze/words.h"

#include <string.h>

#include "model/format.h"

#define LIST_COLUMNS 30
#define ELLIPSIS "..."

const char *ws_plural(size_t count)
{
	return count == 1 ? "" : "s";
}

double ws_percent(double part, double whole)
{
	return whole > 0 ? 100 * CLAMP(part / whole, 0, 1) : 0;
}

char *ws_name_stem(const char *name)
{
	if (!name)
		return g_strdup("");
	size_t length = strlen(name);
	while (length > 0 && strchr("0123456789-_/:#. ", name[length - 1]))
		length--;
	return length ? g_strndup(name, length) : g_strdup(name);
}

const char *ws_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash && slash[1] ? slash + 1 : path;
}

static int character_width(const char *character)
{
	gunichar code = g_utf8_get_char(character);
	if (g_unichar_iszerowidth(code))
		return 0;
	return g_unichar_iswide(code) ? 2 : 1;
}

static int text_width(const char *text)
{
	int width = 0;
	for (; *text; text = g_utf8_next_char(text))
		width += character_width(text);
	return width;
}

char *ws_shorten(const char *text, int columns)
{
	g_autofree char *printable = ws_format_printable(text);
	if (text_width(printable) <= columns)
		return g_steal_pointer(&printable);

	char *end = printable;
	for (int room = columns - text_width(ELLIPSIS); *end && character_width(end) <= room;
	     end = g_utf8_next_char(end))
		room -= character_width(end);
	*end = '\0';
	return g_strconcat(printable, ELLIPSIS, NULL);
}

void ws_append_padded(GString *out, const char *text, int columns)
{
	g_autofree char *shown = ws_shorten(text, columns);
	g_string_append_printf(out, "%s%*s", shown, columns - text_width(shown), "");
}

void ws_append_wrapped(GString *out, const char *indent, const char *text, int columns)
{
	g_autofree char *printable = ws_format_printable(text);
	g_auto(GStrv) words = g_strsplit(printable, " ", -1);
	g_string_append(out, indent);
	int width = text_width(indent);
	for (guint i = 0; words[i]; i++) {
		if (i > 0 && width + 1 + text_width(words[i]) > columns) {
			g_string_append_printf(out, "\n%s  ", indent);
			width = text_width(indent) + 2;
		} else if (i > 0) {
			g_string_append_c(out, ' ');
			width++;
		}
		g_string_append(out, words[i]);
		width += text_width(words[i]);
	}
	g_string_append_c(out, '\n');
}

void ws_numbers_add(GHashTable *numbers, int number)
{
	g_hash_table_add(numbers, GINT_TO_POINTER(number));
}

void ws_numbers_add_ranges(GHashTable *numbers, const char *ranges)
{
	g_autoptr(GArray) listed = ranges ? ws_parse_ranges(ranges) : NULL;
	for (guint i = 0; listed && i < listed->len; i++)
		ws_numbers_add(numbers, g_array_index(listed, int, i));
}

static int compare_ints(const void *left, const void *right)
{
	const int *a = left;
	const int *b = right;
	return (*a > *b) - (*a < *b);
}

GArray *ws_numbers_sorted(GHashTable *numbers)
{
	GArray *sorted = g_array_new(FALSE, FALSE, sizeof(int));
	GHashTableIter iterator;
	void *key;
	g_hash_table_iter_init(&iterator, numbers);
	while (g_hash_table_iter_next(&iterator, &key, NULL)) {
		int number = GPOINTER_TO_INT(key);
		g_array_append_val(sorted, number);
	}
	g_array_sort(sorted, compare_ints);
	return sorted;
}

char *ws_numbers_ranges(GHashTable *numbers)
{
	g_autoptr(GArray) sorted = ws_numbers_sorted(numbers);
	return ws_format_ranges((const int *)sorted->data, sorted->len);
}

char *ws_numbers_named(GHashTable *numbers, const char *noun)
{
	g_autofree char *ranges = ws_numbers_ranges(numbers);
	const char *plural = ws_plural(g_hash_table_size(numbers));
	char *cut = strlen(ranges) > LIST_COLUMNS ? memrchr(ranges, ',', LIST_COLUMNS) : NULL;
	if (!cut)
		return g_strdup_printf("%s%s %s", noun, plural, ranges);
	*cut = '\0';
	g_autoptr(GHashTable) rest = g_hash_table_new(NULL, NULL);
	ws_numbers_add_ranges(rest, cut + 1);
	return g_strdup_printf("%s%s %s and %u more", noun, plural, ranges, g_hash_table_size(rest));
}
