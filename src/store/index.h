// store/index.h: the database that saves reading every bundle. It holds nothing that the folders don't.
//
// Errors: WS_ERROR_FORMAT if the index is of a newer version; anything else if it can't be used just now.
#pragma once
#include "store/entry.h"
#include "store/lock.h"

/** What to read with each run besides its own fields. The zero value is nothing more. */
struct ws_index_wants {
	const char *const *attributes; // Keys, ended by NULL.
	bool tags;
};

/** One kind of database. */
struct ws_index {
	/**
	 * Every ws_entry; none if there is no index yet. With a NULL @lock nothing is written, and it fails
	 * if a writer was at work or the index needs repair or migration. With one, it sees to those.
	 */
	GPtrArray *(*read)(const char *store, ws_lock *lock, const struct ws_index_wants *wants,
	                   GError **error);

	/** In one transaction, put in @entries (ws_entry *) and take out the folders in @gone (char *). */
	gboolean (*write)(const char *store, ws_lock *lock, const GPtrArray *entries, const GPtrArray *gone,
	                  GError **error);
};

extern const struct ws_index ws_sqlite_index;
