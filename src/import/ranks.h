// import/ranks.h: an imported job's hosts and ranks. What importers use of them is in import/job.h.
#pragma once
#include "import/job.h"

struct ws_import_ranks *ws_import_ranks_new(void);
void ws_import_ranks_free(struct ws_import_ranks *ranks);

/** Put the ranks that no file places on @host: for a job that is known to have had only that one. */
void ws_import_place_other_ranks(ws_import_job *job, const char *host);

/** The names of the hosts that ranks are known to have run on, as a new array of the job's strings. */
GPtrArray *ws_import_host_names(const ws_import_job *job);

/** Write the ranks that had no data, and the world's size. */
void ws_import_ranks_finish(ws_import_job *job);
