// An LDMS sampler's CSV: a row for each reading of each host, of any number of jobs.
#include <string.h>

#include "import/formats/ldms_fields.h"
#include "import/formats/ldms_hosts.h"
#include "import/importer.h"
#include "import/series.h"
#include "import/words.h"
#include "model/names.h"

#define NO_JOB "0"
#define NO_CPU (-1)
#define MOST_JOBS 100000

// Rows that name no job are kept for so long before and after it.
#define MARGIN (300 * WS_NS_PER_S)

/** A column of numbers. */
struct column {
	int place;
	int cpu;
	struct ws_ldms_meaning meaning;
};

/** One host, or one device or file system of it. */
struct subject {
	size_t last_length; // Of its latest row's last field.
	guint series[];     // By column.
};

typedef struct {
	ws_input *input;
	ws_csv *csv;
	const struct ws_ldms_sampler *sampler;
	GPtrArray *headings;
	int time; // These are places in a row, or -1.
	int job_id;
	int producer;
	int device;
	int size;           // Of a row; 0 until the first is seen.
	size_t last_length; // Of the latest row's last field, by which a cut one is told.
	GArray *columns;
	GHashTable *subjects;
} reading;

static void clear_column(void *data)
{
	struct column *column = data;
	g_free((char *)column->meaning.metric.name);
}

static void clear_reading(reading *rows)
{
	ws_csv_free(rows->csv);
	g_clear_pointer(&rows->headings, g_ptr_array_unref);
	g_clear_pointer(&rows->columns, g_array_unref);
	g_clear_pointer(&rows->subjects, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading, clear_reading)

static int find_time(const ws_csv *csv)
{
	int place = ws_csv_find(csv, "timestamp");
	return place >= 0 ? place : ws_csv_find(csv, "Time");
}

static bool is_header(const ws_csv *csv)
{
	return find_time(csv) >= 0 && ws_csv_find(csv, "component_id") >= 0;
}

static bool recognise(ws_input *head)
{
	g_autoptr(ws_csv) csv = ws_csv_open(head, is_header);
	return csv;
}

static gboolean begin(reading *rows, ws_input *input, GError **error)
{
	rows->input = input;
	rows->headings = g_ptr_array_new_with_free_func(g_free);
	rows->columns = g_array_new(FALSE, FALSE, sizeof(struct column));
	g_array_set_clear_func(rows->columns, clear_column);
	rows->last_length = SIZE_MAX;
	rows->csv = ws_csv_open(input, is_header);
	if (!rows->csv)
		return ws_input_fail(input, error, "there is no header with timestamp and component_id");
	rows->sampler = ws_ldms_sampler_of(rows->csv);
	rows->time = find_time(rows->csv);
	rows->job_id = ws_csv_find(rows->csv, "job_id");
	rows->device = ws_csv_find(rows->csv, "fs_name");
	rows->producer = ws_csv_find(rows->csv, "ProducerName");
	if (rows->producer < 0)
		rows->producer = ws_csv_find(rows->csv, "component_id");

	for (int i = 0; i < ws_csv_filled_size(rows->csv); i++) {
		const char *heading = ws_csv_field(rows->csv, i);
		g_ptr_array_add(rows->headings, g_strdup(heading + strspn(heading, "#")));
	}
	return TRUE;
}

static const char *job_id_of(const reading *rows)
{
	const char *id = ws_csv_name(rows->csv, rows->job_id);
	return *id ? id : NO_JOB;
}

static gboolean read_time(const reading *rows, int64_t *time, GError **error)
{
	if (ws_csv_size(rows->csv) < (int)rows->headings->len)
		return ws_input_fail(rows->input, error, "the row has only %d of the header's %u fields",
		                     ws_csv_size(rows->csv), rows->headings->len);
	if (!*ws_csv_field(rows->csv, rows->producer))
		return ws_input_fail(rows->input, error, "the row names no component");
	return ws_csv_time(rows->csv, rows->time, time, error);
}

static gboolean survey(ws_input *input, GPtrArray *clues, GError **error)
{
	g_auto(reading) rows = { 0 };
	if (!begin(&rows, input, error))
		return FALSE;
	g_autoptr(GHashTable) by_job = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	while (ws_csv_next(rows.csv, error)) {
		int64_t time = 0;
		if (!read_time(&rows, &time, error))
			return FALSE;
		const char *id = job_id_of(&rows);
		ws_clue *clue = g_hash_table_lookup(by_job, id);
		if (!clue && clues->len == MOST_JOBS)
			return ws_input_fail(input, error, "the file has more than the limit of %d jobs",
			                     MOST_JOBS);
		if (!clue) {
			clue = ws_clue_add(clues, WS_OBSERVES);
			clue->part = g_strdup(id);
			clue->job_id = g_str_equal(id, NO_JOB) ? NULL : g_strdup(id);
			clue->start = time;
			g_hash_table_insert(by_job, clue->part, clue);
		}
		clue->start = MIN(clue->start, time);
		clue->seen_until = MAX(clue->seen_until, time);
		const char *producer = ws_csv_name(rows.csv, rows.producer);
		if (g_hash_table_add(named, g_strconcat(id, " ", producer, NULL)))
			g_ptr_array_add(clue->names, g_strdup(producer));
	}
	return !*error;
}

static bool is_bookkeeping(const char *heading)
{
	static const char *const names[] = { "timestamp",    "time",   "time_usec", "producername",
		                             "component_id", "job_id", "app_id",    "fs_name",
		                             "llite",        "schema", "",          NULL };
	g_autofree char *lower = g_ascii_strdown(heading, -1);
	return g_strv_contains(names, lower);
}

static bool is_per_core(const char *heading)
{
	return g_ascii_strncasecmp(heading, WS_LDMS_PER_CORE, strlen(WS_LDMS_PER_CORE)) == 0;
}

/** Such a heading stands for one field for each CPU. */
static bool is_array(const char *heading)
{
	return is_per_core(heading) && !g_ascii_isdigit(heading[strlen(heading) - 1]);
}

static void add_column(reading *rows, const ws_import_job *job, const char *heading, int place, int cpu)
{
	g_autofree char *field =
	        g_strdup(is_per_core(heading) ? heading + strlen(WS_LDMS_PER_CORE) : heading);
	if (is_per_core(heading) && cpu == NO_CPU) {
		cpu = (int)ws_host_number(field);
		for (size_t end = strlen(field); end > 0 && strchr("0123456789#", field[end - 1]); end--)
			field[end - 1] = '\0';
	}
	// A recorded run has its own readings under its own metrics.
	g_autofree char *other_name = ws_ldms_name_from_path(ws_input_name(rows->input));
	struct column column = { place, cpu,
		                 ws_ldms_meaning_of(rows->sampler, other_name, field, job->recorded) };
	g_array_append_val(rows->columns, column);
}

/** Text in a field that whyslow has a metric for is damage, which reading the row will name. */
static void add_scalar(reading *rows, ws_import_job *job, const char *heading, int place)
{
	double value;
	bool is_text = *ws_csv_field(rows->csv, place) && !ws_csv_number(rows->csv, place, &value, NULL);
	if (!is_text || ws_ldms_has_metric(rows->sampler, heading))
		add_column(rows, job, heading, place, NO_CPU);
	else if (!rows->sampler && rows->device < 0)
		rows->device = place;
	else
		ws_import_warn(job, "%s: the column %.40s begins with text, and was left out",
		               ws_input_name(rows->input), heading);
}

/** Only the first row tells how long the arrays are, and which fields are text. */
static gboolean lay_out(reading *rows, ws_import_job *job, GError **error)
{
	int headings = (int)rows->headings->len;
	int arrays = 0;
	for (int i = 0; i < headings; i++)
		arrays += is_array(rows->headings->pdata[i]);
	rows->size = arrays ? ws_csv_filled_size(rows->csv) : headings;
	int in_arrays = rows->size - (headings - arrays);
	if (arrays && (in_arrays <= 0 || in_arrays % arrays != 0))
		return ws_input_fail(rows->input, error,
		                     "%d fields don't divide among the header's %d arrays", in_arrays,
		                     arrays);

	int cpus = arrays ? in_arrays / arrays : 0;
	for (int i = 0, place = 0; i < headings; i++) {
		const char *heading = rows->headings->pdata[i];
		if (is_array(heading)) {
			for (int cpu = 0; cpu < cpus; cpu++)
				add_column(rows, job, heading, place++, cpu);
			continue;
		}
		if (is_bookkeeping(heading) && place != i && *heading)
			return ws_input_fail(rows->input, error,
			                     "the column %.40s must come before the arrays", heading);
		if (!is_bookkeeping(heading))
			add_scalar(rows, job, heading, place);
		place++;
	}
	return TRUE;
}

static struct subject *subject_of(reading *rows, ws_import_job *job, const char *host_name)
{
	const char *device = ws_csv_field(rows->csv, rows->device);
	g_autofree char *key = g_strconcat(host_name, "\n", device, NULL);
	struct subject *subject = g_hash_table_lookup(rows->subjects, key);
	if (subject)
		return subject;
	ws_id host = ws_import_host(job, host_name);
	const char *type = rows->sampler ? WS_FILE_SYSTEM : WS_DEVICE;
	ws_id whole = *device ? ws_batch_resource(job->batch, host, type, device) : host;
	subject = g_malloc0(sizeof(*subject) + rows->columns->len * sizeof(guint));
	for (guint i = 0; i < rows->columns->len; i++) {
		const struct column *column = &g_array_index(rows->columns, struct column, i);
		g_autofree char *cpu = column->cpu == NO_CPU ? NULL : g_strdup_printf("%d", column->cpu);
		ws_id resource = cpu ? ws_batch_resource(job->batch, host, WS_CPU, cpu) : whole;
		subject->series[i] = ws_import_series(job, resource, &column->meaning.metric);
	}
	g_hash_table_insert(rows->subjects, g_steal_pointer(&key), subject);
	ws_import_flush(job);
	return subject;
}

static gboolean take_row(reading *rows, ws_import_job *job, const char *host, int64_t time, GError **error)
{
	if (!rows->size && !lay_out(rows, job, error))
		return FALSE;
	if (ws_csv_size(rows->csv) < rows->size || ws_csv_filled_size(rows->csv) > rows->size)
		return ws_input_fail(rows->input, error, "the row has %d fields, and should have %d",
		                     ws_csv_filled_size(rows->csv), rows->size);
	struct subject *subject = subject_of(rows, job, host);
	size_t last_length = strlen(ws_csv_field(rows->csv, rows->size - 1));
	size_t expected = subject->last_length ? subject->last_length : rows->last_length;
	if (ws_input_line_is_open(rows->input) && last_length < expected)
		return ws_input_cut_short(rows->input, error);
	subject->last_length = last_length;
	rows->last_length = last_length;

	for (guint i = 0; i < rows->columns->len; i++) {
		const struct column *column = &g_array_index(rows->columns, struct column, i);
		double value;
		if (!*ws_csv_field(rows->csv, column->place))
			continue;
		// The samplers that whyslow knows have only whole numbers.
		gboolean is_read = rows->sampler ? ws_csv_count(rows->csv, column->place, &value, error)
		                                 : ws_csv_number(rows->csv, column->place, &value, error);
		if (!is_read)
			return FALSE;
		ws_import_point(job, subject->series[i], time, value * column->meaning.scale);
	}
	return TRUE;
}

static bool is_near(const ws_import_job *job, const ws_clue *clue, int64_t time)
{
	int64_t start = job->recorded ? ws_run_start(job->recorded) : job->start;
	int64_t end = job->recorded ? ws_run_end(job->recorded) : job->start + job->duration;
	bool has_end = job->recorded || job->duration >= 0;
	return clue->job_id || !start || (time >= start - MARGIN && (!has_end || time <= end + MARGIN));
}

static gboolean read_ldms(ws_input *input, const ws_clue *clue, ws_import_job *job, GError **error)
{
	g_auto(reading) rows = { .subjects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
	if (!begin(&rows, input, error))
		return FALSE;
	g_autoptr(GHashTable) hosts = ws_ldms_match_hosts(job, clue->names, clue->job_id);
	if (g_hash_table_size(hosts) == 0)
		ws_import_warn(job, "the rows of %s that name no job are of none of its known hosts",
		               ws_input_name(input));
	while (ws_csv_next(rows.csv, error)) {
		int64_t time = 0;
		if (!read_time(&rows, &time, error))
			return FALSE;
		const char *host = g_hash_table_lookup(hosts, ws_csv_name(rows.csv, rows.producer));
		bool is_ours = host && g_str_equal(job_id_of(&rows), clue->part) && is_near(job, clue, time);
		if (is_ours && !take_row(&rows, job, host, time, error))
			return FALSE;
	}
	return !*error;
}

const struct ws_importer ws_importer_ldms = {
	.name = "ldms", .recognise = recognise, .survey = survey, .read = read_ldms
};
