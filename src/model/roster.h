// model/roster.h: which ranks a run has and how they ended, and what it lacks to be complete.
#pragma once
#include "model/job.h"

typedef struct ws_roster {
	int numbering; // See ws_numbering_of().
	GArray *ranks; // Of int: ascending, each once.
	guint hosts;   // That have a rank.
	bool all_ended;
	int status;   // Of the failure that tells most; 0 if no rank is known to have failed.
	char *ending; // Likewise; may be NULL.
} ws_roster;

/** Of no node at all. */
ws_roster *ws_roster_new(void);
ws_roster *ws_roster_of(const ws_job *job);
void ws_roster_free(ws_roster *roster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_roster, ws_roster_free)

/** Add another node's. The ranks are put in order by ws_run_conclude(). */
void ws_roster_add(ws_roster *roster, const ws_roster *other);

/**
 * The last step in making a whole run: give it @roster, which it takes over, and if it has no status of its
 * own, that of its ranks.
 */
void ws_run_conclude(ws_run *run, ws_roster *roster);

/** How many hosts @run has: those with a rank, if any has one. 0 if that is unknown. */
guint ws_run_count_hosts(const ws_run *run);

/** The ranks that were started and aren't in @run, as new text: "4-7,9" or "". NULL if it can't be told. */
char *ws_run_missing_ranks(const ws_run *run);

/** Why @run is not complete, as a new array of sentences; empty if it is. */
GPtrArray *ws_run_shortfalls(const ws_run *run);
