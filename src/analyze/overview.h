// analyze/overview.h: the figures of the summary, gathered once for its text and its table.
#pragma once
#include "analyze/diagnose/diagnosis.h"
#include "analyze/facts.h"
#include "analyze/gaps.h"
#include "analyze/imported/figures.h"
#include "analyze/io/io_facts.h"
#include "analyze/sums.h"
#include "analyze/waiting/skew.h"
#include "analyze/waiting/wait_facts.h"

struct ws_hot_function {
	struct ws_key key;
	const struct ws_resource *function;
	double seconds; // Its own; for an entry into MPI, with everything below it.
	bool is_mpi;
};

typedef struct ws_overview {
	const ws_run *run;
	double wall;
	ws_digest *digest;
	ws_facts *facts;
	ws_io_facts *io;
	ws_imported_figures *imported; // NULL for a recorded run.
	ws_wait_facts *waits;
	struct ws_skew skew;
	ws_diagnosis *diagnosis;

	// Of the ranks and their children.
	ws_sums *functions; // struct ws_hot_function, the hottest first
	double profile_seconds;
	double mpi_seconds;
	struct ws_process_gaps sampling;
	double dropped;
} ws_overview;

/** @run must outlive the overview. */
ws_overview *ws_overview_read(const ws_run *run, GError **error);
void ws_overview_free(ws_overview *overview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_overview, ws_overview_free)
