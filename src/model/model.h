// model/model.h: resources, and the four kinds of data about them.
//
// Times are integer nanoseconds: CLOCK_MONOTONIC where a source writes them, UTC where a reader sees them.
// Values are in base units (seconds, bytes). Strings are whatever bytes the job used, not always UTF-8.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WS_NS_PER_S INT64_C(1000000000)
#define WS_NS_PER_MS INT64_C(1000000)

/** A hash of a resource's content, so that bundles merge without renumbering. */
typedef uint64_t ws_id;

/** The run itself as a parent or as the owner of an attribute; "none" as a target or link. */
#define WS_RUN ((ws_id)0)

struct ws_resource {
	ws_id id;
	ws_id parent;
	ws_id target; // What this resource is an instance of: a call frame's function.
	const char *type;
	const char *name;
};

enum ws_metric_kind {
	WS_GAUGE,   // A level, or the amount that belongs to one result.
	WS_COUNTER, // Only ever grows; readers take differences.
};

struct ws_metric {
	const char *name;
	const char *unit; // "s", "bytes", "Hz", or "" for a count.
	enum ws_metric_kind kind;
};

/** A later attribute replaces an earlier one with the same resource and key. */
struct ws_attribute {
	ws_id resource;
	const char *key;
	const char *value; // NULL withdraws the attribute.
	ws_id link;        // Set where the value is another resource.
};

/** Results with the same focus and metric add up. */
struct ws_result {
	const ws_id *focus; // The resources that it is about, in the order written; none for the run.
	size_t focus_size;
	const char *metric;
	const char *tool; // NULL for whyslow's own.
	int64_t start;    // Both 0 if the result has no interval.
	int64_t end;
	double value;
};

#define WS_EVENT_ARGUMENTS 4

struct ws_event {
	ws_id thread;
	const char *kind;
	int64_t start;
	int64_t duration;
	ws_id resource;
	int64_t arguments[WS_EVENT_ARGUMENTS];
};

/** One point of a series. A NAN value marks a break: take no difference across it. */
struct ws_point {
	ws_id resource;
	const char *metric;
	int64_t time;
	double value;
};

/** One instant, read from all three clocks. */
struct ws_anchor {
	uint64_t counter;
	int64_t monotonic;
	int64_t utc;
};

/** The id of the resource with this content. Never WS_RUN. Part of the bundle format: it can't change. */
ws_id ws_resource_id(ws_id parent, const char *type, const char *name, ws_id target);

/** CLOCK_MONOTONIC, now. */
int64_t ws_now(void);

static inline double ws_seconds(int64_t nanoseconds)
{
	return (double)nanoseconds / (double)WS_NS_PER_S;
}
