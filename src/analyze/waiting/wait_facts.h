// analyze/waiting/wait_facts.h: what the summary says of a job's waiting, added up from its nodes.
#pragma once
#include "analyze/digest/digest.h"
#include "analyze/waiting/efficiency.h"

/** A place in the code that waits. */
struct ws_costly_wait {
	struct ws_key key;
	const char *what;     // An MPI function, or a kind of lock.
	const char *function; // The caller; NULL if unknown.
	double seconds;
};

typedef struct ws_wait_facts {
	bool is_whole; // False if some node's detail was removed by a whyslow that kept none of this.

	// Of the working threads.
	double thread_seconds;
	struct ws_wait_time waits;

	GPtrArray *behaviours; // struct ws_behaviour, by rank
	struct ws_usefulness ranks;
	struct ws_usefulness threads; // Of none unless there was a team of OpenMP.

	// struct ws_costly_wait, the costliest first.
	ws_sums *mpi_calls; // Without MPI_Init, MPI_Finalize and MPI-IO.
	ws_sums *locks;     // Of working threads, without idle waits. Each node gives only its costliest.

	GPtrArray *records;
} ws_wait_facts;

extern const struct ws_record_kind ws_waiting_record;

/** @run must outlive the facts. */
ws_wait_facts *ws_wait_facts_of(const ws_run *run, const ws_digest *digest);
void ws_wait_facts_free(ws_wait_facts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_wait_facts, ws_wait_facts_free)
