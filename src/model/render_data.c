// What CSV and JSON share. They may have ten million rows, so the usual numbers don't go through printf().
#include "model/render.h"

#include <math.h>

#include "model/model.h"

#define FLUSH_SIZE 65536
#define FRACTION_DIGITS 9

static void append_digits(GString *out, uint64_t number, int least)
{
	char digits[20];
	int count = 0;
	for (; number > 0 || count < least; number /= 10) {
		count++;
		digits[sizeof(digits) - count] = (char)('0' + number % 10);
	}
	g_string_append_len(out, digits + sizeof(digits) - count, count);
}

/** Append the sign of @number, and return its size. */
static uint64_t append_sign(GString *out, int64_t number)
{
	if (number >= 0)
		return number;
	g_string_append_c(out, '-');
	return -(uint64_t)number;
}

static void append_integer(GString *out, int64_t number)
{
	append_digits(out, append_sign(out, number), 1);
}

static void append_nanoseconds(GString *out, int64_t nanoseconds)
{
	uint64_t size = append_sign(out, nanoseconds);
	append_digits(out, size / WS_NS_PER_S, 1);
	g_string_append_c(out, '.');
	append_digits(out, size % WS_NS_PER_S, FRACTION_DIGITS);
}

/** Up to a million seconds, a double tells every nanosecond apart. */
static bool is_whole_nanoseconds(double seconds)
{
	return fabs(seconds) < 1e6 && ws_seconds(llround(seconds * WS_NS_PER_S)) == seconds;
}

/** As a figure is that another tool printed. */
static bool is_short_decimal(double number)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];
	return g_ascii_strtod(g_ascii_formatd(text, sizeof(text), "%.15g", number), NULL) == number;
}

static void append_real(GString *out, double number, enum ws_column_type type)
{
	// Enough digits to keep what it measures, and few enough to drop the noise of summing it.
	bool keeps_all = fabs(number) >= 1e6 || (type == WS_NUMBER && is_short_decimal(number));
	char text[G_ASCII_DTOSTR_BUF_SIZE];
	g_string_append(out, g_ascii_formatd(text, sizeof(text), keeps_all ? "%.15g" : "%.12g", number));
}

void ws_render_number(GString *out, const struct ws_cell *cell, enum ws_column_type type)
{
	if (type == WS_INTEGER) {
		append_integer(out, cell->integer);
	} else if (type == WS_TIME) {
		append_nanoseconds(out, cell->integer);
	} else if (ws_render_is_whole(cell->number)) {
		append_integer(out, (int64_t)cell->number);
	} else if (type == WS_SECONDS && is_whole_nanoseconds(cell->number)) {
		append_nanoseconds(out, llround(cell->number * WS_NS_PER_S));
		while (out->str[out->len - 1] == '0')
			g_string_truncate(out, out->len - 1);
	} else {
		append_real(out, cell->number, type);
	}
}

void ws_render_flush(GString *out, bool is_last, FILE *stream)
{
	if (out->len < FLUSH_SIZE && !is_last)
		return;
	fwrite(out->str, 1, out->len, stream);
	g_string_truncate(out, 0);
}
