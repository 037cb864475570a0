// analyze/io/reading.h: one node's file I/O, as a stream of operations or of amounts.
#pragma once
#include "analyze/io/path_filter.h"
#include "model/io_tally.h"
#include "model/job.h"

struct ws_io_operation {
	const struct ws_thread *thread;
	const struct ws_resource *file;    // NULL for a wait.
	const struct ws_resource *renamed; // What a rename made of it; else NULL.
	enum ws_io_op op;
	const struct ws_event *event;
};

/** Some of one counter of one thread and file. */
struct ws_io_amount {
	const struct ws_thread *thread;
	const struct ws_resource *file;
	enum ws_io_counter counter;
	double value;  // Times are seconds.
	int64_t start; // What it is spread over. Only ws_io_read_detail() sets these.
	int64_t end;
	int64_t least; // Bytes, and the most or WS_IO_NONE. Only ws_io_read_size_ranges() sets these.
	int64_t most;
};

/** A file that a damaged run doesn't describe is given as WS_FILE_OTHERS. */
struct ws_io_query {
	const ws_job *job;
	enum ws_layer layer;
	struct ws_selection window;  // Without a prefix. operation() may bring its end forward.
	GHashTable *ranks;           // A set of numbers: only these ranks, and no launcher. NULL for all.
	const ws_path_filter *paths; // May be NULL.
	bool with_new_names;         // Those pass a rename by its new name too. Totals have it under the old.
	bool with_access;            // Amounts of patterns and sizes are wanted too.

	void (*operation)(const struct ws_io_operation *operation, void *data);
	void (*amount)(const struct ws_io_amount *amount, void *data);
	void *data;
};

/** What had to be taken as evenly spread over its interval, for want of events. Reading only sets them. */
struct ws_io_estimates {
	bool dropped; // The totals of dropped events.
	bool totals;  // Everything, on a node that has no events at all.
};

/** The operations that touch the window, in no order. Needs WS_DETAIL. */
gboolean ws_io_read_operations(struct ws_io_query *query, GError **error);

/** The same, and as amounts whatever else is inside the window. */
gboolean ws_io_read_detail(struct ws_io_query *query, struct ws_io_estimates *estimates, GError **error);

/**
 * Everything as amounts. Without a window they are the totals, and no event is decoded. With one, a call and
 * its bytes count if it ended inside, and so does the part of its time that lies inside.
 */
gboolean ws_io_read_amounts(const struct ws_io_query *query, struct ws_io_estimates *estimates,
                            GError **error);

/** Amounts of WS_IO_READS and WS_IO_WRITES, by another tool's ranges of sizes. The window must be open. */
gboolean ws_io_read_size_ranges(const struct ws_io_query *query, GError **error);

/** Set @found if @node has totals but no detail at all, as an imported run may. Needs WS_DETAIL. */
gboolean ws_io_find_bare_totals(const ws_run *node, enum ws_layer layer, bool *found, GError **error);

/** Whether the whole @run has a total of any call in @layer. */
bool ws_io_has_layer(const ws_run *run, enum ws_layer layer);

/** Whether the whole @run has reads or writes in @layer that are in its totals and are no events. */
bool ws_io_lacks_transfers(const ws_run *run, enum ws_layer layer);

/** Whether a 0 of @counter in the whole @run means that there was none. An imported file may just not say. */
bool ws_io_is_measured(const ws_run *run, enum ws_layer layer, enum ws_io_counter counter);

/** The file system that @file is on, or NULL. */
const struct ws_resource *ws_file_system_of(const ws_run *run, const struct ws_resource *file);
