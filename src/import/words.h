// import/words.h: the words of a line, and the numbers in them. A number is the whole of its text.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** Cut the next run of non-blanks out of *@rest, and move that on. NULL if there is none. */
char *ws_next_word(char **rest);

/** Cut up to @most words out of *@rest. Returns how many. */
size_t ws_next_words(char **rest, char **words, size_t most);

/** What follows @prefix in @text, or NULL if it doesn't begin so. */
char *ws_after_prefix(const char *text, const char *prefix);

/** Finite and decimal, perhaps with an exponent. These three refuse NULL. */
bool ws_parse_number(const char *text, double *value);

/** Also "12.0" and "1.2e1". */
bool ws_parse_integer(const char *text, int64_t *value);

/** Seconds, to the nanosecond. At most WS_MOST_SECONDS either way, so that two can be added. */
bool ws_parse_seconds(const char *text, int64_t *nanoseconds);
#define WS_MOST_SECONDS INT64_C(3000000000)

/** The last run of digits in the first label of a host's name, or -1: 20 for "n020.site". */
int64_t ws_host_number(const char *name);
