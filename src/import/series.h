// import/series.h: an imported job's series. Points may come in any order, and a repeated one counts once.
#pragma once
#include "import/job.h"

/** The number of the series of @metric on @resource, which is declared if it is new. */
guint ws_import_series(ws_import_job *job, ws_id resource, const struct ws_metric *metric);

void ws_import_point(ws_import_job *job, guint series, int64_t time, double value);

/** Write the points. A job without a span of its own gets theirs. */
void ws_import_series_finish(ws_import_job *job);
void ws_import_series_free(struct ws_import_series *all);
