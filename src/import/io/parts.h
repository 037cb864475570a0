// import/io/parts.h: what the files of this folder share.
#pragma once
#include "import/io/io.h"

struct ws_import_file {
	char *path;
	char *mount_point; // These two may be NULL.
	char *type;
	bool is_stream;
	GHashTable *resources; // A host's id to the file's on it; NULL while there is only the next.
	ws_id host;
	ws_id resource;

	enum ws_stripes_origin origin; // 0 if it has no stripes.
	ws_stripes stripes;
	char *listed_targets;
};

struct ws_import_io {
	GPtrArray *files; // In the order met.
	GHashTable *files_by_path;
	GHashTable *files_by_base; // Made when first needed. NULL stands for several.
	struct ws_trace *trace;
	struct ws_books *books;
	struct ws_clock *clock;
	int64_t written_bytes;
};

/** Made at its first use. */
struct ws_import_io *ws_import_io_of(ws_import_job *job);

// files.c
void ws_import_file_free(void *data);
void ws_import_files_finish(ws_import_job *job);

// clock.c
struct ws_clock *ws_clock_new(void);
void ws_clock_free(struct ws_clock *clock);

/** Note that something happened at @time since the job's start. */
void ws_clock_extend(struct ws_clock *clock, int64_t time);

/** Give the job its exact start, and a duration if it has none. */
void ws_clock_settle(struct ws_clock *clock, ws_import_job *job);

// trace.c
struct ws_trace *ws_trace_new(void);
void ws_trace_free(struct ws_trace *trace);

/** Enter each operation in the books once: rank by rank, in time order. */
void ws_trace_finish(ws_import_job *job);

// books.c
struct ws_books *ws_books_new(void);
void ws_books_free(struct ws_books *books);

/** Write @operation's event, and add it to the totals. */
void ws_books_enter(ws_import_job *job, int rank, const struct ws_import_operation *operation);

/** Write the totals, with what only counters know, and say what nothing knows. */
void ws_books_finish(ws_import_job *job);
