// analyze/profile.h: a run's profile of CPU or I/O time, as a stream of call stacks.
#pragma once
#include "analyze/digest/spreads.h"
#include "model/job.h"

/** Time spent in one call path. The same path may come more than once. */
struct ws_stack {
	const struct ws_thread *thread;             // The stand-in of the threads that spent it, if any.
	const struct ws_resource *const *functions; // The innermost first.
	size_t depth;                               // At least 1.
	ws_id frame;                                // The innermost.
	const struct ws_resource *line;             // NULL if unknown, or not asked for.
	double seconds;
};

/** The stack, as yet without time, that ends in @frame and @line. It points into @functions, which is
 * refilled. */
struct ws_stack ws_stack_at(const ws_run *run, ws_id frame, ws_id line, GPtrArray *functions);

struct ws_profile_query {
	const ws_run *run;  // The whole, whose functions and lines the stacks point to.
	const char *metric; // WS_METRIC_PROFILE or WS_METRIC_IO_PROFILE.
	struct ws_selection window;

	// By thread index. Threads with the same stand-in are added together, and those with NULL left out.
	const struct ws_thread *const *stand_ins;
	bool with_lines;

	void (*visit)(const struct ws_stack *stack, void *data);
	void *data;
};

/** The metric of @run's main profile: WS_METRIC_PROFILE, unless it has only WS_METRIC_SAMPLE_PROFILE. */
const char *ws_profile_metric(const ws_run *run);

/** Pass every stack of one node to the query's visit(), in bounded memory. */
gboolean ws_profile_read(const ws_job *job, const struct ws_profile_query *query, GError **error);

/** Pass on the stacks that @owner has in @spreads, all threads together. The window and stand-ins aren't
 * used. */
void ws_profile_replay(ws_spreads *spreads, enum ws_owner owner, const struct ws_profile_query *query);

/** The base name of @function's module; NULL for a function in none, such as "[kernel]". */
const char *ws_function_module(const ws_run *run, const struct ws_resource *function);

/** The names of the functions that lead to @frame, outermost first, joined by ";", as a new string. */
char *ws_frame_path(const ws_run *run, ws_id frame);

/** The name of the function that a user means by @wanted: that very name, else the only one containing it. */
const char *ws_function_choose(const ws_run *run, const char *wanted, GError **error);
