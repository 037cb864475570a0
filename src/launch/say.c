#include "launch/say.h"

#include <stdio.h>

#include "model/format.h"

void ws_say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *line = ws_format_printable(message);
	fprintf(stderr, "whyslow: %s\n", line);
}
