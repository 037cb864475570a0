// analyze/screen.h: lines of prose for a terminal. Whatever they are given is made printable and wrapped.
#pragma once
#include <glib.h>

#define WS_SCREEN_COLUMNS 100

enum ws_tone {
	WS_TONE_PLAIN, // No escape codes.
	WS_TONE_HEADING,
	WS_TONE_GOOD,
	WS_TONE_WARNING,
	WS_TONE_BAD,
};

/** Append a line that starts at the margin. */
void ws_screen_heading(GString *out, enum ws_tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);

/** Append an indented line. */
void ws_screen_detail(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
