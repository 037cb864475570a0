#include "import/job.h"

#include <string.h>

#include "import/io/io.h"
#include "import/ranks.h"
#include "import/series.h"
#include "model/names.h"

#define ROWS_IN_BATCH 65536

ws_import_job *ws_import_job_new(const struct ws_import_sink *sink)
{
	ws_import_job *job = g_new(ws_import_job, 1);
	*job = (ws_import_job){
		.batch = ws_batch_new(),
		.duration = -1,
		.warnings = g_ptr_array_new_with_free_func(g_free),
		.formats = g_ptr_array_new(),
		.cuts = g_string_new(NULL),
		.claims = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.ranks = ws_import_ranks_new(),
	};
	if (sink)
		job->sink = *sink;
	return job;
}

void ws_import_job_free(ws_import_job *job)
{
	if (!job)
		return;
	ws_batch_free(job->batch);
	g_free(job->job_id);
	g_free(job->name);
	g_free(job->last_resort_name);
	g_free(job->command);
	ws_import_io_free(job->io);
	ws_import_series_free(job->series);
	g_ptr_array_unref(job->warnings);
	g_clear_error(&job->failure);
	g_ptr_array_unref(job->formats);
	g_string_free(job->cuts, TRUE);
	g_hash_table_unref(job->claims);
	g_datalist_clear(&job->states);
	ws_import_ranks_free(job->ranks);
	g_free(job);
}

static void pass_on(ws_import_job *job)
{
	if (!job->sink.write)
		return;
	if (!job->failure)
		job->sink.write(job->batch, job->sink.data, &job->failure);
	ws_batch_clear(job->batch);
}

void ws_import_flush(ws_import_job *job)
{
	const ws_batch *batch = job->batch;
	guint described = batch->resources->len + batch->attributes->len;
	if (described + batch->results->len + batch->events->len + batch->points->len >= ROWS_IN_BATCH)
		pass_on(job);
}

void ws_import_offer(char **field, const char *text)
{
	if (!*field && text && *text)
		*field = g_strdup(text);
}

void ws_import_warn(ws_import_job *job, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (ws_import_claim(job, "warning %s", text))
		g_ptr_array_add(job->warnings, g_steal_pointer(&text));
}

bool ws_import_claim(ws_import_job *job, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return g_hash_table_add(job->claims, text);
}

void ws_import_begin_file(ws_import_job *job, const char *format, const char *job_id)
{
	if (!g_ptr_array_find(job->formats, format, NULL))
		g_ptr_array_add(job->formats, (char *)format);
	ws_import_offer(&job->job_id, job_id);
}

void ws_import_note_cut(ws_import_job *job, const char *message)
{
	job->is_partial = true;
	ws_import_warn(job, "%s", message);
	g_string_append_printf(job->cuts, "%s%s", job->cuts->len ? "; " : "", message);
}

void ws_import_note_failure(ws_import_job *job, const GError *error)
{
	if (!job->failure)
		job->failure = g_error_copy(error);
}

static void write_list(ws_batch *batch, const char *key, const GPtrArray *items, const char *separator)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (guint i = 0; i < items->len; i++)
		g_string_append_printf(text, "%s%s", i ? separator : "", (const char *)items->pdata[i]);
	if (text->len)
		ws_batch_attribute(batch, WS_RUN, key, text->str);
}

/** NULL if there is no command, or Darshan has put a number in its place. */
static char *program_name(const char *command)
{
	if (!command || !command[strspn(command, "0123456789")])
		return NULL;
	g_autofree char *program = g_strndup(command, strcspn(command, " "));
	return g_path_get_basename(program);
}

static void describe_run(ws_import_job *job)
{
	if (!job->name)
		job->name = program_name(job->command);
	ws_import_offer(&job->name, job->last_resort_name);
	if (job->name)
		ws_batch_attribute(job->batch, WS_RUN, WS_KEY_NAME, job->name);
	if (job->command)
		ws_batch_attribute(job->batch, WS_RUN, WS_KEY_COMMAND, job->command);
	if (job->job_id)
		ws_batch_attribute(job->batch, WS_RUN, WS_KEY_JOB_ID, job->job_id);
	if (job->duration < 0)
		return;
	ws_batch_metric(job->batch, WS_METRIC_WALL, "s", WS_GAUGE);
	ws_batch_amount(job->batch, WS_RUN, WS_METRIC_WALL, job->start,
	                job->start ? job->start + job->duration : 0, ws_seconds(job->duration));
}

gboolean ws_import_job_finish(ws_import_job *job, GError **error)
{
	ws_import_io_finish(job);
	ws_import_series_finish(job);

	// WS_KEY_IMPORTED is how a reader tells that what a recorder would have measured is missing.
	bool was_recorded = job->recorded;
	if (!was_recorded) {
		ws_import_ranks_finish(job);
		describe_run(job);
	}
	write_list(job->batch, was_recorded ? WS_KEY_IMPORT_ADDED : WS_KEY_IMPORTED, job->formats, " ");
	write_list(job->batch, WS_KEY_IMPORT_WARNINGS, job->warnings, "; ");
	if (job->cuts->len)
		ws_batch_missing(job->batch, WS_RUN, WS_SOURCE_DAMAGE, job->cuts->str);
	pass_on(job);
	if (!job->failure)
		return TRUE;
	g_propagate_error(error, g_steal_pointer(&job->failure));
	return FALSE;
}
