// import/gather.h: from the paths that a user gave to the files in them that can be imported.
#pragma once
#include "import/source.h"
#include "import/transfer.h"

struct ws_gathering {
	const char *folder; // For the copies.
	const char *store;
	const struct ws_progress *progress;
	GPtrArray *files; // ws_source_file, surveyed, are added here,
	GPtrArray *notes; // and a sentence for each file that is skipped.
	GPtrArray *warnings;
	ws_transfers *transfers; // Takes whyslow's own files.
};

/** Go through @paths, which end with NULL: files, pipes, archives and folders, and what is in those. */
gboolean ws_gather(const struct ws_gathering *gathering, const char *const *paths, GError **error);
