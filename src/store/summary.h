// store/summary.h: what is known of some nodes without reading their bundles. Summaries merge into summaries.
#pragma once
#include "model/parts.h"

/** Enough to find a bundle, and to know it again after it has been removed. */
struct ws_part_bundle {
	char *name;
	uint64_t writer; // This and the number are of its first block; 0 if it has none.
	uint64_t number;
	int64_t size;
};

struct ws_stored_part {
	struct ws_part part;
	char *stamp;       // A hash of what it was made from. It names the part's files.
	int own_numbering; // What its processes call for; its roster has the one that was used.
	char *damage;      // NULL if there is none.
	GArray *bundles;   // struct ws_part_bundle
};

/** With an empty roster and no bundles. */
struct ws_stored_part *ws_stored_part_new(const char *stamp);
void ws_stored_part_free(void *data);

typedef struct ws_summary {
	char *stamp;           // A hash of what it was made from.
	ws_batch *description; // The metrics, and the resources and attributes that aren't local.
	int64_t start;
	int64_t end;
	GPtrArray *parts; // struct ws_stored_part
	GVariant *digest; // NULL if it was made without a reducer.
} ws_summary;

/** With no parts or digest, and the description and span of @run unless that is NULL. */
ws_summary *ws_summary_new(const char *stamp, const ws_run *run);
void ws_summary_free(ws_summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_summary, ws_summary_free)

/** Add @summary's description and span to @run. */
void ws_summary_describe(const ws_summary *summary, ws_run *run);

/** Fails if the file is absent, damaged, or of a newer format. */
ws_summary *ws_summary_read(const char *path, GError **error);

/** The content of its file. */
GByteArray *ws_summary_encode(const ws_summary *summary, GError **error);
