// launch/launchers/ancestor.h: the launcher's process that the caller was started by.
#pragma once
#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

#include "launch/launchers/plan.h"

typedef struct ws_ancestor {
	const struct ws_launcher *launcher; // NULL if none was found.
	pid_t pid;
	char **command; // Never NULL.
} ws_ancestor;

/** The nearest ancestor that starts ranks. */
ws_ancestor ws_ancestor_find(void);

/** The word after @option in its command, or NULL. */
const char *ws_ancestor_option(const ws_ancestor *ancestor, const char *option);

void ws_ancestor_clear(ws_ancestor *ancestor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ws_ancestor, ws_ancestor_clear)

/** A text that no other process of this node has had since it was booted. */
char *ws_process_identity(pid_t pid);

/** When the process started, in milliseconds since 1970; now, if it has gone. */
int64_t ws_process_start_ms(pid_t pid);
