// launch/launchers/generation.h: telling apart launches that have the same name at different times.
//
// The nodes of a launch agree through symbolic links in the store, which are made whole or not at all, also
// on NFS. ".launches/NAME/N" holds the time of the name's Nth generation, and "N.claims/PLACE" the process
// that has that place in it.
#pragma once
#include <stdint.h>

#define WS_LAUNCHES_FOLDER ".launches"

// How far apart the nodes of one launch may start, the error of their clocks included.
#define WS_LAUNCH_SPREAD_MS (INT64_C(5) * 60 * 1000)

struct ws_claim {
	const char *name;    // The launch's. This and @place must be usable as file names.
	const char *place;   // What no two of one launch's processes share: a node, say.
	const char *process; // What no other process in that place has had.
	int64_t start_ms;    // When it started, since 1970.
};

/**
 * A time that is the same for all processes of one launch, and differs for others of that name; -1 if the
 * store can't be written. A process joins the latest generation, unless that is from another time or its
 * place in it is taken. Whoever begins a generation removes those of over a day ago.
 */
int64_t ws_generation_claim(const char *store, const struct ws_claim *claim);
