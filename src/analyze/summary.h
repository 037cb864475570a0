// analyze/summary.h: the one screen that follows a run.
#pragma once
#include "model/run.h"

/** Where the time went, the diagnosis and what is missing, as a new string. Colours it if @colour. */
char *ws_summary_text(const ws_run *run, bool colour, GError **error);

/** The summary's header and the whole diagnosis. @threshold is a share of the wall time; @baseline may be
 * NULL. */
char *ws_summary_diagnosis_text(const ws_run *run, const ws_run *baseline, double threshold, bool colour,
                                GError **error);
