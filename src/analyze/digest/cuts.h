// analyze/digest/cuts.h: ways to group results about {thread, frame, line} before ranks are compared.
//
// The rank with the most of a function need not have the most of any of its paths, so the spread of each
// grouping has to be taken while the ranks are still apart. The names and keys are stored: they can't change.
#pragma once
#include "analyze/profile.h"
#include "analyze/sums.h"

#define WS_CUT_PATH "path"                   // The innermost frame.
#define WS_CUT_FUNCTION "function"           // The innermost function.
#define WS_CUT_LINE "line"                   // The line.
#define WS_CUT_LINE_FUNCTION "line-function" // The line, and the innermost function.
#define WS_CUT_LINE_NAME "line-name"         // The line, and that function's name.
#define WS_CUT_CALLER "caller"               // At each call: the caller, and the callee's name.
#define WS_CUT_CALLEE "callee"               // At each call: the callee, and the caller's name.

/** What stands for a function's name in a key. */
ws_id ws_name_id(const char *name);

struct ws_cut {
	const char *name;

	/** Append to @keys (struct ws_key) the groups that @stack is in, each once. @names are of its
	 * functions. */
	void (*group)(const struct ws_stack *stack, const ws_id *names, GArray *keys);
};

/** Ends with a row of zeros. */
extern const struct ws_cut ws_cuts[];
