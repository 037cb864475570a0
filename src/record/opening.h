// record/opening.h: what a run says of itself from its first moment.
#pragma once
#include "model/batch.h"
#include "record/recorder.h"

/** Add the run's name, tags, sources and circumstances to @batch. */
void ws_opening_record(const struct ws_recording *recording, ws_batch *batch);

/** The folder that stands in for / when the node is read; NULL but in tests. */
const char *ws_opening_root(void);
