// Waiting that was measured but that no rule judges, so that a verdict isn't taken to cover it.
#include "analyze/diagnose/rule.h"
#include "analyze/waiting/wait_facts.h"
#include "analyze/words.h"

#define LEAST_SHARE 0.005

struct wait {
	const char *where;
	const char *view;
	double seconds; // NAN if it wasn't measured.
};

void ws_note_unjudged_waits(const ws_run *run, const ws_digest *digest, ws_diagnosis *diagnosis)
{
	g_autoptr(ws_wait_facts) facts = ws_wait_facts_of(run, digest);
	const struct ws_wait_time *time = &facts->waits;
	const struct wait waits[] = {
		{ "in MPI", "waits", ws_wait_mpi(time) },
		{ "at locks", "locks", ws_wait_lock(time) + time->seconds[WS_WAIT_BARRIER] },
		{ "in OpenMP", "openmp", ws_wait_openmp(time) },
	};
	double whole = facts->thread_seconds;
	if (!(whole > 0))
		return;

	g_autoptr(GString) places = g_string_new(NULL);
	const struct wait *longest = NULL;
	double seconds = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
		if (!(waits[i].seconds >= LEAST_SHARE * whole))
			continue;
		g_string_append_printf(places, "%s%s", longest ? " and " : "", waits[i].where);
		seconds += waits[i].seconds;
		if (!longest || waits[i].seconds > longest->seconds)
			longest = &waits[i];
	}
	if (!longest) {
		if (facts->behaviours->len > 1 && !time->measured[WS_FROM_MPI])
			diagnosis->unjudged = g_strdup("Not judged: waiting in MPI, which was not measured.");
		return;
	}
	diagnosis->unjudged = g_strdup_printf(
	        "Not judged: waiting %s, %.0f%% of the threads' time. See 'whyslow report %s'.", places->str,
	        ws_percent(seconds, whole), longest->view);
	diagnosis->unjudged_counts = ws_diagnosis_counts(diagnosis, diagnosis->wall * seconds / whole);
	if (diagnosis->unjudged_counts)
		ws_add_sentence(diagnosis->missing, "%s", diagnosis->unjudged);
}
