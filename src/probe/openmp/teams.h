// probe/openmp/teams.h: what the threads of a parallel region do, whichever runtime tells of it.
#pragma once
#include "probe/core/stopwatches.h"

#define WS_MOST_TEAM_MEMBERS 2048

struct ws_gomp;

/** What libgomp is given in place of a region's data. */
struct ws_gomp_launch {
	void *reductions; // libgomp may look for these at the start of the data.
	void (*body)(void *data);
	void *data;
	const struct ws_gomp *runtime;
	struct ws_team *team; // May be NULL.
};

/** A region in progress. It belongs to the thread that started it, which has one for each level of nesting.
 */
struct ws_team {
	_Alignas(64) uint64_t site;
	_Atomic uint16_t members[WS_MOST_TEAM_MEMBERS]; // By their numbers: their slots' indexes, plus 1.

	// The starter's own.
	_Alignas(64) int starter;
	unsigned size;
	uint16_t row;
	bool runs_time; // Not if the region is inside itself.
	bool runs_parallel;
	struct ws_stance before;
	struct ws_gomp_launch launch; // Where no call lasts as long as the region.
};

/** Start the region at @site, or one that isn't measured if that is 0. May give NULL; end it all the same. */
struct ws_team *ws_team_start(uint64_t site);

/** That of the calling thread's latest start that it hasn't ended. */
struct ws_team *ws_team_innermost(void);

/** The calling thread begins its share, as @number of @size. Only number 0 needs @size. @team may be NULL. */
void ws_team_join(struct ws_team *team, unsigned number, unsigned size);

/** From the starter: the others are past the innermost region's last barrier, and so are idle. */
void ws_team_release(void);

/** End the innermost, which releases the others if that is still to do. */
void ws_team_end(void);

/** The calling thread begins to wait for others. Returns false if it was not at work in a region. */
bool ws_team_wait(void);

/** It goes back to work, if its region isn't over. Returns false if it was not waiting. */
bool ws_team_resume(void);

/** Free what the calling thread has, since it is ending. */
void ws_teams_end_thread(void);
