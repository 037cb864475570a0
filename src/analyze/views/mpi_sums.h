// analyze/views/mpi_sums.h: the totals of MPI calls, added up as the views mpi, mpi-sites and mpi-sizes need.
#pragma once
#include "analyze/sums.h"
#include "analyze/views/columns.h"
#include "model/mpi.h"

#define WS_MPI_OPTIONS (WS_OPTION_BY | WS_OPTION_RANK | WS_OPTION_WINDOW | WS_OPTION_FUNCTION)

/** One MPI function, or one place that calls it, in one group of --by. */
struct ws_mpi_sum {
	struct ws_key key;
	const struct ws_thread *thread; // One of the group; NULL without --by.
	const char *function;
	ws_id caller; // These two are WS_RUN unless sums are by site, and known.
	ws_id line;
	double calls;
	double seconds;
	double sent_bytes;
	double received_bytes;
	double sizes[WS_IO_SIZE_CLASSES];
};

struct ws_mpi_listing {
	bool by_site;
	const char *const *order; // As for ws_table_sort().
	const struct ws_column *columns;
	size_t column_count;

	/** Add @sum's rows, each starting with ws_add_group_cells(). @group_seconds are of all its group's
	 * sums. */
	void (*add_rows)(ws_table *table, const struct ws_view_request *request, const struct ws_mpi_sum *sum,
	                 double group_seconds);
};

/** A sorted table, with the notes on what it lacks. Without --by, --rank or a window it needs no detail. */
ws_table *ws_mpi_table(const struct ws_view_request *request, const struct ws_mpi_listing *listing,
                       GError **error);

/** Say why a view of MPI has no rows, if it has none, or what they lack. @what is as in "MPI call". */
void ws_note_mpi_gaps(ws_table *table, const struct ws_view_request *request, const char *what);

/** Say so if some of the ranks' processes had no probe, and return whether any had none. */
bool ws_note_unprobed_ranks(ws_table *table, const ws_run *run);

/** Whether @function, as in "MPI_Send", is the one that --function asks for, if any. */
bool ws_mpi_function_is_chosen(const struct ws_view_options *options, const char *function);
