// launch/membership.h: what a launcher tells a rank's wrapper about the job that it is part of.
#pragma once
#include <glib.h>

typedef struct ws_membership {
	// The same for all ranks of one launch, and for no other launch; made of letters, digits and ".-".
	// NULL if the caller is no rank, or has none to share a run with.
	char *key;
	int rank;       // -1 if it is none.
	int world_size; // These two are 0 if unknown.
	int local_size; // The ranks on this node.
} ws_membership;

/**
 * The calling process's place, by @environment and, for a launcher that names its jobs nowhere else, by its
 * ancestors' commands. @store is the absolute path of the store. Never talks to the launcher.
 *
 * Launches whose names get reused are told apart through the store. If @store is NULL, they get no key and
 * nothing is written.
 */
ws_membership ws_membership_find(char *const *environment, const char *store);

void ws_membership_clear(ws_membership *membership);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ws_membership, ws_membership_clear)
