// probe/core/waits.h: telling the recorder why a thread is blocked.
#pragma once
#include <stdbool.h>

#include "spool/format.h"

/** Say that the calling thread begins or ends a wait of @kind. */
void ws_waits_mark(enum ws_spool_wait kind, bool waiting);
