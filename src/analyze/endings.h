// analyze/endings.h: how a job ended, in words.
#pragma once
#include "model/job.h"

/** Append a line for the job and for each way in which its ranks failed; nothing if all ended well. */
void ws_append_endings(GString *out, const ws_job *job, bool colour);
