// analyze/gaps.h: what a run lacks: sources that weren't measured, samples that fell short, records dropped.
#pragma once
#include "analyze/digest/spreads.h"
#include "model/job.h"

struct ws_process_gaps {
	double samples;
	double cut_short;
	double inferred;
	double unattributed; // CPU seconds; NAN if the recorder made no such comparison.
};

typedef struct ws_gaps {
	struct ws_process_gaps *processes; // Indexed like the job's.
} ws_gaps;

/** Read the counts inside @window (NULL for all). */
ws_gaps *ws_gaps_read(const ws_job *job, const struct ws_selection *window, GError **error);
void ws_gaps_free(ws_gaps *gaps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_gaps, ws_gaps_free)

/** Those of all ranks, and if @launchers, of those too. */
struct ws_process_gaps ws_gaps_in(ws_spreads *spreads, bool launchers);

/** The records that were lost to full buffers. */
double ws_dropped_in(ws_spreads *spreads);

/** The reason that the run or any of its hosts gives for not measuring @source, or NULL. */
const char *ws_missing_reason(const ws_run *run, const char *source);

/** What its import warned of, as a new sentence; NULL if nothing, or only what ws_run_shortfalls() says. */
char *ws_import_warnings(const ws_run *run);

/** Whether @run says that @source was to be collected. */
bool ws_source_is_listed(const ws_run *run, const char *source);

/** Why @run has nothing from @source, if that is known: the reason above, or that it wasn't asked for. */
const char *ws_absence_reason(const ws_run *run, const char *source);

/**
 * A new array of strings such as "disks, network: /proc is not mounted", each reason once. Sources that the
 * machine simply doesn't have are left out, and so is what ws_run_shortfalls() says.
 */
GPtrArray *ws_missing_sources(const ws_run *run);
