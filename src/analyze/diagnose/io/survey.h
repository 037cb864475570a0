// analyze/diagnose/io/survey.h: one pass over a node's I/O, and the three collectors that it feeds.
#pragma once
#include "analyze/diagnose/io/outline.h"
#include "analyze/io/reading.h"
#include "analyze/sums.h"

struct ws_survey {
	const ws_job *job;
	struct ws_slots slots;
	ws_outline *outline;
	GHashTable *file_indexes; // From struct ws_resource.
	GHashTable *host_indexes; // From ws_id.
};

/** One call of a rank on a file, or several of which only sums are known. */
struct ws_call_seen {
	const struct ws_thread *thread;
	const struct ws_resource *file;
	enum ws_io_op op;
	double start;
	double end;
	double seconds;
	double calls;
	double bytes;
	int64_t offset;
};

/** Indexes in the outline, which gets the entry if it lacks it. */
int ws_survey_file(struct ws_survey *survey, const struct ws_resource *file);
int ws_survey_host(struct ws_survey *survey, const struct ws_process *process);

/** Add the files that have one record for all ranks. */
gboolean ws_survey_shared_files(struct ws_survey *survey, GError **error);

// Each collector's _finish() adds what it found to the outline.

typedef struct ws_burst_collector ws_burst_collector;
ws_burst_collector *ws_burst_collector_new(struct ws_survey *survey);
void ws_burst_collector_free(ws_burst_collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_burst_collector, ws_burst_collector_free)

/** Give it each file's total first, so that it can tell a rank's data from its logs. */
void ws_burst_collector_weigh(ws_burst_collector *collector, const struct ws_io_amount *amount);

/** A thread's single calls come in time order, */
void ws_burst_collector_add(ws_burst_collector *collector, const struct ws_call_seen *call);

/** and sums in any. Those of WS_IO_CLOSE end with a file's last call, and come after all others. */
void ws_burst_collector_add_sum(ws_burst_collector *collector, const struct ws_call_seen *sum);

gboolean ws_burst_collector_finish(ws_burst_collector *collector, GError **error);

typedef struct ws_duration_collector ws_duration_collector;
ws_duration_collector *ws_duration_collector_new(struct ws_survey *survey);
void ws_duration_collector_free(ws_duration_collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_duration_collector, ws_duration_collector_free)
void ws_duration_collector_add(ws_duration_collector *collector, const struct ws_call_seen *call);
void ws_duration_collector_finish(ws_duration_collector *collector);

typedef struct ws_stripe_collector ws_stripe_collector;
ws_stripe_collector *ws_stripe_collector_new(struct ws_survey *survey);
void ws_stripe_collector_free(ws_stripe_collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_stripe_collector, ws_stripe_collector_free)
void ws_stripe_collector_add(ws_stripe_collector *collector, const struct ws_call_seen *call);
void ws_stripe_collector_finish(ws_stripe_collector *collector);
