// analyze/io/io_facts.h: what the summary says of a job's I/O, added up from its nodes.
#pragma once
#include "analyze/digest/digest.h"
#include "analyze/io/io_gaps.h"

/** Stands for all files there, of which starting MPI alone reads hundreds. */
#define WS_KERNEL_FILES "/proc and /sys"

struct ws_costly_file {
	char *path;
	double seconds;
	double read_bytes;
	double write_bytes;
	bool is_lower_bound; // A node that listed only its costlier files may have used it too.
	guint cut_nodes;     // How many such nodes did list it.
};

typedef struct ws_io_facts {
	// Of the working threads whose I/O was traced.
	guint threads;
	double thread_seconds;
	double seconds;

	// Of all threads of the ranks and their children.
	double read_bytes;
	double write_bytes;
	GPtrArray *files; // struct ws_costly_file, the costliest first

	struct ws_io_gaps gaps; // Launchers included.
} ws_io_facts;

extern const struct ws_record_kind ws_io_record;

ws_io_facts *ws_io_facts_of(const ws_digest *digest);
void ws_io_facts_free(ws_io_facts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_io_facts, ws_io_facts_free)
