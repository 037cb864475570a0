// record/node/processes.h: finding the other processes that use the most CPU, memory and disk.
#pragma once
#include "record/node/node.h"
#include "record/node/source.h"

extern const struct ws_source_type ws_processes_source;

/** Tell the source which processes are the job's. Comes before the first reading. */
void ws_processes_prepare(ws_source *processes_source, const struct ws_node_options *options);

/**
 * Give the next reading what decides whether it looks at every process: the seconds that tasks have run on
 * the node (NAN if unknown), and whether the job is losing time.
 */
void ws_processes_advise(ws_source *processes_source, double busy_seconds, bool symptom);
