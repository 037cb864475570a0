#include "analyze/screen.h"

#include "analyze/words.h"

static const char *const escapes[] = {
	[WS_TONE_HEADING] = "\033[1m",
	[WS_TONE_GOOD] = "\033[32m",
	[WS_TONE_WARNING] = "\033[1;33m",
	[WS_TONE_BAD] = "\033[1;31m",
};

void ws_screen_heading(GString *out, enum ws_tone tone, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	if (tone != WS_TONE_PLAIN)
		g_string_append(out, escapes[tone]);
	ws_append_wrapped(out, "", text, WS_SCREEN_COLUMNS);
	if (tone != WS_TONE_PLAIN)
		g_string_insert(out, (gssize)out->len - 1, "\033[0m");
}

void ws_screen_detail(GString *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	ws_append_wrapped(out, "  ", text, WS_SCREEN_COLUMNS);
}
