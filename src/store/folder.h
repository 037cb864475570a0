// store/folder.h: one run's folder: its bundles, its number, and the changes made to its tags.
#pragma once
#include "model/run.h"

typedef struct ws_folder {
	char *path;
	GPtrArray *bundles; // Their paths, sorted. Empty until the first is delivered.
	char *tag_changes;  // The text of the tags file, or NULL.
	char *contents;     // Text that changes whenever a bundle or a tag does.
	int64_t modified;   // Of the oldest bundle, in UTC.
} ws_folder;

/** See what is in the folder at @path, without opening a bundle. One that isn't there is empty. */
ws_folder *ws_folder_list(const char *path, GError **error);
void ws_folder_free(ws_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_folder, ws_folder_free)

/** The run in @folder, with its current tags and without a number. */
ws_run *ws_folder_load(const ws_folder *folder, GError **error);

/** The number of the run at @path; 0 if it has none yet. */
int64_t ws_folder_number(const char *path);

/** These need the store's lock. A change is "KEY=VALUE", or "KEY" to remove that tag. */
gboolean ws_folder_set_number(const char *path, int64_t number, GError **error);
gboolean ws_folder_change_tags(const char *path, const char *const *changes, GError **error);
