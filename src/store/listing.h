// store/listing.h: the table of a store's runs.
#pragma once
#include "model/parts.h"
#include "model/table.h"
#include "store/index.h"

/** As ws_store_list(), for the store at @store. */
ws_table *ws_list_runs(const char *store, const struct ws_index *index, const struct ws_reducer *reducer,
                       const char *const *conditions, GError **error);
