#include "model/error.h"

#include <errno.h>

gboolean ws_fail(GError **error, enum ws_error_code code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_propagate_error(error, g_error_new_valist(WS_ERROR, code, format, arguments));
	va_end(arguments);
	return FALSE;
}

gboolean ws_fail_errno(GError **error, const char *format, ...)
{
	const char *reason = g_strerror(errno);
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *what = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return ws_fail(error, WS_ERROR_FAILED, "%s: %s", what, reason);
}
