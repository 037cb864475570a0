// analyze/waiting/groups.h: ranks that behave alike.
#pragma once
#include "analyze/waiting/behaviour.h"

struct ws_group {
	GArray *ranks;                             // Of int, ascending.
	const struct ws_behaviour *representative; // The member nearest to the group's medians.
	bool is_outlier;                           // It has few ranks, beside a much larger group.
	bool is_rest;                              // Ranks that were left over, and need not be alike.
};

/**
 * Group @behaviours (struct ws_behaviour *, by rank), which must outlive the new array of struct ws_group.
 * The largest group is first. The time taken is in proportion to the ranks and the groups.
 */
GArray *ws_groups_find(const GPtrArray *behaviours);
