// import/making.h: a group's run, as files in a temporary folder that are ready for the store.
#pragma once
#include "import/group.h"
#include "store/imports.h"

struct ws_making {
	const char *folder;
	const ws_run *recorded; // That the group is added to, or NULL.
	const struct ws_progress *progress;
	GPtrArray *warnings; // The job's are added here.
};

ws_parcel *ws_make_run(ws_group *group, const struct ws_making *making, GError **error);
