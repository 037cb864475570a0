// import/grouping.h: sharing out the pieces of files among jobs.
#pragma once
#include "import/group.h"

struct ws_grouping {
	const GPtrArray *files; // ws_source_file: the new ones.
	GPtrArray *groups;      // ws_group: at first, the stored runs that they may belong to.
	GPtrArray *notes;       // Sentences are added on what could not be placed.
	const struct ws_progress *progress;
};

/** Add each piece to its job's group, which is made if need be. */
void ws_group_files(const struct ws_grouping *grouping);

/** Add the pieces to the only group. Fails if a file is plainly of another job. */
gboolean ws_group_files_into(const struct ws_grouping *grouping, GError **error);
