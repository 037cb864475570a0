// import/formats/tau/timers.h: the timers of one of TAU's files, as a profile or as plain results.
#pragma once
#include "import/formats/tau/file.h"
#include "import/stated.h"

#define WS_TAU_TOOL "TAU"
#define WS_TAU_SECONDS_PER_UNIT 1e-6

/** How much of the call paths a profile has. */
enum ws_tau_paths {
	WS_TAU_NO_PATHS,
	WS_TAU_WHOLE_PATHS,
	WS_TAU_CUT_PATHS,
};

/** Write @file, whose metric is a time, as the profile of @thread. Each second is in one frame. */
enum ws_tau_paths ws_tau_write_profile(ws_import_job *job, ws_id thread, const ws_tau_file *file);

/** Write @timer's figures as results that no view of code counts. Those of a time become seconds. */
void ws_tau_write_results(ws_import_job *job, ws_id thread, const ws_tau_file *file,
                          const struct ws_tau_timer *timer, bool is_time);
