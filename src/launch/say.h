// launch/say.h: telling the user something beside the job's own output.
#pragma once
#include <glib.h>

/** Print one line to standard error, marked as whyslow's. */
void ws_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
