// record/circumstances.h: what a run was and where it ran, as attributes.
#pragma once
#include <sys/types.h>

#include "model/batch.h"

struct ws_circumstances {
	const char *root; // The folder that holds proc/ and sys/; NULL for "/".
	pid_t pid;        // The job's first process, for its folder, user, affinity and limits.
	char *const *command;
	char *const *environment; // As the user gave it, without whyslow's additions.
};

/** Add the run's attributes: command, folder, host, CPU, kernel, scheduler job, affinity, limits,
 * environment. */
void ws_circumstances_record(const struct ws_circumstances *circumstances, ws_batch *batch);

/** What every node adds: its CPU and kernel on @host, and the scheduler's job on the run. */
void ws_circumstances_record_node(const struct ws_circumstances *circumstances, ws_id host, ws_batch *batch);
