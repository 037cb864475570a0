// launch/election.h: finding a run's recorder on this node, or becoming the one who starts it.
//
// A recorder listens at an abstract socket address made of the user, the store and the run's key. Only one
// can bind it, and it goes with its holder, so there is no lock to take and nothing to clean up.
#pragma once
#include <glib.h>

struct ws_election {
	int socket;   // Connected.
	int listener; // -1 unless the caller was elected: it then has to start a recorder that listens here.
};

gboolean ws_election_hold(const char *store, const char *key, struct ws_election *election, GError **error);

/** A socket that is connected to the run's recorder, or -1 if there is none. */
int ws_election_find(const char *store, const char *key);
