// import/io/io.h: what importers tell a job of its I/O: traces, counters, layouts and its clock.
//
// Several files may hold the same operations. They are merged when the job is finished, so that each counts
// once. Times here are nanoseconds since the job's start, and not negative.
#pragma once
#include "import/job.h"
#include "model/io_tally.h"

/** Darshan's words. The first two are both of WS_LAYER_POSIX. */
enum ws_io_module {
	WS_MODULE_POSIX,
	WS_MODULE_STDIO,
	WS_MODULE_MPIIO,
	WS_MODULES,
};

/** Whether a time since the job's start, or a size or offset, can be real. Others could overflow a sum. */
static inline bool ws_import_is_time(int64_t time)
{
	return time >= 0 && time <= 10000000 * WS_NS_PER_S;
}

static inline bool ws_import_is_size(int64_t bytes)
{
	return bytes >= WS_IO_NONE && bytes <= INT64_C(1) << 50;
}

/** A path that the job used. It lives as long as the job. */
typedef struct ws_import_file ws_import_file;

ws_import_file *ws_import_file_at(ws_import_job *job, const char *path);

/** NULL if the job never used @path. A relative one will do if only one file ends so. */
ws_import_file *ws_import_file_find(ws_import_job *job, const char *path);

/** Say which file system has @file, before its resource is asked for. "UNKNOWN" is ignored. */
void ws_import_file_mount(ws_import_file *file, const char *mount_point, const char *type);

/** @file's resource on @rank's host. A standard stream, such as "<STDOUT>", is a WS_STREAM. */
ws_id ws_import_file_resource(ws_import_job *job, ws_import_file *file, int rank);

/** A file's layout on Lustre, while it is read. The zero value is empty. */
typedef struct ws_stripes {
	GString *layout;
	GArray *targets;
	char *component; // The start of the current one's text, until it gets a target.
} ws_stripes;

void ws_stripes_clear(ws_stripes *stripes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ws_stripes, ws_stripes_clear)

/** Begin the part of the file from @start on. Targets that follow no such call are in no layout. */
void ws_stripes_component(ws_stripes *stripes, int64_t start, int64_t stripe_size);

/** One that is negative, as in a part that the file never reached, is ignored. */
void ws_stripes_target(ws_stripes *stripes, int64_t target);

/** The later wins. */
enum ws_stripes_origin {
	WS_STRIPES_LISTED = 1, // Asked for at some other time, when the path may have been another file.
	WS_STRIPES_TOUCHED,    // Only the targets that traced operations went to.
	WS_STRIPES_RECORDED,
};

/** Give @file the @stripes, which are then empty. @file may be NULL. */
void ws_import_file_stripes(ws_import_file *file, ws_stripes *stripes, enum ws_stripes_origin origin);

struct ws_import_operation {
	int64_t start;
	int64_t duration;
	int64_t offset; // These two may be WS_IO_NONE.
	int64_t bytes;
	ws_import_file *file; // If NULL, that of the rank's latest open with the same module and handle.
	uint32_t handle;
	uint8_t module; // enum ws_io_module
	uint8_t op;     // enum ws_io_op
	uint16_t trace; // Set by ws_import_operation().
};

enum ws_trace_kind {
	WS_TRACE_COARSE, // Times are rounded to 0.1 ms, but offsets and files are sure.
	WS_TRACE_FINE,
};

/** The operations that follow are from another file. */
void ws_import_begin_trace(ws_import_job *job, enum ws_trace_kind kind);

/** In any order. */
void ws_import_operation(ws_import_job *job, int rank, const struct ws_import_operation *operation);

/** One rank's sums for one file, or those of all ranks. Starts and ends are 0 if unknown. */
struct ws_import_counters {
	struct ws_io_sum reads;
	struct ws_io_sum writes; // Their time includes that of syncs.
	struct ws_io_sum metas;  // With the next two; from the first open to the last close.
	int64_t opens;
	int64_t syncs;
};

/** They make up what the traces lack. @rank may be WS_ALL_RANKS. */
void ws_import_counters(ws_import_job *job, int rank, ws_import_file *file, enum ws_io_module module,
                        const struct ws_import_counters *counters);

/** One estimate of the job's start, in UTC, from a time of day that is exact or was rounded to a second. */
void ws_import_clock_reading(ws_import_job *job, int64_t start, bool was_rounded);

/** The bytes that the POSIX layer wrote to files, once the job is finished. */
int64_t ws_import_written_bytes(const ws_import_job *job);

/** For the job: set its clock, and write its I/O. */
void ws_import_io_finish(ws_import_job *job);
void ws_import_io_free(struct ws_import_io *io);
