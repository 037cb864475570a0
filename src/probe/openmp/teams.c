#include "probe/openmp/teams.h"

#include <limits.h>
#include <sys/mman.h>

#include "probe/core/spool.h"
#include "probe/core/threads.h"

#define LEVELS 16 // A deeper region is part of the one around it.
#define MOST_IN_CHAIN 32

static WS_THREAD_LOCAL struct ws_team *teams;
static WS_THREAD_LOCAL unsigned depth;

static struct ws_spool_slot *measured_slot(void)
{
	return ws_stopwatch_settings.for_openmp ? ws_threads_own_slot() : NULL;
}

static uint16_t row_of(struct ws_spool_slot *slot, uint64_t site)
{
	struct ws_row_key key = { .site = site, .type = WS_ROW_REGION };
	uint16_t row = ws_stopwatches_find(slot, key, MOST_IN_CHAIN);
	key.site = 0;
	row = row ? row : ws_stopwatches_find(slot, key, UINT_MAX);
	if (!row)
		ws_stopwatches_remark(WS_LACKS_ROWS);
	return row;
}

static struct ws_team *top(void)
{
	return teams && depth > 0 && depth <= LEVELS ? &teams[depth - 1] : NULL;
}

struct ws_team *ws_team_innermost(void)
{
	return top() && top()->starter ? top() : NULL;
}

WS_HOT struct ws_team *ws_team_start(uint64_t site)
{
	struct ws_spool_slot *slot = site ? measured_slot() : NULL;
	if (slot && !teams)
		teams = ws_sys_map(LEVELS * sizeof(*teams), MAP_PRIVATE | MAP_ANONYMOUS, -1);
	depth++;
	struct ws_team *team = top();
	if (!team)
		return NULL;
	team->row = slot ? row_of(slot, site) : 0;
	team->starter = team->row ? slot->tid : 0;
	if (!team->starter)
		return NULL;

	// What the others read is written only when it changes, so that it stays in their caches.
	if (team->site != site)
		team->site = site;
	team->size = 0;
	team->before = ws_stance_of(slot);
	int64_t now = ws_stopwatch_now();
	struct ws_stopwatch_row *row = ws_stopwatch_row(team->row);
	WS_OWN_ADD(row->calls, 1);
	team->runs_time = ws_stopwatch_run(&row->time, now);
	team->runs_parallel = !team->before.region && ws_stopwatch_run(&slot->stopwatches.parallel, now);
	ws_stance_take(slot, (struct ws_stance){ team->row, WS_PHASE_WORK }, now);
	return team;
}

static uint16_t join_as_worker(struct ws_spool_slot *slot, struct ws_team *team, unsigned number)
{
	uint16_t member = slot ? slot - ws_spool_slot(ws_spool_header(), 0) + 1 : 0;
	if (team && number < WS_MOST_TEAM_MEMBERS && WS_OWN_GET(team->members[number]) != member)
		WS_OWN_SET(team->members[number], member);
	if (!slot)
		return 0;
	uint16_t row = team ? row_of(slot, team->site) : 0;
	ws_stance_take(slot, (struct ws_stance){ row, WS_PHASE_WORK }, ws_stopwatch_now());
	return row;
}

WS_HOT void ws_team_join(struct ws_team *team, unsigned number, unsigned size)
{
	struct ws_spool_slot *slot = measured_slot();
	uint16_t row = 0;
	if (number > 0) {
		row = join_as_worker(slot, team, number);
	} else if (team) {
		team->size = size < WS_MOST_TEAM_MEMBERS ? size : WS_MOST_TEAM_MEMBERS;
		row = team->row;
	}
	if (!slot || !row)
		return;
	WS_OWN_SET(slot->stopwatches.released, 0);
	WS_OWN_ADD(ws_stopwatch_row(row)->shares, 1);
}

// The child of a fork has the regions that its parent was in, but not their rows.
static struct ws_spool_slot *starters_slot(const struct ws_team *team)
{
	struct ws_spool_slot *slot = team ? measured_slot() : NULL;
	return slot && slot->tid == team->starter ? slot : NULL;
}

static void release(struct ws_team *team, int64_t now)
{
	for (unsigned number = 1; number < team->size; number++) {
		uint16_t member = WS_OWN_GET(team->members[number]);
		if (member)
			WS_OWN_SET(ws_spool_slot(ws_spool_header(), member - 1)->stopwatches.released, now);
	}
	team->size = 0;
}

WS_HOT void ws_team_release(void)
{
	struct ws_team *team = top();
	if (starters_slot(team) && team->size > 1)
		release(team, ws_stopwatch_now());
}

WS_HOT void ws_team_end(void)
{
	struct ws_team *team = top();
	struct ws_spool_slot *slot = starters_slot(team);
	depth -= depth > 0;
	if (!slot)
		return;
	int64_t now = ws_stopwatch_now();
	release(team, now);
	if (team->runs_time)
		ws_stopwatch_stop(&ws_stopwatch_row(team->row)->time, now);
	if (team->runs_parallel)
		ws_stopwatch_stop(&slot->stopwatches.parallel, now);
	ws_stance_take(slot, team->before, now);
}

WS_HOT bool ws_team_wait(void)
{
	struct ws_spool_slot *slot = measured_slot();
	if (!slot || !ws_stance_is(slot, WS_PHASE_WORK))
		return false;
	ws_stance_turn(slot, WS_PHASE_BARRIER, ws_stopwatch_now());
	return true;
}

WS_HOT bool ws_team_resume(void)
{
	struct ws_spool_slot *slot = measured_slot();
	if (!slot || !ws_stance_is(slot, WS_PHASE_BARRIER) || WS_OWN_GET(slot->stopwatches.released))
		return false;
	ws_stance_turn(slot, WS_PHASE_WORK, ws_stopwatch_now());
	return true;
}

void ws_teams_end_thread(void)
{
	// A thread that ends inside a region leaves the others using its team.
	if (!teams || depth > 0)
		return;
	ws_syscall(SYS_munmap, teams, LEVELS * sizeof(*teams));
	teams = NULL;
}
