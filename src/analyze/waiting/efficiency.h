// analyze/waiting/efficiency.h: parallel efficiency and its two factors, as the POP project defines them.
#pragma once
#include "analyze/waiting/behaviour.h"

/** Sums over ranks or threads, which merge. Stored as it is. The zero value is of none. */
struct ws_usefulness {
	double count;
	double sum;  // Of their useful seconds.
	double most; // Likewise.
	double span; // The longest that any of them had.
};

#define WS_USEFULNESS_TYPE "(dddd)"

void ws_usefulness_add(struct ws_usefulness *sum, const struct ws_usefulness *other);

/** Shares of 1. */
struct ws_efficiency {
	double parallel;      // The mean useful time over the span: the product of the next two.
	double balance;       // The mean useful time over the most.
	double communication; // The most useful time over the span.
};

/** All NAN for fewer than two, or without useful time. */
struct ws_efficiency ws_efficiency_of(const struct ws_usefulness *usefulness);

/**
 * Of the node's threads that are in OpenMP's teams, with the calling thread of each other MPI process. Their
 * useful time is that outside MPI and all waits. @teams is set to how many processes had a team.
 */
struct ws_usefulness ws_thread_usefulness(const struct ws_node_waits *node, guint *teams);
