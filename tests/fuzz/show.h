// What the fuzz targets do with a run.
#pragma once
#include "model/run.h"

/** Make the summary and every view of @run: whatever is read without an error, they must be able to show. */
void show_run(const ws_run *run);
