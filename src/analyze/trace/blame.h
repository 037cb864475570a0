// analyze/trace/blame.h: each second of waiting, charged to the rank that caused it and to what that was
// doing.
//
// While the late rank was itself waiting, the charge passes to the rank that it waited for, and so on.
#pragma once
#include "analyze/trace/meanwhile.h"

enum ws_doing {
	WS_WAS_UNKNOWN,
	WS_WAS_COMPUTING,
	WS_WAS_IN_IO,
	WS_WAS_BLOCKED,
	WS_WAS_IN_MPI, // And not waiting there.
};

/** Where waiting was done. */
struct ws_waiting_place {
	enum ws_wait_kind kind;
	const char *call;
	const struct ws_resource *caller; // NULL if unknown.
};

struct ws_charge {
	const struct ws_waiting_place *place; // One pointer for each place.
	GHashTable *waiters;                  // A set of ranks.
	const struct ws_traced_process *late;
	enum ws_doing doing;
	const struct ws_resource *function; // NULL if unknown.
	bool is_sampled;                    // The function; if not, it is the one that made the late call.
	const char *detail; // The file or the MPI function that it was busy with; may be NULL.
	double seconds;
	double passed_on; // Of the seconds, those that reached the waiters through other ranks.
};

/**
 * Pass on the waiting of @trace's calls inside @window, in pieces that add up to it. A charge lives for the
 * call, but its function and detail as long as the run and @meanwhile.
 */
void ws_mpi_trace_blame(const ws_mpi_trace *trace, const ws_meanwhile *meanwhile, struct ws_interval window,
                        void (*visit)(const struct ws_charge *charge, void *data), void *data);
