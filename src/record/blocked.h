// record/blocked.h: what a thread that isn't runnable is waiting for.
#pragma once
#include <sys/types.h>

#include "record/ledger.h"

/** Ask /proc about a thread whose state there is @state, and not 'R'. */
enum ws_thread_state ws_blocked_reason(pid_t pid, pid_t tid, char state);

/** The reason that the name of the kernel function in which a thread sleeps gives away. */
enum ws_thread_state ws_blocked_reason_of_channel(const char *channel);
