// import/progress.h: counting the bytes of a stream, to show progress and to stop at a limit.
#pragma once
#include <stdint.h>

#include "import/stream.h"

struct ws_progress {
	/** Called often. @share is of this step, or negative if unknown. May be NULL. */
	void (*show)(const char *step, const char *name, double share, void *data);
	void *data;
};

struct ws_watch {
	const struct ws_progress *progress; // May be NULL.
	const char *step;
	const char *name;
	int64_t size;          // Expected; 0 if unknown.
	int64_t *count;        // Where to keep the count; may be NULL.
	const int64_t *packed; // If set, the count of what it is unpacked from, and the limits on that apply.
};

/** Takes over @inner. What @watch points to must outlive the stream. */
ws_stream *ws_stream_watch(ws_stream *inner, const struct ws_watch *watch);
