// A job on four nodes whose every figure is known by construction, in a fresh store.
//
// Node N has the ranks 2N and 2N + 1 and runs for 10 s. Rank R spends 1 + R / 10 s in main;solve;dot, and the
// odd ones 1 s in main;io;dot too. Rank 6 has 1 s in main;solve;solve;dot. The rest is main's own. From 4 s
// to 7 s "backup" takes 80% of rank 5's CPU. Each node delivers two bundles, and the second closes its
// recording.
#pragma once
#include "fixture.h"
#include "store/store.h"

#define NODES 4
#define RUN_KEY "job"

extern ws_store *store;

void add_cluster_test(const char *name, GTestFunc test);

/** A path in the run's folder, which lives until the test ends. */
const char *in_run(const char *name);

/** Add the first or second @half of @node's recording to @plan, whose batch may hold other nodes. */
void plan_node(struct plan *plan, int node, int half);

/** Deliver @batch as all that a recorder has, and free it. */
void deliver_batch(const char *writer, ws_batch *batch);

void deliver_node(int node);
void deliver_all(void);

/** The path of one of @node's two bundles. */
const char *bundle_of(int node, int half);

/** The whole job as one batch, which no store has seen. */
ws_run *run_in_memory(void);

ws_run *load_run(void);

/** One of the run's columns in the list of runs, as text; "?" if it is unknown. */
const char *listed(const char *column);

/** Remove the detail of the run, after making it look long finished. */
void remove_detail(void);

/** Fail unless the tables have the same rows, in whatever order, and the same notes. */
void assert_same_table(const ws_table *actual, const ws_table *expected);
