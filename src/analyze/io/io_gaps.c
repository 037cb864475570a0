#include "analyze/io/io_gaps.h"

#include "model/format.h"
#include "model/io.h"
#include "model/names.h"

struct reading {
	struct ws_io_gaps *gaps;
	const ws_job *job;
	const struct ws_selection *window;
	GHashTable *ranks;
};

void ws_io_gaps_clear(struct ws_io_gaps *gaps)
{
	g_free(gaps->unseen);
	g_free(gaps->unprobed_name);
	g_free(gaps->unprobed_reason);
	*gaps = (struct ws_io_gaps){ 0 };
}

static bool is_chosen(const struct reading *reading, const struct ws_process *process)
{
	const struct ws_rank *rank = process->rank;
	return !reading->ranks ||
	       (rank && g_hash_table_contains(reading->ranks, GINT_TO_POINTER(rank->number)));
}

/** What is said of a launcher's tree of processes may be true of any rank. */
static bool may_concern_chosen(const struct reading *reading, const struct ws_process *process)
{
	return !process->rank || is_chosen(reading, process);
}

static void add_count(struct ws_io_gaps *gaps, const char *metric, double value)
{
	if (g_str_equal(metric, WS_METRIC_IO_CALLS))
		gaps->calls += value;
	else if (g_str_equal(metric, WS_METRIC_IO_OVER_BUDGET))
		gaps->over_budget += value;
	else if (g_str_equal(metric, WS_METRIC_IO_NO_ROOM))
		gaps->no_room += value;
	else if (g_str_equal(metric, WS_METRIC_IO_WITHOUT_NAME))
		gaps->without_name += value;
	else if (g_str_equal(metric, WS_METRIC_IO_UNFINISHED))
		gaps->unfinished += value;
}

static bool is_instant_outside(const struct ws_result *result, const struct ws_selection *window)
{
	if (!window || result->start == 0 || result->end != result->start)
		return false;
	return result->end <= window->from || (window->to && result->end > window->to);
}

static void add_result(const struct ws_result *result, void *data)
{
	const struct reading *reading = data;
	const struct ws_thread *thread = ws_job_thread_of(reading->job, result);
	if (thread && is_chosen(reading, thread->process) && !is_instant_outside(result, reading->window))
		add_count(reading->gaps, result->metric, ws_result_within(result, reading->window));

	const struct ws_process *process =
	        result->focus_size ? ws_job_process(reading->job, result->focus[0]) : NULL;
	if (!process || !may_concern_chosen(reading, process))
		return;
	if (g_str_equal(result->metric, WS_METRIC_IO_UNATTRIBUTED_READ))
		reading->gaps->unattributed_read += result->value;
	else if (g_str_equal(result->metric, WS_METRIC_IO_UNATTRIBUTED_WRITE))
		reading->gaps->unattributed_write += result->value;
}

static void add_process(const struct reading *reading, const struct ws_process *process)
{
	struct ws_io_gaps *gaps = reading->gaps;
	const ws_run *run = reading->job->run;
	if (!gaps->unseen && may_concern_chosen(reading, process))
		gaps->unseen = g_strdup(ws_run_attribute(run, process->id, WS_KEY_UNSEEN_IO));
	const char *no_probe = ws_run_attribute(run, process->id, WS_KEY_NO_PROBE);
	if (!no_probe || !is_chosen(reading, process))
		return;
	if (gaps->unprobed == 0) {
		gaps->unprobed_name = g_strdup(process->name);
		gaps->unprobed_reason = g_strdup(no_probe);
	}
	gaps->unprobed++;
}

gboolean ws_io_gaps_add(struct ws_io_gaps *gaps, const ws_job *job, const struct ws_selection *window,
                        GHashTable *ranks, GError **error)
{
	struct reading reading = { .gaps = gaps, .job = job, .window = window, .ranks = ranks };
	for (guint i = 0; i < job->processes->len; i++)
		add_process(&reading, job->processes->pdata[i]);
	struct ws_selection selection = { .prefix = WS_METRIC_IO_PREFIX };
	struct ws_visitor visitor = { .result = add_result, .data = &reading };
	return ws_run_visit(job->run, &selection, &visitor, error);
}

char *ws_io_gaps_unattributed(const struct ws_io_gaps *gaps)
{
	g_autofree char *read = ws_format_bytes(gaps->unattributed_read);
	g_autofree char *written = ws_format_bytes(gaps->unattributed_write);
	if (gaps->unattributed_read > 0 && gaps->unattributed_write > 0)
		return g_strdup_printf("%s read and %s written", read, written);
	if (gaps->unattributed_read > 0)
		return g_strdup_printf("%s read", read);
	return gaps->unattributed_write > 0 ? g_strdup_printf("%s written", written) : NULL;
}

char *ws_io_gaps_explanation(const struct ws_io_gaps *gaps)
{
	GString *text = g_string_new(NULL);
	if (gaps->unseen)
		g_string_append_printf(text, "the job used %s", gaps->unseen);
	if (gaps->unprobed) {
		g_string_append_printf(text, "%sthere was no probe in %s", text->len ? "; " : "",
		                       gaps->unprobed_name ? gaps->unprobed_name : "a process");
		if (gaps->unprobed > 1)
			g_string_append_printf(text, " and %u more", gaps->unprobed - 1);
		g_string_append_printf(text, " (%s)", gaps->unprobed_reason);
	}
	if (text->len == 0)
		g_string_append(text, "raw system calls do that, for example");
	return g_string_free(text, FALSE);
}
