// store/entry.h: what the index holds about a run.
#pragma once
#include "model/run.h"

typedef struct ws_entry {
	char *folder;   // Its name under runs/.
	char *contents; // Of the folder, when the rest was read from it: see ws_folder.
	int64_t number; // 0 until a writer has given it one.
	int64_t moment; // What "newest" goes by: its import, else its start, else its first bundle's arrival.
	int64_t start;  // Both 0 if unknown.
	int64_t end;
	int64_t ranks; // 0 if unknown.
	int64_t nodes; // 0 if unknown.
	bool complete;
	char *missing_ranks;    // As ranges; NULL if unknown.
	GHashTable *attributes; // Text to text. From an index, only those that were asked for.
	GHashTable *tags;

	// Not kept in the index.
	bool is_indexed;
	char *problem; // Why the run can't be read; then little else is known.
} ws_entry;

ws_entry *ws_entry_new(const char *folder);
void ws_entry_free(ws_entry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_entry, ws_entry_free)

/** Fill in what @run tells. */
void ws_entry_describe(ws_entry *entry, const ws_run *run);
