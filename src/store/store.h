// store/store.h: a folder of runs: immutable bundles, and an index that can be rebuilt from them.
#pragma once
#include "model/run.h"

typedef struct ws_store ws_store;

/** The absolute path of the store: @option if not NULL, else WHYSLOW_STORE, else the user's data folder. */
char *ws_store_locate(const char *option);

/** Whether @location is a PostgreSQL address, which ws_store_locate() leaves as it is. */
bool ws_store_is_database(const char *location);

/** Make the store's folders if need be, and check that bundles can be written. Doesn't touch the index. */
gboolean ws_store_prepare(const char *path, GError **error);

/** Open the store and bring its index up to date. One that can't be written to still answers. */
ws_store *ws_store_open(const char *path, GError **error);
void ws_store_close(ws_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_store, ws_store_close)

/** Load the run that a user named: a number, a name, "job:ID", a bundle's path, or "last" (also NULL). */
ws_run *ws_store_load(ws_store *store, const char *reference, GError **error);

/** Load the run that a journal with @key delivered. */
ws_run *ws_store_load_key(ws_store *store, const char *key, GError **error);
