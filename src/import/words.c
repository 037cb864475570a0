#include "import/words.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "model/model.h"

#define SAFE_DIGITS 18     // So many always fit 63 bits.
#define EXACT_LIMIT 0x1p53 // A double holds every integer up to this.
#define LONGEST_HOST_NUMBER 9

static inline bool is_blank(char character)
{
	return character == ' ' || character == '\t';
}

static inline bool is_digit(char character)
{
	return character >= '0' && character <= '9';
}

char *ws_next_word(char **rest)
{
	char *word = *rest;
	while (is_blank(*word))
		word++;
	char *end = word;
	while ((unsigned char)*end > ' ' || (*end && !is_blank(*end)))
		end++;
	*rest = *end ? end + 1 : end;
	*end = '\0';
	return end > word ? word : NULL;
}

size_t ws_next_words(char **rest, char **words, size_t most)
{
	size_t count = 0;
	while (count < most && (words[count] = ws_next_word(rest)))
		count++;
	return count;
}

char *ws_after_prefix(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);
	return strncmp(text, prefix, length) == 0 ? (char *)text + length : NULL;
}

/** Returns where it stopped. */
static inline const char *take_digits(const char *text, int64_t *value)
{
	const char *next = text;
	int64_t number = 0;
	for (; is_digit(*next) && next - text < SAFE_DIGITS; next++)
		number = number * 10 + (*next - '0');
	*value = number;
	return next;
}

/** The common case, which is much quicker than strtod(). */
static inline bool parse_plain_integer(const char *text, int64_t *value)
{
	const char *digits = text + (*text == '-');
	const char *end = take_digits(digits, value);
	if (digits > text)
		*value = -*value;
	return end > digits && !*end;
}

bool ws_parse_number(const char *text, double *value)
{
	if (!text)
		return false;
	int64_t integer;
	if (parse_plain_integer(text, &integer)) {
		*value = (double)integer;
		return true;
	}
	char *end;
	*value = g_ascii_strtod(text, &end);
	return end > text && !*end && isfinite(*value) && !strpbrk(text, "xX");
}

bool ws_parse_integer(const char *text, int64_t *value)
{
	if (!text)
		return false;
	if (parse_plain_integer(text, value) ||
	    g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, value, NULL))
		return true;
	double number;
	if (!ws_parse_number(text, &number) || fabs(number) > EXACT_LIMIT || number != floor(number))
		return false;
	*value = (int64_t)number;
	return true;
}

bool ws_parse_seconds(const char *text, int64_t *nanoseconds)
{
	if (!text)
		return false;
	int64_t whole;
	const char *next = take_digits(text, &whole);
	if (next > text && whole < WS_MOST_SECONDS) {
		static const int64_t units[] = { 1000000000, 100000000, 10000000, 1000000, 100000,
			                         10000,      1000,      100,      10,      1 };
		const char *decimals = next + (*next == '.');
		int64_t fraction;
		next = take_digits(decimals, &fraction);
		if (!*next && (size_t)(next - decimals) < G_N_ELEMENTS(units)) {
			*nanoseconds = whole * WS_NS_PER_S + fraction * units[next - decimals];
			return true;
		}
	}
	double seconds;
	if (!ws_parse_number(text, &seconds) || fabs(seconds) > (double)WS_MOST_SECONDS)
		return false;
	*nanoseconds = llround(seconds * (double)WS_NS_PER_S);
	return true;
}

int64_t ws_host_number(const char *name)
{
	const char *end = name + strcspn(name, ".");
	while (end > name && !is_digit(end[-1]))
		end--;
	const char *start = end;
	while (start > name && is_digit(start[-1]))
		start--;
	if (start == end || end - start > LONGEST_HOST_NUMBER)
		return -1;
	int64_t number;
	take_digits(start, &number);
	return number;
}
