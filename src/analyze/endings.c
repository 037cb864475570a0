#include "analyze/endings.h"

#include <string.h>

#include "analyze/rank_facts.h"
#include "analyze/screen.h"
#include "analyze/words.h"
#include "model/names.h"
#include "model/variant.h"

#define FAILURES_SHOWN 3
#define RECORD_TYPE "a(bayayai)" // The fields of each struct failure.

static char *describe_ending(const ws_run *run, ws_id resource)
{
	const char *ending = ws_run_attribute(run, resource, WS_KEY_ENDING);
	if (ending)
		return g_strdup(ending);
	return g_strdup_printf("exited with status %s", ws_run_attribute(run, resource, WS_KEY_STATUS));
}

static bool was_killed(const ws_run *run, const struct ws_process *process)
{
	const char *ending = ws_run_attribute(run, process->id, WS_KEY_ENDING);
	return ending && g_str_has_prefix(ending, "killed");
}

/** A child's exit code is for its parent to judge, and so is the SIGPIPE or SIGTERM that tells it to stop. */
static bool is_failure(const ws_run *run, const struct ws_process *process)
{
	if (!process->rank || !ws_ended_badly(run, process->id))
		return false;
	if (process->role == WS_ROLE_RANK)
		return true;
	const char *ending = ws_run_attribute(run, process->id, WS_KEY_ENDING);
	return was_killed(run, process) && !strstr(ending, "SIGPIPE") && !strstr(ending, "SIGTERM");
}

/** Processes that ended in the same way. */
struct failure {
	bool of_child;
	char *name; // Of the first.
	char *ending;
	GHashTable *ranks;
};

static void free_failure(void *data)
{
	struct failure *failure = data;
	g_free(failure->name);
	g_free(failure->ending);
	g_hash_table_unref(failure->ranks);
	g_free(failure);
}

/** The set of the ranks that failed so, which is made if there is none. */
static GHashTable *ranks_failing(GPtrArray *failures, bool of_child, const char *name, const char *ending)
{
	for (guint i = 0; i < failures->len; i++) {
		struct failure *failure = failures->pdata[i];
		if (failure->of_child == of_child && g_str_equal(failure->ending, ending))
			return failure->ranks;
	}
	struct failure *failure = g_new(struct failure, 1);
	*failure =
	        (struct failure){ of_child, g_strdup(name), g_strdup(ending), g_hash_table_new(NULL, NULL) };
	g_ptr_array_add(failures, failure);
	return failure->ranks;
}

static GVariant *measure(const ws_job *job, G_GNUC_UNUSED const ws_times *times, G_GNUC_UNUSED GError **error)
{
	g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(free_failure);
	for (guint i = 0; i < job->processes->len; i++) {
		const struct ws_process *process = job->processes->pdata[i];
		if (!is_failure(job->run, process))
			continue;
		g_autofree char *ending = describe_ending(job->run, process->id);
		GHashTable *ranks = ranks_failing(failures, process->role == WS_ROLE_CHILD,
		                                  ws_or_empty(process->name), ending);
		ws_numbers_add(ranks, process->rank->number);
	}

	GVariantBuilder record;
	g_variant_builder_init(&record, G_VARIANT_TYPE(RECORD_TYPE));
	for (guint i = 0; i < failures->len; i++) {
		const struct failure *failure = failures->pdata[i];
		g_autoptr(GArray) ranks = ws_numbers_sorted(failure->ranks);
		g_variant_builder_add(&record, "(b^ay^ay@ai)", failure->of_child, failure->name,
		                      failure->ending, ws_pack_ints(ranks));
	}
	return g_variant_builder_end(&record);
}

const struct ws_record_kind ws_endings_record = { .name = "endings",
	                                          .type = RECORD_TYPE,
	                                          .measure = measure };

static void add_failures(GPtrArray *failures, GVariant *record)
{
	GVariantIter each;
	g_variant_iter_init(&each, record);
	gboolean of_child;
	const char *name;
	const char *ending;
	GVariantIter *numbers;
	while (g_variant_iter_next(&each, "(b^&ay^&ayai)", &of_child, &name, &ending, &numbers)) {
		GHashTable *ranks = ranks_failing(failures, of_child, name, ending);
		for (int number; g_variant_iter_next(numbers, "i", &number);)
			ws_numbers_add(ranks, number);
		g_variant_iter_free(numbers);
	}
}

void ws_append_endings(GString *out, const ws_run *run, const ws_digest *digest, bool colour)
{
	enum ws_tone tone = colour ? WS_TONE_BAD : WS_TONE_PLAIN;
	g_autofree char *job_ending = ws_ended_badly(run, WS_RUN) ? describe_ending(run, WS_RUN) : NULL;
	if (job_ending)
		ws_screen_heading(out, tone, "The job failed: %s.", job_ending);

	g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(free_failure);
	g_autoptr(GPtrArray) records = ws_digest_records(digest, &ws_endings_record);
	for (guint i = 0; i < records->len; i++)
		add_failures(failures, records->pdata[i]);
	for (guint i = 0; i < MIN(failures->len, FAILURES_SHOWN); i++) {
		const struct failure *failure = failures->pdata[i];
		g_autofree char *ranks = ws_numbers_named(failure->ranks, "rank");
		const char *name = *failure->name ? failure->name : "a process";
		if (failure->of_child)
			ws_screen_heading(out, tone, "%s, started by %s: %s.", name, ranks, failure->ending);
		else if (ws_run_roster(run)->ranks->len > 1 || g_strcmp0(job_ending, failure->ending) != 0)
			ws_screen_heading(out, tone, "In %s: %s.", ranks, failure->ending);
	}
	if (failures->len > FAILURES_SHOWN)
		ws_screen_detail(out, "Others failed too: see 'whyslow report processes'.");
}
