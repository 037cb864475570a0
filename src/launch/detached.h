// launch/detached.h: the recorder's process, which belongs to the node and not to the wrapper that starts it.
#pragma once
#include "record/recorder.h"

/** Fork a recorder that serves whoever connects to @listener. The caller's copy of that is closed. */
gboolean ws_detached_start(const struct ws_recording *recording, int listener, GError **error);
