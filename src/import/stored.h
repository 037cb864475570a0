// import/stored.h: the files that a stored run was made of, by the list that is kept with it.
#pragma once
#include "import/group.h"

/** The group of the run @entry in @store. Its files are added to @files, which owns them. */
ws_group *ws_stored_group(const char *store, const ws_entry *entry, GPtrArray *files, GError **error);

/** Whether the run @entry was imported, and may be of the same job as one of the @new_files. Quick. */
bool ws_stored_is_related(const char *store, const ws_entry *entry, const GPtrArray *new_files);

/** The list to keep with @group's run, as new text. */
char *ws_stored_list(const ws_group *group);
