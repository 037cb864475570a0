// import/formats/ldms_hosts.h: which of a job's hosts a sampler's rows are about.
#pragma once
#include "import/job.h"

/**
 * Match @producers, which are names of hosts or components' numbers, with @job's hosts. Returns a new table
 * from each producer that belongs to the job to its host's name; the keys are those of @producers.
 * @by_job_id says that their rows have the job's id, so that they belong to it even if no host matches.
 */
GHashTable *ws_ldms_match_hosts(const ws_import_job *job, const GPtrArray *producers, bool by_job_id);
