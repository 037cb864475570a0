// model/error.h: the error domain of everything but the probe.
#pragma once
#include <glib.h>

#define WS_ERROR g_quark_from_static_string("whyslow")

enum ws_error_code {
	WS_ERROR_FAILED,
	WS_ERROR_USAGE, // The caller asked for something that makes no sense: exit status 2.
	WS_ERROR_NOT_FOUND,
	WS_ERROR_FORMAT,
};

/** Set @error and return false, so that an error path is one statement. */
gboolean ws_fail(GError **error, enum ws_error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/** As ws_fail(), with ": " and the text of the current errno after the message. */
gboolean ws_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
