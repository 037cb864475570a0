// launch/witness.h: telling a signal that was meant for the wrapper alone from one that the job got too.
//
// A terminal, a scheduler or kill(-group) signals every process, and the job must not get that signal twice:
// a second SIGTERM makes mpirun skip its clean-up. The kernel doesn't say how a signal was addressed, so an
// idle process stands beside the wrapper, and is asked whether it got the signal too.
#pragma once
#include <stdbool.h>
#include <sys/types.h>

struct ws_witness {
	pid_t pid; // Negative if it could not be started.
	int socket;
};

/** Start it. The caller blocks every signal that it will ask about. */
struct ws_witness ws_witness_start(void);

/** Whether it got signal @number, or gets it within a few milliseconds. */
bool ws_witness_got(const struct ws_witness *witness, int number);

void ws_witness_stop(struct ws_witness *witness);
