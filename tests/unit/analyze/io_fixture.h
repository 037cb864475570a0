// File I/O for constructed runs, written as a recorder writes it.
#pragma once
#include "fixture.h"
#include "model/io_tally.h"

/** As plan_run(), with I/O among its sources and /work as its folder. */
struct plan plan_io_run(double wall);

/** The same for one of several nodes. */
struct plan plan_io_node(const char *host, double wall);

/** On the plan's current host, and on the file system @mount_point of @type. */
ws_id add_file(struct plan *plan, const char *mount_point, const char *type, const char *path);

/** One thread's calls on one file. */
struct user {
	struct plan *plan;
	ws_id thread;
	ws_id file;
	struct ws_io_tally totals;
	struct ws_io_tally dropped;
};

enum fate {
	KEPT,
	OVER_BUDGET,
	NO_ROOM,
	ONLY_IN_TOTALS, // As from a tool that keeps no trace.
};

struct call {
	enum ws_io_op op;
	double start;
	double seconds;
	int64_t offset;
	int64_t bytes;
	int error;
	int flags;
	enum fate fate;
};

void make_call(struct user *user, struct call call);

/** @count calls like @first, each @pause later than the one before and @stride further on. */
void make_calls(struct user *user, struct call first, int count, double pause, int64_t stride);

/** Write the totals so far. */
void settle(struct user *user);

/** One call, settled. */
void call_once(struct plan *plan, ws_id thread, ws_id file, struct call call);
