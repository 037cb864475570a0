// launch/launcher.h: putting the wrapper into a launcher's command, so that every rank starts under one.
#pragma once
#include <glib.h>
#include <stdbool.h>

enum ws_insertion_kind {
	WS_INSERTION_NO_LAUNCHER, // Another program, or a script that may call a launcher.
	// A launcher with nothing to wrap: --version, a program that isn't there, another launcher's daemons,
	// or a command that has the wrapper with these options already.
	WS_INSERTION_NO_RANKS,
	WS_INSERTION_DONE,
	WS_INSERTION_IMPOSSIBLE,
};

typedef struct ws_insertion {
	enum ws_insertion_kind kind;
	char **command;        // If done: the launcher's new arguments, its own name included.
	char *problem;         // If impossible: why, and what to type instead.
	bool may_lack_whyslow; // A rank's node may have neither whyslow nor its probe.
} ws_insertion;

/**
 * Work out the command that starts each rank of @command as "@whyslow run @options -- PROGRAM...".
 *
 * @path is the file that @command would execute. @whyslow is an absolute path. @environment is the
 * launcher's. Where the rank's program is "whyslow run" already, @options are added to that. The launcher
 * would find and run the same programs with the same arguments, also on a node that lacks @whyslow; where
 * that isn't certain, the insertion is impossible. Starts no process.
 */
ws_insertion ws_launcher_insert(const char *path, char *const *command, const char *whyslow,
                                char *const *options, char *const *environment);

void ws_insertion_clear(ws_insertion *insertion);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ws_insertion, ws_insertion_clear)
