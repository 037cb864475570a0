// store/catalog.h: a store's runs as they are now: the index, checked against the folders.
#pragma once
#include "model/parts.h"
#include "store/index.h"

typedef struct ws_catalog {
	GPtrArray *entries; // ws_entry, the newest first.
	GError *not_saved;  // Why new runs got no number, or the index wasn't brought up to date; or NULL.
} ws_catalog;

struct ws_catalog_request {
	struct ws_index_wants wants;
	const struct ws_reducer *reducer; // May be NULL.

	// The folder of a run that has just ended, or NULL. Its job is waiting, so the index's word is taken
	// for the runs that it has, and others are left, if they are many or large, for the next command.
	const char *just_ended;
};

/**
 * Read from their bundles the runs that @index lacks or has out of date, number them, and save them in it.
 * Where that can't be written, the entries are right all the same. Creates nothing in a store without runs.
 */
ws_catalog *ws_catalog_read(const char *store, const struct ws_index *index,
                            const struct ws_catalog_request *request, GError **error);
void ws_catalog_free(ws_catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_catalog, ws_catalog_free)
