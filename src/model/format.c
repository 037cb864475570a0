#include "model/format.h"

#include <math.h>
#include <string.h>

#define MOST_LISTED 10000000

/** Three significant digits, for a @value under 1000. */
static char *format_short(double value, const char *unit)
{
	int decimals = 0;
	if (fabs(value) < 9.995)
		decimals = 2;
	else if (fabs(value) < 99.95)
		decimals = 1;
	return g_strdup_printf("%.*f %s", decimals, value, unit);
}

char *ws_format_seconds(double seconds)
{
	if (!isfinite(seconds))
		return g_strdup("-");
	if (seconds == 0)
		return g_strdup("0 s");

	// Each limit is where rounding would otherwise give "1000 ms" or "60 min".
	double size = fabs(seconds);
	if (size < 999.5e-9)
		return g_strdup_printf("%.0f ns", seconds * 1e9);
	if (size < 999.5e-6)
		return format_short(seconds * 1e6, "us");
	if (size < 999.5e-3)
		return format_short(seconds * 1e3, "ms");
	if (size < 599.5)
		return format_short(seconds, "s");

	const char *sign = seconds < 0 ? "-" : "";
	if (size < 3599.5) {
		double whole = round(size);
		return g_strdup_printf("%s%.0f min %02.0f s", sign, floor(whole / 60), fmod(whole, 60));
	}
	double minutes = round(size / 60);
	return g_strdup_printf("%s%.0f h %02.0f min", sign, floor(minutes / 60), fmod(minutes, 60));
}

char *ws_format_bytes(double bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	if (!isfinite(bytes))
		return g_strdup("-");
	size_t unit = 0;
	while (fabs(bytes) >= 1023.5 && unit + 1 < G_N_ELEMENTS(units)) {
		bytes /= 1024;
		unit++;
	}
	int decimals = unit > 0 && fabs(bytes) < 99.95 ? 1 : 0;
	return g_strdup_printf("%.*f %s", decimals, bytes, units[unit]);
}

char *ws_format_bar(double share, int width)
{
	static const char *const eighths[] = { " ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	gboolean has_blocks = g_get_charset(NULL);
	long filled = share > 0 ? lround(MIN(share, 1) * width * 8) : 0;

	GString *bar = g_string_new(NULL);
	for (int column = 0; column < width; column++) {
		long here = CLAMP(filled - 8L * column, 0, 8);
		if (has_blocks)
			g_string_append(bar, eighths[here]);
		else
			g_string_append_c(bar, here >= 4 ? '#' : ' ');
	}
	return g_string_free(bar, FALSE);
}

/** Besides controls, what reorders or breaks a line: direction overrides and line separators. */
static gboolean is_harmful(gunichar character)
{
	GUnicodeType type = g_unichar_type(character);
	return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT || type == G_UNICODE_LINE_SEPARATOR ||
	       type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *ws_format_printable(const char *text)
{
	GString *printable = g_string_new(NULL);
	while (*text) {
		gunichar character = g_utf8_get_char_validated(text, -1);
		if (g_unichar_validate(character) && !is_harmful(character)) {
			g_string_append_unichar(printable, character);
			text = g_utf8_next_char(text);
			continue;
		}
		if (*text == '\n')
			g_string_append(printable, "\\n");
		else if (*text == '\t')
			g_string_append(printable, "\\t");
		else
			g_string_append_printf(printable, "\\x%02x", (unsigned char)*text);
		text++;
	}
	return g_string_free(printable, FALSE);
}

char *ws_format_ranges(const int *numbers, size_t count)
{
	GString *text = g_string_new(NULL);
	size_t first = 0;
	while (first < count) {
		size_t last = first;
		while (last + 1 < count && (int64_t)numbers[last + 1] - numbers[last] <= 1)
			last++;
		g_string_append_printf(text, "%s%d", first ? "," : "", numbers[first]);
		if (numbers[last] != numbers[first])
			g_string_append_printf(text, "-%d", numbers[last]);
		first = last + 1;
	}
	return g_string_free(text, FALSE);
}

static gboolean take_number(const char **text, int64_t *number)
{
	if (!g_ascii_isdigit(**text))
		return FALSE;
	char *end;
	*number = g_ascii_strtoll(*text, &end, 10);
	*text = end;
	return *number <= G_MAXINT;
}

GArray *ws_parse_ranges(const char *text)
{
	g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(int));
	while (*text) {
		if (numbers->len > 0 && *text++ != ',')
			return NULL;
		int64_t first;
		if (!take_number(&text, &first))
			return NULL;
		int64_t last = first;
		if (*text == '-') {
			text++;
			if (!take_number(&text, &last))
				return NULL;
		}
		if (last < first || numbers->len + (last - first) >= MOST_LISTED)
			return NULL;
		for (int64_t next = first; next <= last; next++) {
			int number = (int)next;
			g_array_append_val(numbers, number);
		}
	}
	return g_steal_pointer(&numbers);
}
