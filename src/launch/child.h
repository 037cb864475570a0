// launch/child.h: the job's first process, as the wrapper's child.
#pragma once
#include <glib.h>
#include <signal.h>

#include "launch/witness.h"
#include "record/protocol.h"

struct ws_child {
	pid_t pid;
	int socket;           // Releases it, and brings back why its program could not be started.
	bool was_interrupted; // By Ctrl-C.
};

/** Block the signals that are to be forwarded. They stay blocked; the job starts with the mask from before.
 */
void ws_child_hold_signals(void);

/** Fork the job, which waits to be released. */
gboolean ws_child_fork(struct ws_child *child, char *const *command, char **environment, GError **error);

/**
 * Let it start its program, and if @without_perf, tell its probes so. Returns 0, or the errno with which that
 * failed.
 */
int ws_child_release(struct ws_child *child, bool without_perf);

/** Forward signals to it until it ends, and say how it did. */
struct ws_job_end ws_child_wait(struct ws_child *child, const struct ws_witness *witness);
