// analyze/endings.h: how a job ended, in words.
#pragma once
#include "analyze/digest/digest.h"

extern const struct ws_record_kind ws_endings_record;

/** Append a line for the job and for each way in which its ranks failed; nothing if all ended well. */
void ws_append_endings(GString *out, const ws_run *run, const ws_digest *digest, bool colour);
