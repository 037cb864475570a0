// The slower-than-baseline symptom for a run as a whole.
#include "analyze/diagnose/rule.h"
#include "analyze/waiting/skew.h"
#include "analyze/words.h"
#include "model/format.h"
#include "model/roster.h"

// A baseline is one run, and two runs of the same job often differ by a fifth.
#define LISTED_RATIO 1.2
#define CLEAR_RATIO 1.5

static double sum_seconds(const GPtrArray *findings)
{
	double seconds = 0;
	for (guint i = 0; i < findings->len; i++)
		seconds += ((const struct ws_finding *)findings->pdata[i])->seconds;
	return seconds;
}

static bool has_unexplained(const ws_diagnosis *diagnosis)
{
	for (guint i = 0; i < diagnosis->symptoms->len; i++) {
		if (((const struct ws_finding *)diagnosis->symptoms->pdata[i])->unexplained)
			return true;
	}
	return false;
}

void ws_compare_with_baseline(const ws_run *run, ws_diagnosis *diagnosis)
{
	const ws_run *baseline = diagnosis->baseline->run;
	double usual = ws_skew_of(baseline, diagnosis->baseline->digest).wall;
	if (!(usual > 0 && diagnosis->wall > 0)) {
		ws_add_sentence(diagnosis->missing, "The wall time of both runs, to compare them.");
		return;
	}
	g_autofree char *own_text = ws_format_seconds(diagnosis->wall);
	g_autofree char *usual_text = ws_format_seconds(usual);
	g_autofree char *comparison = g_strdup_printf("The run took %s, %.2f times the baseline's %s.",
	                                              own_text, diagnosis->wall / usual, usual_text);
	guint ranks = ws_run_roster(run)->ranks->len;
	guint usual_ranks = ws_run_roster(baseline)->ranks->len;
	if (ranks != usual_ranks)
		ws_add_sentence(diagnosis->missing,
		                "A baseline of the same job: this one has %u rank%s, and the run %u.",
		                usual_ranks, ws_plural(usual_ranks), ranks);
	ws_add_sentence(diagnosis->checked, "%s", comparison);
	double lost = diagnosis->wall - usual;
	if (diagnosis->wall < LISTED_RATIO * usual || !ws_diagnosis_mentions(diagnosis, lost))
		return;

	// Beside a cause or a more exact symptom, the rest of the difference is no news.
	bool is_only_sign = diagnosis->causes->len == 0 && !has_unexplained(diagnosis);
	struct ws_finding *symptom = ws_diagnosis_add_symptom(diagnosis, WS_SLOWER_THAN_BASELINE, lost);
	symptom->start = ws_run_start(run);
	symptom->end = ws_run_end(run);
	symptom->headline = g_strdup("the run went on after the baseline would have ended");
	ws_add_sentence(symptom->evidence, "%s", comparison);
	symptom->unexplained = is_only_sign && diagnosis->wall >= CLEAR_RATIO * usual &&
	                       ws_diagnosis_counts(diagnosis, lost - sum_seconds(diagnosis->minor));
	if (symptom->unexplained)
		ws_add_sentence(
		        diagnosis->missing,
		        "Where the extra time went: no rule found it. Compare the two runs' attributes, time and functions.");
}
