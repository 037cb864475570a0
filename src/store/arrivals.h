// store/arrivals.h: a run's bundles sorted by node, and apart from them those of nodes whose detail is gone.
#pragma once
#include "store/folder.h"
#include "store/summary.h"

/** The bundles of one host's recorders. */
struct ws_node_bundles {
	int64_t begun;    // When the first of them did.
	GString *listing; // Text that changes whenever one of the files does.
	GArray *bundles;  // struct ws_part_bundle; the names are the folder's.
};

typedef struct ws_arrivals {
	GPtrArray *nodes;    // struct ws_node_bundles, the earliest first
	GPtrArray *repeated; // The names of bundles that the kept summary has counted,
	GPtrArray *too_late; // and of others from the same recorders, which can't be added to it.
} ws_arrivals;

/** Reads the first block of each bundle. @kept may be NULL. @folder must outlive the result. */
ws_arrivals *ws_arrivals_read(const ws_folder *folder, const ws_summary *kept, GError **error);
void ws_arrivals_free(ws_arrivals *arrivals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_arrivals, ws_arrivals_free)
