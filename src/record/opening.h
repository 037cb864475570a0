// record/opening.h: what a run says of itself from its first moment.
#pragma once
#include "record/recorder.h"
#include "record/tasks.h"

/**
 * Add what is known of the host, and what names the run, as @join's job has it. If that job @speaks_for_run,
 * add its environment and other circumstances too.
 */
void ws_opening_record(const struct ws_recording *recording, const struct ws_join *join, bool speaks_for_run,
                       struct ws_tasks *tasks);

/** The folder that stands in for / when the node is read; NULL but in tests. */
const char *ws_opening_root(void);
