// analyze/diagnose/io/outline.h: a run's file I/O and its hosts' load, reduced to what the diagnosis
// compares.
//
// Each node's is a record of its digest, and the run's is all of those together. Its size doesn't depend on
// the number of operations. Times are seconds from the start of the node or of the run. The structs with a
// _TYPE are stored as they are.
#pragma once
#include "analyze/diagnose/io/host_load.h"
#include "analyze/digest/digest.h"
#include "model/io.h"

struct ws_outline_file {
	char *path;
	GArray *targets; // Of int, ascending; empty if they are unknown.
};

/** One rank's reads, or writes, with no long pause among them. */
#define WS_BURST_TYPE "(ddddddddddiiiiii)"
struct ws_burst {
	double start;
	double end;
	double closed; // When the close that came next had ended; NAN if none was seen.
	double busy;   // In its reads or writes.
	double other;  // In other calls on files meanwhile.
	double synced; // In fsync and its like, between end and closed.
	double bytes;
	double calls;
	double computing;        // The share of its time outside calls that was user time; NAN if unknown.
	double computing_before; // The same since the rank's previous burst.
	int32_t rank;
	int32_t op;
	int32_t host;       // These two are indexes in the outline.
	int32_t file;       // The one that took longest.
	int32_t after_open; // The longest pause before it ended in an open.
	int32_t unused;
};

/** Calls are alike if they have the same operation, size class and file system. */
struct ws_call_class {
	int32_t op;
	int32_t size_class;
	int32_t file_system; // A hash of its mount point.
};

/** Like calls of all ranks whose durations lie within a quarter of an octave. */
#define WS_DURATIONS_TYPE "(ddiiii)"
struct ws_durations {
	double calls;
	double seconds;
	struct ws_call_class class;
	int32_t bucket; // Longer calls have higher ones.
};

/** Like calls of one rank whose durations lie within an octave. Only each rank's longest are kept. */
#define WS_SLOW_CALLS_TYPE "(ddddddiiiiii)"
struct ws_slow_calls {
	double start;
	double end;
	double longest_start;
	double longest;
	double calls;
	double seconds;
	struct ws_call_class class;
	int32_t rank;
	int32_t host;
	int32_t file; // Of the longest.
};

/** The reads, or writes, of one host that touched one of the targets of files that have several. */
#define WS_TARGET_USE_TYPE "(ddddddiiiiii)"
struct ws_target_use {
	double start;
	double end;
	double calls;
	double seconds;
	double bytes;
	double most_seconds; // Of one rank.
	int32_t op;
	int32_t target;
	int32_t rank; // The one with the most seconds.
	int32_t host;
	int32_t file;
	int32_t unused;
};

/** A file of which a tool kept only the sums over all ranks, and the slowest rank's part in them. */
#define WS_SHARED_FILE_TYPE "(ddddddiiiiii)"
struct ws_shared_file {
	double start;
	double end;
	double seconds;
	double bytes;
	double slowest_seconds;
	double slowest_bytes;
	int32_t op; // The one that took longer.
	int32_t ranks;
	int32_t rank;
	int32_t host;
	int32_t file;
	int32_t unused;
};

typedef struct ws_outline {
	GPtrArray *files; // struct ws_outline_file
	GPtrArray *hosts; // ws_host_load
	GArray *bursts;
	GArray *durations;
	GArray *slow_calls;
	GArray *target_uses;
	GArray *shared_files;
	double rank_seconds;   // In calls on files, by single ranks,
	double folded_seconds; // and in records that a tool summed over all ranks.
} ws_outline;

extern const struct ws_record_kind ws_outline_record;

ws_outline *ws_outline_new(void);
void ws_outline_free(ws_outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_outline, ws_outline_free)

/** Add a file, with @targets as ranges or NULL, and return its index. */
int ws_outline_add_file(ws_outline *outline, const char *path, const char *targets);

/** Of one node. */
ws_outline *ws_outline_measure(const ws_job *job, GError **error);

/** Of the whole @run, from its nodes' @records. */
ws_outline *ws_outline_of(const ws_run *run, const GPtrArray *records);
