// analyze/diagnose/rule.h: what a rule of diagnosis is, and how it reports.
//
// To add a rule, define its function in a file of its own and give it a row in diagnosis.c.
#pragma once
#include "analyze/diagnose/diagnosis.h"

struct ws_rule {
	const char *name;

	/** Add findings to @diagnosis. Fails only if the run can't be read. */
	gboolean (*check)(const ws_job *job, const ws_times *times, ws_diagnosis *diagnosis, GError **error);
};

#define WS_CAUSE_CPU_CONTENTION "cpu-contention"
gboolean ws_check_cpu_contention(const ws_job *job, const ws_times *times, ws_diagnosis *diagnosis,
                                 GError **error);

/** Whether a loss of @seconds is large enough to change the verdict. */
bool ws_diagnosis_counts(const ws_diagnosis *diagnosis, double seconds);

/** Whether it is large enough to be listed at all. */
bool ws_diagnosis_mentions(const ws_diagnosis *diagnosis, double seconds);

/** These add a finding, for the rule to fill in. A cause that doesn't count goes under minor. */
struct ws_finding *ws_diagnosis_add_symptom(ws_diagnosis *diagnosis, const char *kind, double seconds);
struct ws_finding *ws_diagnosis_add_cause(ws_diagnosis *diagnosis, const char *name, double seconds);

/** Add a sentence to a list of them, such as a finding's evidence. */
void ws_add_sentence(GPtrArray *sentences, const char *format, ...) G_GNUC_PRINTF(2, 3);
