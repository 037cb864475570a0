// probe/io/spills.h: exact totals of the operations for which the spool had no room.
#pragma once
#include "spool/io.h"

/** Never fails, and is safe in a signal handler. */
void ws_spills_add(const struct ws_io_operation *operation);
