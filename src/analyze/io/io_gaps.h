// analyze/io/io_gaps.h: what a run's I/O lacks: events that were dropped, and bytes that no wrapper saw.
#pragma once
#include "model/job.h"

/** The zero value holds nothing. */
typedef struct ws_io_gaps {
	double calls;        // All that returned, and of those,
	double over_budget;  // the ones without an event for that reason
	double no_room;      // or for this,
	double without_name; // and the ones on WS_FILE_OTHERS.
	double unfinished;   // Seconds in calls that never returned.

	// These are of the whole run, whatever the window.
	double unattributed_read;
	double unattributed_write;
	char *unseen;        // One process's WS_KEY_UNSEEN_IO, or NULL.
	guint unprobed;      // Processes that had no probe,
	char *unprobed_name; // and one of them. Its name may be NULL.
	char *unprobed_reason;
} ws_io_gaps;

void ws_io_gaps_clear(struct ws_io_gaps *gaps);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ws_io_gaps, ws_io_gaps_clear)

/** Add a node's, inside @window (NULL for all). With a set of @ranks, launchers' calls are left out. */
gboolean ws_io_gaps_add(struct ws_io_gaps *gaps, const ws_job *job, const struct ws_selection *window,
                        GHashTable *ranks, GError **error);

/** New text such as "1.0 GiB read and 2 KiB written"; NULL if no bytes are unattributed. */
char *ws_io_gaps_unattributed(const struct ws_io_gaps *gaps);

/** How bytes may have got past the wrappers, as new text. */
char *ws_io_gaps_explanation(const struct ws_io_gaps *gaps);
