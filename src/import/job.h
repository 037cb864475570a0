// import/job.h: the run that importers are making of one job's files.
//
// Importers write the model into its batch, with times in UTC. What several files may each say, such as the
// job's span, command and ranks, they tell the job instead, which writes it once at the end.
#pragma once
#include "import/input.h"
#include "model/run.h"

/** Ranks are numbered below this. */
#define WS_MOST_RANKS (1 << 20)

/** In place of a rank: what all ranks did together. */
#define WS_ALL_RANKS (-1)

/** Where a job's rows go. */
struct ws_import_sink {
	/** It may exchange the batch's rows for others, which are then dropped. */
	gboolean (*write)(ws_batch *batch, void *data, GError **error);
	void *data;
};

typedef struct ws_import_job {
	ws_batch *batch;

	// What is known so far. Importers set these; the job frees the strings.
	char *job_id;
	char *name; // The run is otherwise named after its program, or its first file.
	char *last_resort_name;
	char *command;
	int64_t start;      // In UTC; 0 if unknown.
	int64_t duration;   // Nanoseconds; -1 if unknown. If known, it becomes the result WS_METRIC_WALL.
	int64_t world_size; // Ranks up to this exist even without data; 0 if unknown. At most WS_MOST_RANKS.

	// The recorded run that is being added to, or NULL. Its name, command and span then stay as they are.
	const ws_run *recorded;

	GPtrArray *warnings; // char *
	bool is_partial;     // A file was cut short, or says that it lacks some of the data.

	// The rest is for the job's own parts.
	struct ws_import_sink sink;
	GError *failure; // Of the sink or a temporary file. Ends up with ws_import_job_finish().
	GPtrArray *formats;
	GString *cuts;
	GHashTable *claims;
	GData *states; // See ws_import_state().
	struct ws_import_ranks *ranks;
	struct ws_import_io *io;
	struct ws_import_series *series;
} ws_import_job;

/** Without a @sink, everything stays in the batch. */
ws_import_job *ws_import_job_new(const struct ws_import_sink *sink);
void ws_import_job_free(ws_import_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_import_job, ws_import_job_free)

/** Pass the batch on if it has grown large, which keeps memory small. Cheap: call it after each record. */
void ws_import_flush(ws_import_job *job);

/** Set one of the job's strings to a copy of @text, unless it is set or @text is NULL or empty. */
void ws_import_offer(char **field, const char *text);

/** Tell the user, and keep it with the run. A repeat is dropped. */
void ws_import_warn(ws_import_job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** True the first time that this text is given: for data that two files may both hold. */
bool ws_import_claim(ws_import_job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** The resource of the host called @name; for NULL or "", that of WS_HOST_UNKNOWN. */
ws_id ws_import_host(ws_import_job *job, const char *name);

/** Say where the rank @number ran. The first to say so is believed, and must come before the three below. */
void ws_import_place_rank(ws_import_job *job, int number, const char *host);

/** A rank's resources, made at their first use. @number is WS_ALL_RANKS, or from 0 and below WS_MOST_RANKS.
 */
ws_id ws_import_rank_host(ws_import_job *job, int number);
ws_id ws_import_process(ws_import_job *job, int number);
ws_id ws_import_thread(ws_import_job *job, int number);

// For whoever calls the importers.
void ws_import_begin_file(ws_import_job *job, const char *format, const char *job_id);
void ws_import_note_cut(ws_import_job *job, const char *message);

void ws_import_note_failure(ws_import_job *job, const GError *error);

/** Write what was held back, and pass on the last batch. */
gboolean ws_import_job_finish(ws_import_job *job, GError **error);
