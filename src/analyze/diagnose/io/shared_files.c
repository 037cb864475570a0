// Files whose record is a sum over all ranks. Of single ranks it gives only the slowest.
#include <math.h>

#include "analyze/diagnose/io/survey.h"
#include "model/names.h"

#define DARSHAN_PREFIX "POSIX_"
#define SLOWEST_RANK DARSHAN_PREFIX "SLOWEST_RANK"
#define SLOWEST_BYTES DARSHAN_PREFIX "SLOWEST_RANK_BYTES"
#define SLOWEST_SECONDS DARSHAN_PREFIX "F_SLOWEST_RANK_TIME"

struct row {
	struct ws_key key; // The file.
	const struct ws_thread *thread;
	struct ws_shared_file file;
	double write_seconds;
	double read_seconds;
};

struct reading {
	const struct ws_survey *survey;
	ws_sums *rows;
};

static void add_total(const struct reading *reading, struct row *row, const struct ws_result *result)
{
	enum ws_io_counter counter = ws_io_counter_of_metric(result->metric);
	if (counter == WS_IO_READ_BYTES || counter == WS_IO_WRITE_BYTES)
		row->file.bytes += result->value;
	if (counter != WS_IO_READ_TIME && counter != WS_IO_WRITE_TIME && counter != WS_IO_META_TIME)
		return;
	row->file.seconds += result->value;
	row->read_seconds += counter == WS_IO_READ_TIME ? result->value : 0;
	row->write_seconds += counter == WS_IO_WRITE_TIME ? result->value : 0;
	row->file.start =
	        fmin(row->file.start, MAX(ws_seconds(result->start - reading->survey->slots.start), 0));
	row->file.end = fmax(row->file.end, ws_seconds(result->end - reading->survey->slots.start));
}

static void take_result(const struct ws_result *result, void *data)
{
	struct reading *reading = data;
	const ws_job *job = reading->survey->job;
	const struct ws_thread *thread =
	        result->focus_size == 2 ? ws_job_thread(job, result->focus[0]) : NULL;
	int64_t ranks;
	if (!thread || thread->process->rank ||
	    !ws_attribute_integer(job->run, thread->process->id, WS_KEY_ALL_RANKS, &ranks))
		return;
	struct row *row = ws_sums_row(reading->rows, (struct ws_key){ .first = result->focus[1] });
	if (!row->thread)
		row->file =
		        (struct ws_shared_file){ .start = NAN, .ranks = (int32_t)CLAMP(ranks, 1, INT32_MAX) };
	row->thread = thread;
	if (g_str_equal(result->metric, SLOWEST_RANK))
		row->file.rank = (int32_t)CLAMP(result->value, 0, INT32_MAX);
	else if (g_str_equal(result->metric, SLOWEST_BYTES))
		row->file.slowest_bytes = result->value;
	else if (g_str_equal(result->metric, SLOWEST_SECONDS))
		row->file.slowest_seconds = result->value;
	else
		add_total(reading, row, result);
}

gboolean ws_survey_shared_files(struct ws_survey *survey, GError **error)
{
	const ws_run *run = survey->job->run;
	g_autoptr(ws_sums) rows = ws_sums_new(sizeof(struct row));
	struct ws_visitor visitor = { .result = take_result, .data = &(struct reading){ survey, rows } };
	if (!ws_run_visit(run, &(struct ws_selection){ .prefix = WS_FILE_METRIC_PREFIX }, &visitor, error) ||
	    !ws_run_visit(run, &(struct ws_selection){ .prefix = DARSHAN_PREFIX }, &visitor, error))
		return FALSE;
	for (guint i = 0; i < rows->rows->len; i++) {
		struct row *row = rows->rows->pdata[i];
		const struct ws_resource *file = ws_run_resource(run, row->key.first);
		if (!file || !(row->file.slowest_seconds > 0) || isnan(row->file.start))
			continue;
		row->file.op = row->write_seconds >= row->read_seconds ? WS_IO_WRITE : WS_IO_READ;
		row->file.host = ws_survey_host(survey, row->thread->process);
		row->file.file = ws_survey_file(survey, file);
		g_array_append_val(survey->outline->shared_files, row->file);
	}
	return TRUE;
}
