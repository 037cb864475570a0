// analyze/facts.h: what the summary says of a job's threads and processes, added up from its nodes.
#pragma once
#include "analyze/digest/digest.h"

#define WS_BINDINGS_KEPT 4

struct ws_binding {
	int rank;
	char *cpus; // As ranges; NULL if unknown.
};

typedef struct ws_facts {
	struct ws_time working; // These three have no span.
	struct ws_time helpers;
	struct ws_time launchers;
	guint processes;
	guint launcher_processes;

	int64_t peak_bytes; // Of the largest process of any rank; -1 if unknown.
	int peak_rank;

	GArray *bindings; // struct ws_binding, of the lowest WS_BINDINGS_KEPT ranks
	bool bound_alike; // Every rank has the same CPUs.

	guint unprobed;      // Processes of ranks that had no probe,
	char *unprobed_name; // and one of them. Its name may be NULL.
	char *unprobed_reason;
} ws_facts;

extern const struct ws_record_kind ws_facts_record;

ws_facts *ws_facts_of(const ws_digest *digest);
void ws_facts_free(ws_facts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_facts, ws_facts_free)
