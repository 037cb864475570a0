// model/format.h: values as people read them. Each function returns a new string.
#pragma once
#include <glib.h>
#include <stdint.h>

/** "850 ms", "12.3 s", "1 h 02 min". */
char *ws_format_seconds(double seconds);

/** "512 B", "1.5 GiB". */
char *ws_format_bytes(double bytes);

/** A bar of @width columns, filled to @share of 1 and padded with spaces. */
char *ws_format_bar(double share, int width);

/** @text as valid UTF-8 that can't move the cursor or recolour a terminal. */
char *ws_format_printable(const char *text);

/** Ascending @numbers as ranges: "0-3,8". */
char *ws_format_ranges(const int *numbers, size_t count);

/** The ints that such ranges list, or NULL if @text isn't of that form or lists over ten million. */
GArray *ws_parse_ranges(const char *text);
