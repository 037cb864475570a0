// analyze/summary.h: the one screen that follows a run.
#pragma once
#include "model/run.h"

/** Where the time went, the diagnosis and what is missing, as a new string. Colours it if @colour. */
char *ws_summary_text(const ws_run *run, bool colour, GError **error);
