// The cpu-contention rule: the ranks waited for CPUs that processes outside the job were using.
#include <math.h>

#include "analyze/diagnose/cpu_waits.h"
#include "analyze/diagnose/culprits.h"
#include "analyze/diagnose/rule.h"
#include "analyze/gaps.h"
#include "analyze/words.h"
#include "model/format.h"
#include "model/names.h"

// A rank is named if it waited this share of the longest wait of any rank.
#define NAMED_SHARE_OF_WORST 0.25
// A further culprit, or a reason for the rest of a wait, is given if it has this share.
#define NOTABLE_SHARE 0.2
#define MOST_CULPRITS 3
#define NAME_COLUMNS 40

struct inquiry {
	const ws_job *job;
	const ws_times *times;
	ws_diagnosis *diagnosis;
	const ws_cpu_use *use;
	const struct ws_cpu_waits *waits;
};

/** Each rank's seconds in the run queue, by rank index, counting only @lanes unless that is NULL. */
static double *queued_by_rank(const struct inquiry *inquiry, const ws_times *window, GHashTable *lanes)
{
	const ws_job *job = inquiry->job;
	double *queued = g_new0(double, job->ranks->len);
	for (guint i = 0; i < job->threads->len; i++) {
		const struct ws_thread *thread = job->threads->pdata[i];
		if (inquiry->times->working[i] &&
		    (!lanes || g_hash_table_contains(lanes, inquiry->use->lane_of_thread[i])))
			queued[thread->process->rank->index] += window->threads[i].seconds[WS_STATE_RUNQUEUE];
	}
	return queued;
}

static void name_ranks(const ws_job *job, const double *queued, struct ws_finding *finding)
{
	double worst = 0;
	for (guint i = 0; i < job->ranks->len; i++)
		worst = MAX(worst, queued[i]);
	g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < job->ranks->len; i++) {
		const struct ws_rank *rank = job->ranks->pdata[i];
		if (queued[i] < NAMED_SHARE_OF_WORST * worst)
			continue;
		ws_numbers_add(finding->ranks, rank->number);
		if (g_hash_table_add(hosts, GSIZE_TO_POINTER(rank->process->host)))
			g_ptr_array_add(finding->hosts, g_strdup(rank->process->host_name));
	}
}

static char *describe_window(const struct inquiry *inquiry, struct ws_slot_range range)
{
	const struct ws_slots *slots = &inquiry->use->slots;
	if (range.first == 0 && range.end == slots->count)
		return g_strdup("Throughout the run");
	double length = ws_slots_seconds(slots);
	int decimals = length < 0.1 ? 2 : 1;
	return g_strdup_printf("From %.*f s to %.*f s", decimals, range.first * length, decimals,
	                       range.end * length);
}

static double queued_percent(const struct ws_time *time)
{
	return ws_percent(time->seconds[WS_STATE_RUNQUEUE], ws_time_total(time));
}

static void describe_wait(const struct inquiry *inquiry, const ws_times *window, struct ws_slot_range range,
                          struct ws_finding *finding)
{
	struct ws_time named = { 0 };
	struct ws_time others = { 0 };
	for (guint i = 0; i < inquiry->job->threads->len; i++) {
		const struct ws_thread *thread = inquiry->job->threads->pdata[i];
		if (!inquiry->times->working[i])
			continue;
		bool is_named =
		        g_hash_table_contains(finding->ranks, GINT_TO_POINTER(thread->process->rank->number));
		ws_time_add(is_named ? &named : &others, &window->threads[i]);
	}
	const char *who = "it";
	if (named.threads > 1)
		who = g_hash_table_size(finding->ranks) > 1 ? "they" : "its threads";
	g_autofree char *when = describe_window(inquiry, range);
	g_autofree char *contrast =
	        others.threads ? g_strdup_printf("; the other ranks %.0f%%", queued_percent(&others))
	                       : g_strdup("");
	ws_add_sentence(finding->evidence, "%s %s waited in the run queue %.0f%% of the time%s.", when, who,
	                queued_percent(&named), contrast);
}

/** Give @finding its window, the ranks of @lanes (NULL for all) that waited in it, and a sentence on that. */
static gboolean locate(const struct inquiry *inquiry, struct ws_slot_range range, GHashTable *lanes,
                       struct ws_finding *finding, GError **error)
{
	finding->start = ws_slots_time(&inquiry->use->slots, range.first);
	finding->end = ws_slots_time(&inquiry->use->slots, range.end);
	struct ws_selection selection = { .from = finding->start, .to = finding->end };
	g_autoptr(ws_times) window = ws_times_read(inquiry->job, &selection, error);
	if (!window)
		return FALSE;
	g_autofree double *queued = queued_by_rank(inquiry, window, lanes);
	name_ranks(inquiry->job, queued, finding);
	describe_wait(inquiry, window, range, finding);
	return TRUE;
}

static char *name_victims(const ws_job *job, const struct ws_finding *finding)
{
	return job->ranks->len == 1 ? g_strdup("the job") : ws_numbers_named(finding->ranks, "rank");
}

static void describe_culprit(const struct ws_culprit *culprit, struct ws_finding *cause)
{
	g_autofree char *cpus = ws_numbers_named(culprit->cpus, "CPU");
	g_autofree char *seconds = ws_format_seconds(culprit->seconds);
	g_autofree char *name = ws_shorten(culprit->name, NAME_COLUMNS);
	g_autofree char *company = culprit->processes > 1
	                                   ? g_strdup_printf(" and %u more like it", culprit->processes - 1)
	                                   : g_strdup("");
	ws_add_sentence(cause->evidence, "%s (pid %s)%s used %s of %s on %s meanwhile.", name, culprit->pid,
	                company, seconds, cpus, culprit->host);
}

static gboolean add_cause(const struct inquiry *inquiry, GError **error)
{
	struct ws_slot_range range = ws_slots_busy_range(&inquiry->use->slots, inquiry->waits->lost);
	double lost = MIN(ws_slots_sum(inquiry->waits->lost, range), inquiry->diagnosis->wall);
	if (!ws_diagnosis_mentions(inquiry->diagnosis, lost))
		return TRUE;
	g_autoptr(GPtrArray) culprits = ws_culprits_find(inquiry->job->run, inquiry->use, range, error);
	if (!culprits)
		return FALSE;
	if (culprits->len == 0)
		return TRUE;

	struct ws_finding *cause = ws_diagnosis_add_cause(inquiry->diagnosis, WS_CAUSE_CPU_CONTENTION, lost);
	if (!locate(inquiry, range, inquiry->waits->robbed_lanes, cause, error))
		return FALSE;
	const struct ws_culprit *worst = culprits->pdata[0];
	for (guint i = 0; i < MIN(culprits->len, MOST_CULPRITS); i++) {
		const struct ws_culprit *culprit = culprits->pdata[i];
		if (culprit->blamed >= NOTABLE_SHARE * worst->blamed)
			describe_culprit(culprit, cause);
	}

	g_autofree char *victims = name_victims(inquiry->job, cause);
	g_autofree char *cpus = ws_numbers_named(worst->cpus, "CPU");
	g_autofree char *name = ws_shorten(worst->name, NAME_COLUMNS);
	cause->headline = g_strdup_printf("%s had to share %s CPU%s", victims,
	                                  g_hash_table_size(cause->ranks) > 1 ? "their" : "its",
	                                  ws_plural(g_hash_table_size(worst->cpus)));
	cause->culprit = g_strdup_printf("%s (pid %s)", worst->name, worst->pid);
	cause->advice = g_strdup_printf("ask for the node exclusively, or keep %s off %s", name, cpus);
	return TRUE;
}

static void describe_crowding(const struct ws_cpu_waits *waits, struct ws_finding *symptom)
{
	long cpus = MAX(lround(waits->crowd_cpus), 1);
	long threads = MAX(lround(waits->crowd_threads), cpus + 1);
	ws_add_sentence(symptom->evidence,
	                "%ld threads of the job shared %ld CPU%s, so they waited for each other.", threads,
	                cpus, ws_plural(cpus));
	symptom->advice = g_strdup("give the job more CPUs, or start fewer threads or ranks");
}

static void describe_throttling(struct ws_finding *symptom)
{
	ws_add_sentence(symptom->evidence,
	                "The job's cgroup was throttled meanwhile: it had used up its CPU quota.");
	g_free(symptom->advice);
	symptom->advice = g_strdup("raise the CPU quota (cpu.max), or start fewer threads or ranks");
}

/** Say what was seen of a wait that no outside process explains, without naming a cause. */
static void describe_unexplained(const struct inquiry *inquiry, struct ws_finding *symptom,
                                 double unexplained)
{
	const struct ws_cpu_waits *waits = inquiry->waits;
	bool crowded = waits->crowded >= NOTABLE_SHARE * unexplained;
	bool throttled = waits->throttled >= NOTABLE_SHARE * unexplained;
	if (crowded)
		describe_crowding(waits, symptom);
	if (throttled)
		describe_throttling(symptom);

	GPtrArray *missing = inquiry->diagnosis->missing;
	const ws_run *run = inquiry->job->run;
	const char *reason = ws_absence_reason(run, "node");
	if (!reason)
		reason = ws_missing_reason(run, WS_SOURCE_NODE_PREFIX "processes");
	if (reason)
		ws_add_sentence(missing,
		                "The CPU time of other processes: %s. Record again with the node source.",
		                reason);

	if (crowded || throttled) {
		ws_add_sentence(missing, "A run with %s, to tell how much time that would give back.",
		                throttled ? "a higher CPU quota" : "a CPU for each thread");
	} else if (reason) {
		ws_add_sentence(symptom->evidence,
		                "Other processes were not recorded, so none can be named.");
	} else {
		ws_add_sentence(symptom->evidence,
		                "No other process was seen using those CPUs enough to explain it.");
		ws_add_sentence(missing,
		                "Who had the CPUs. Processes in other containers, hidden by hidepid or very "
		                "short-lived are not seen: record from outside the container, or as root.");
	}
}

static gboolean add_symptom(const struct inquiry *inquiry, GError **error)
{
	ws_diagnosis *diagnosis = inquiry->diagnosis;
	struct ws_slot_range range = ws_slots_busy_range(&inquiry->use->slots, inquiry->waits->waited);
	double waited = MIN(ws_slots_sum(inquiry->waits->waited, range), diagnosis->wall);
	if (!ws_diagnosis_counts(diagnosis, waited) && diagnosis->causes->len == 0)
		return TRUE;

	struct ws_finding *symptom = ws_diagnosis_add_symptom(diagnosis, "runqueue-wait", waited);
	if (!locate(inquiry, range, NULL, symptom, error))
		return FALSE;
	if (g_hash_table_size(symptom->ranks) < inquiry->job->ranks->len)
		symptom->name = "straggler";
	g_autofree char *victims = name_victims(inquiry->job, symptom);
	symptom->headline = g_strdup_printf("%s waited for a CPU", victims);

	// Beside a cause, what is left may be only the error of sampling other processes, unless it has a
	// reason.
	double unexplained = ws_slots_sum(inquiry->waits->unexplained, range);
	double with_reason = MIN(inquiry->waits->crowded + inquiry->waits->throttled, unexplained);
	symptom->unexplained =
	        ws_diagnosis_counts(diagnosis, diagnosis->causes->len ? with_reason : unexplained);
	if (symptom->unexplained)
		describe_unexplained(inquiry, symptom, unexplained);
	return TRUE;
}

static void describe_calm(const struct inquiry *inquiry)
{
	ws_diagnosis *diagnosis = inquiry->diagnosis;
	struct ws_slot_range all = { .end = inquiry->use->slots.count };
	double waited = ws_slots_sum(inquiry->waits->waited, all);
	double percent = ws_percent(waited, diagnosis->wall);
	g_autofree char *seconds = ws_format_seconds(waited);
	if (!ws_diagnosis_counts(diagnosis, waited) && percent >= 100 * diagnosis->threshold)
		ws_add_sentence(diagnosis->checked,
		                "Waiting for a CPU took %s, which is too little to judge.", seconds);
	else
		ws_add_sentence(diagnosis->checked, "Waiting for a CPU took %s (%.1f%% of the run)%s.",
		                seconds, percent,
		                percent >= 100 * diagnosis->threshold ? ", for several minor reasons" : "");
}

gboolean ws_check_cpu_contention(const ws_job *job, const ws_times *times, ws_diagnosis *diagnosis,
                                 GError **error)
{
	if (!times->all_working.threads || !(diagnosis->wall > 0)) {
		const char *reason = ws_absence_reason(job->run, "time");
		diagnosis->unchecked = true;
		if (job->numbering == WS_NUMBERING_LOST) // The run's shortfalls say so.
			return TRUE;
		ws_add_sentence(diagnosis->missing,
		                "The times of the ranks' threads: %s. Record again with the time source.",
		                reason ? reason : "the run has none");
		return TRUE;
	}

	g_autoptr(ws_cpu_use) use = ws_cpu_use_read(job, times, error);
	if (!use)
		return FALSE;
	g_auto(ws_cpu_waits) waits = { 0 };
	ws_cpu_waits_measure(&waits, use);
	struct inquiry inquiry = {
		.job = job, .times = times, .diagnosis = diagnosis, .use = use, .waits = &waits
	};
	if (!add_cause(&inquiry, error) || !add_symptom(&inquiry, error))
		return FALSE;
	describe_calm(&inquiry);
	return TRUE;
}
