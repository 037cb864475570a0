// launch/insertion.h: seeing to it that the ranks which the run's own command launches are recorded too.
#pragma once
#include "launch/launcher.h"
#include "record/settings.h"

/** The options with which a rank's wrapper records as @settings say, into the run @key. */
char **ws_insertion_options(const struct ws_settings *settings, const char *key);

/** What becomes of @command, which is looked for on PATH. */
ws_insertion ws_insertion_plan(char *const *command, char *const *options);

/** Tell the user, and the recorder at @socket, what came of an insertion. */
void ws_insertion_announce(const ws_insertion *insertion, int socket, bool quiet);

/**
 * Change @environment so that the probe hands over any launcher that the job calls, for the wrapper to be put
 * in with @options; or, if that is NULL, so that it doesn't.
 */
char **ws_insertion_environment(char **environment, char *const *options);

/** Become the launcher @path that the probe handed over, with the wrapper put in. Returns only on failure. */
void ws_insertion_execute(const char *path, char **command, GError **error);
