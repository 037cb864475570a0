#include "analyze/endings.h"

#include <string.h>

#include "analyze/rank_facts.h"
#include "analyze/screen.h"
#include "analyze/words.h"
#include "model/names.h"

#define FAILURES_SHOWN 3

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

/** Processes that ended in the same way, given by the first of them and all their ranks. */
struct failure {
	const struct ws_process *process;
	char *ending;
	GHashTable *ranks;
};

static void free_failure(void *data)
{
	struct failure *failure = data;
	g_free(failure->ending);
	g_hash_table_unref(failure->ranks);
	g_free(failure);
}

static void add_failure(GPtrArray *failures, const ws_run *run, const struct ws_process *process)
{
	g_autofree char *ending = describe_ending(run, process->id);
	for (guint i = 0; i < failures->len; i++) {
		struct failure *failure = failures->pdata[i];
		if (failure->process->role == process->role && g_str_equal(failure->ending, ending)) {
			ws_numbers_add(failure->ranks, process->rank->number);
			return;
		}
	}
	struct failure *failure = g_new(struct failure, 1);
	*failure = (struct failure){ process, g_steal_pointer(&ending), g_hash_table_new(NULL, NULL) };
	ws_numbers_add(failure->ranks, process->rank->number);
	g_ptr_array_add(failures, failure);
}

void ws_append_endings(GString *out, const ws_job *job, bool colour)
{
	const ws_run *run = job->run;
	enum ws_tone tone = colour ? WS_TONE_BAD : WS_TONE_PLAIN;
	g_autofree char *job_ending = ws_ended_badly(run, WS_RUN) ? describe_ending(run, WS_RUN) : NULL;
	if (job_ending)
		ws_screen_heading(out, tone, "The job failed: %s.", job_ending);

	g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(free_failure);
	for (guint i = 0; i < job->processes->len; i++) {
		if (is_failure(run, job->processes->pdata[i]))
			add_failure(failures, run, job->processes->pdata[i]);
	}
	for (guint i = 0; i < MIN(failures->len, FAILURES_SHOWN); i++) {
		const struct failure *failure = failures->pdata[i];
		g_autofree char *ranks = ws_numbers_named(failure->ranks, "rank");
		const char *name = failure->process->name ? failure->process->name : "a process";
		if (failure->process->role == WS_ROLE_CHILD)
			ws_screen_heading(out, tone, "%s, started by %s: %s.", name, ranks, failure->ending);
		else if (job->ranks->len > 1 || g_strcmp0(job_ending, failure->ending) != 0)
			ws_screen_heading(out, tone, "In %s: %s.", ranks, failure->ending);
	}
	if (failures->len > FAILURES_SHOWN)
		ws_screen_detail(out, "Others failed too: see 'whyslow report processes'.");
}
