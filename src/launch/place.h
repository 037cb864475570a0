// launch/place.h: a wrapper's place: which run its job belongs to, and as what.
#pragma once
#include "launch/launcher.h"
#include "record/protocol.h"
#include "record/settings.h"

typedef struct ws_place {
	char *key;
	bool is_shared;      // Wrappers that this one doesn't start may have that key too.
	struct ws_join join; // All but its job.

	// For the run's own command: the options for its ranks' wrappers, and what putting those in makes of
	// it.
	char **rank_options;
	ws_insertion insertion;
} ws_place;

/** The key is @settings' own, else WHYSLOW_RUN_ID, else the launcher's, else a new one. */
ws_place ws_place_find(const struct ws_settings *settings);

void ws_place_clear(ws_place *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ws_place, ws_place_clear)
