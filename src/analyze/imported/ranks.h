// analyze/imported/ranks.h: what is known of an imported run's ranks, which have no times of threads.
#pragma once
#include "analyze/io/reading.h"

struct ws_io_totals {
	bool has_calls;
	double reads;
	double writes;
	double read_bytes;
	double write_bytes;
	double seconds;
};

/** Ignores the counters that it has no field for. */
void ws_io_totals_add(struct ws_io_totals *totals, const struct ws_io_amount *amount);

struct ws_imported_rank {
	double wall;            // NAN if unknown, and in a window.
	struct ws_io_totals io; // Of the POSIX layer, without what is only known of all ranks together.
};

/** A new array, indexed like the job's ranks. @window may be NULL. */
struct ws_imported_rank *ws_imported_ranks_read(const ws_job *job, const struct ws_selection *window,
                                                GError **error);
