// A plain CSV of results: a row for each result, or a row for each run or context and a column for each
// metric.
#include <math.h>

#include "import/csv.h"
#include "import/importer.h"
#include "import/stated.h"
#include "import/words.h"
#include "model/error.h"
#include "model/names.h"

// The file is read once for each.
#define MOST_RUNS 10000
#define MOST_COLUMNS 10000
#define WHOLE_RUN "run" // The context that `report results` gives the run's own.
#define UNNAMED_TOOL "csv"

enum role {
	RUN,
	CONTEXT,
	HOST,
	METRIC,
	VALUE,
	UNIT,
	TOOL,
	ROLES,
};

#define MOST_HEADINGS 6

static const char *const headings[ROLES][MOST_HEADINGS] = {
	[RUN] = { "run", "execution", "experiment" },
	[CONTEXT] = { "context", "function", "region", "name" },
	[HOST] = { "host" },
	[METRIC] = { "metric" },
	[VALUE] = { "value" },
	[UNIT] = { "unit", "units" },
	[TOOL] = { "tool" },
};

/** What a column holds in the file's first rows. */
struct sample {
	int numbers;
	int texts;
	int quantities; // Of the texts, those such as "20 s".
	int gaps;
	guint first; // The hash of its first cell.
	bool varies;
};

/** One that has none of the roles. */
struct column {
	int index;
	char *name;
	char *unit;
	struct sample sample;
};

typedef struct {
	ws_csv *csv;
	ws_input *input;
	int width;
	int roles[ROLES]; // Their columns, or -1.
	GArray *others;   // struct column
} sheet;

static void clear_column(void *data)
{
	struct column *column = data;
	g_free(column->name);
	g_free(column->unit);
}

static void clear_sheet(sheet *sheet)
{
	g_clear_pointer(&sheet->csv, ws_csv_free);
	g_clear_pointer(&sheet->others, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sheet, clear_sheet)

static int find_role(const ws_csv *csv, enum role role)
{
	int column = -1;
	for (const char *const *heading = headings[role]; column < 0 && *heading; heading++)
		column = ws_csv_find(csv, *heading);
	return column;
}

static bool is_header(const ws_csv *csv)
{
	int named = 0;
	for (int i = 0; i < ws_csv_size(csv); i++)
		named += *ws_csv_field(csv, i) != '\0';
	bool is_long = find_role(csv, METRIC) >= 0 && find_role(csv, VALUE) >= 0;
	bool has_subject = find_role(csv, RUN) >= 0 || find_role(csv, CONTEXT) >= 0;
	return named >= 2 && ws_csv_size(csv) <= MOST_COLUMNS && (is_long || has_subject);
}

static bool is_long(const sheet *sheet)
{
	return sheet->roles[METRIC] >= 0 && sheet->roles[VALUE] >= 0;
}

/** "time (s)" and "time [s]" have a unit. */
static struct column column_called(int index, const char *heading)
{
	struct column column = { .index = index };
	size_t length = strlen(heading);
	const char *opening = strrchr(heading, heading[length - 1] == ']' ? '[' : '(');
	bool has_unit = strchr(")]", heading[length - 1]) && opening && opening > heading;
	column.name = g_strchomp(g_strndup(heading, has_unit ? (size_t)(opening - heading) : length));
	column.unit = has_unit ? g_strndup(opening + 1, strlen(opening) - 2) : g_strdup("");
	return column;
}

static bool has_role(const sheet *sheet, int index)
{
	for (enum role role = 0; role < ROLES; role++) {
		if (sheet->roles[role] == index)
			return true;
	}
	return false;
}

static bool read_header(sheet *sheet, ws_input *input)
{
	sheet->input = input;
	sheet->csv = ws_csv_open(input, is_header);
	if (!sheet->csv)
		return false;
	sheet->width = ws_csv_size(sheet->csv);
	for (enum role role = 0; role < ROLES; role++)
		sheet->roles[role] = find_role(sheet->csv, role);
	if (!is_long(sheet))
		sheet->roles[METRIC] = sheet->roles[VALUE] = -1;
	sheet->others = g_array_new(FALSE, FALSE, sizeof(struct column));
	g_array_set_clear_func(sheet->others, clear_column);
	for (int i = 0; i < sheet->width; i++) {
		if (has_role(sheet, i) || !*ws_csv_field(sheet->csv, i))
			continue;
		struct column column = column_called(i, ws_csv_field(sheet->csv, i));
		g_array_append_val(sheet->others, column);
	}
	return true;
}

static bool is_missing(const char *cell)
{
	static const char *const marks[] = { "", "-", "NA", "N/A", "#N/A", "NaN", "null", "None" };
	for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
		if (g_ascii_strcasecmp(cell, marks[i]) == 0)
			return true;
	}
	return false;
}

/** Such as "1,234.5" and "12%": a column of these is refused by name, not taken for text. */
static bool is_meant_as_number(const ws_csv *csv, int column)
{
	const char *cell = ws_csv_field(csv, column);
	double value;
	bool has_only_marks = !cell[strspn(cell, G_CSET_DIGITS ",.%' \xc2\xa0\xe2\x80\xaf")];
	bool is_version = strchr(cell, '.') != strrchr(cell, '.') && !strchr(cell, ',');
	return ws_csv_number(csv, column, &value, NULL) || (has_only_marks && !is_version);
}

static bool is_quantity(const char *cell)
{
	size_t digits = strspn(cell, G_CSET_DIGITS ".,");
	return digits > 0 && cell[digits] == ' ';
}

static void add_to_sample(struct sample *sample, const ws_csv *csv, int column)
{
	const char *cell = ws_csv_field(csv, column);
	if (is_missing(cell)) {
		sample->gaps++;
		return;
	}
	if (sample->numbers + sample->texts == 0)
		sample->first = g_str_hash(cell);
	sample->varies |= g_str_hash(cell) != sample->first;
	if (is_meant_as_number(csv, column)) {
		sample->numbers++;
	} else {
		sample->texts++;
		sample->quantities += is_quantity(cell);
	}
}

static void judge_columns(sheet *trial)
{
	while (ws_csv_next(trial->csv, NULL)) {
		for (guint i = 0; i < trial->others->len; i++) {
			struct column *column = &g_array_index(trial->others, struct column, i);
			if (column->index >= ws_csv_size(trial->csv))
				break;
			add_to_sample(&column->sample, trial->csv, column->index);
		}
	}
}

/** Most of its first cells are numbers, so that a damaged one is an error. */
static bool is_metric(const sheet *sheet, const struct column *column)
{
	return !is_long(sheet) && column->sample.numbers >= column->sample.texts;
}

/** Such as a size, unlike a remark here and there. */
static bool tells_rows_apart(const sheet *sheet, const struct column *column)
{
	return !is_metric(sheet, column) && column->sample.varies && column->sample.gaps == 0;
}

static bool recognise(ws_input *head)
{
	g_auto(sheet) trial = { 0 };
	if (!read_header(&trial, head))
		return false;
	judge_columns(&trial);
	bool has_metric = is_long(&trial);
	for (guint i = 0; i < trial.others->len; i++) {
		const struct column *column = &g_array_index(trial.others, struct column, i);
		has_metric |= is_metric(&trial, column) && column->sample.numbers > 0;
	}
	return has_metric;
}

static gboolean open_sheet(sheet *whole, ws_input *input, GError **error)
{
	size_t size;
	const char *bytes = ws_input_peek(input, &size);
	g_autoptr(ws_input) head = ws_input_of_bytes("", bytes, MIN(size, WS_HEAD_SIZE));
	g_auto(sheet) trial = { 0 };
	if (read_header(&trial, head))
		judge_columns(&trial);
	if (!trial.csv || !read_header(whole, input)) {
		ws_fail(error, WS_ERROR_FORMAT,
		        "%s: no header has \"metric\" and \"value\", \"run\" or \"context\"",
		        ws_input_name(input));
		return FALSE;
	}
	for (guint i = 0; i < MIN(whole->others->len, trial.others->len); i++)
		g_array_index(whole->others, struct column, i).sample =
		        g_array_index(trial.others, struct column, i).sample;
	return TRUE;
}

/** whyslow puts an apostrophe before what a spreadsheet would take for a formula. */
static const char *text_at(const sheet *sheet, int column)
{
	const char *cell = ws_csv_field(sheet->csv, column);
	return cell + (cell[0] == '\'' && cell[1] && strchr("=+-@", cell[1]));
}

static const char *text_of(const sheet *sheet, enum role role)
{
	return text_at(sheet, sheet->roles[role]);
}

/** Spreadsheets drop and add empty cells at a row's end, so a short row need not be damaged. */
static gboolean check_width(const sheet *sheet, GError **error)
{
	int size = ws_csv_size(sheet->csv);
	if (size < sheet->width && ws_input_line_is_open(sheet->input))
		return ws_input_cut_short(sheet->input, error);
	if (size == 1)
		return ws_input_fail(sheet->input, error, "the row has 1 field, and the header %d",
		                     sheet->width);
	for (int i = sheet->width; i < size; i++) {
		if (*ws_csv_field(sheet->csv, i))
			return ws_input_fail(sheet->input, error, "the row has %d fields, and the header %d",
			                     size, sheet->width);
	}
	if (sheet->roles[RUN] >= 0 && !*text_of(sheet, RUN))
		return ws_input_fail(sheet->input, error, "the row names no run");
	return TRUE;
}

/** False at the end too. */
static bool next_row(const sheet *sheet, GError **error)
{
	return ws_csv_next(sheet->csv, error) && check_width(sheet, error);
}

/** A spreadsheet's sum of the rows above it is no run. */
static bool is_total(const sheet *sheet)
{
	return g_ascii_strcasecmp(text_of(sheet, RUN), "total") == 0;
}

static gboolean pass_problem(GError *problem, GError **error)
{
	if (problem)
		g_propagate_error(error, problem);
	return !problem;
}

static gboolean survey(ws_input *input, GPtrArray *clues, GError **error)
{
	g_auto(sheet) sheet = { 0 };
	if (!open_sheet(&sheet, input, error))
		return FALSE;
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GError *problem = NULL;
	while (next_row(&sheet, &problem)) {
		if (is_total(&sheet) || g_hash_table_contains(seen, text_of(&sheet, RUN)))
			continue;
		if (g_hash_table_size(seen) == MOST_RUNS)
			return ws_input_fail(input, error,
			                     "the file has more than %d runs, which is the limit", MOST_RUNS);
		ws_clue *clue = ws_clue_add(clues, WS_FOUNDS);
		clue->part = g_strdup(text_of(&sheet, RUN));
		g_hash_table_add(seen, clue->part);
	}
	return pass_problem(problem, error);
}

static bool names_something(const char *context)
{
	return *context && !g_str_equal(context, WHOLE_RUN);
}

/** Unless a row is a run, its other texts tell it from rows of the same context. */
static char *describe_context(const sheet *sheet)
{
	const char *context = text_of(sheet, CONTEXT);
	GString *text = g_string_new(names_something(context) ? context : "");
	bool is_of_run = sheet->roles[RUN] >= 0 && !text->len;
	for (guint i = 0; !is_of_run && i < sheet->others->len; i++) {
		const struct column *column = &g_array_index(sheet->others, struct column, i);
		const char *cell = text_at(sheet, column->index);
		if (tells_rows_apart(sheet, column) && *cell)
			g_string_append_printf(text, "%s%s=%s", text->len ? ", " : "", column->name, cell);
	}
	return g_string_free(text, FALSE);
}

static ws_id write_context(const sheet *sheet, ws_import_job *job)
{
	g_autofree char *context = describe_context(sheet);
	const char *host_name = text_of(sheet, HOST);
	ws_id host = *host_name ? ws_import_host(job, host_name) : WS_RUN;
	return *context ? ws_batch_resource(job->batch, host, WS_CONTEXT, context) : host;
}

static bool is_wall_time(const ws_import_job *job, const struct ws_stated_result *result)
{
	bool is_in_seconds =
	        !*result->unit || g_str_equal(result->unit, "s") || g_str_equal(result->unit, "seconds");
	bool is_named_so = g_ascii_strcasecmp(result->metric, WS_METRIC_WALL) == 0 ||
	                   g_ascii_strcasecmp(result->metric, "wall_s") == 0;
	bool is_wanted = job->duration < 0 && !job->recorded;
	return is_wanted && is_named_so && is_in_seconds && !result->tool && result->focus_size == 0 &&
	       result->value > 0 && result->value < WS_MOST_SECONDS;
}

static gboolean add_cell(const sheet *sheet, ws_import_job *job, int column, struct ws_stated_result result,
                         GError **error)
{
	if (is_missing(ws_csv_field(sheet->csv, column)))
		return TRUE;
	if (!ws_csv_number(sheet->csv, column, &result.value, error))
		return FALSE;
	if (is_wall_time(job, &result)) {
		job->duration = llround(result.value * WS_NS_PER_S);
		return TRUE;
	}
	// Without a tool, these would be taken for whyslow's own.
	if (!result.tool && (job->recorded || g_str_equal(result.metric, WS_METRIC_WALL)))
		result.tool = UNNAMED_TOOL;
	ws_import_stated_result(job, &result);
	return TRUE;
}

/** What a row says of its run can be asked for with --where. */
static gboolean add_attributes(const sheet *sheet, ws_import_job *job, GError **error)
{
	bool is_of_run = sheet->roles[RUN] >= 0 && !names_something(text_of(sheet, CONTEXT));
	for (guint i = 0; i < sheet->others->len; i++) {
		const struct column *column = &g_array_index(sheet->others, struct column, i);
		const char *cell = text_at(sheet, column->index);
		bool is_of_row = is_metric(sheet, column) || tells_rows_apart(sheet, column);
		if (is_missing(cell) || (is_of_row && !is_of_run))
			continue;
		double value;
		char number[G_ASCII_DTOSTR_BUF_SIZE];
		if (is_metric(sheet, column) && ws_csv_number(sheet->csv, column->index, &value, NULL))
			cell = g_ascii_formatd(number, sizeof(number), "%.15g", value);
		if (!ws_import_stated_attribute(job, sheet->input, WS_RUN, column->name, cell, error))
			return FALSE;
	}
	return TRUE;
}

static void warn_of_columns(const sheet *sheet, ws_import_job *job)
{
	const char *file = ws_input_name(sheet->input);
	for (guint i = 0; i < sheet->others->len; i++) {
		const struct column *column = &g_array_index(sheet->others, struct column, i);
		if (is_metric(sheet, column))
			continue;
		if (!is_long(sheet) && column->sample.quantities == column->sample.texts)
			ws_import_warn(
			        job,
			        "%s: the column \"%s\" has units in its cells, so it is text and no metric",
			        file, column->name);
		else if (sheet->roles[RUN] < 0 && column->sample.varies && column->sample.gaps > 0)
			ws_import_warn(job, "%s: of the column \"%s\", only the first entry is kept", file,
			               column->name);
	}
}

static gboolean add_row(const sheet *sheet, ws_import_job *job, GError **error)
{
	ws_id context = write_context(sheet, job);
	struct ws_stated_result result = {
		.focus = &context,
		.focus_size = context != WS_RUN,
		.metric = text_of(sheet, METRIC),
		.unit = text_of(sheet, UNIT),
		.tool = *text_of(sheet, TOOL) ? text_of(sheet, TOOL) : NULL,
	};
	if (is_long(sheet) && !*result.metric)
		return ws_input_fail(sheet->input, error, "the row names no metric");
	if (is_long(sheet) && !add_cell(sheet, job, sheet->roles[VALUE], result, error))
		return FALSE;
	for (guint i = 0; i < sheet->others->len; i++) {
		const struct column *column = &g_array_index(sheet->others, struct column, i);
		result.metric = column->name;
		result.unit = *column->unit ? column->unit : text_of(sheet, UNIT);
		if (is_metric(sheet, column) && !add_cell(sheet, job, column->index, result, error))
			return FALSE;
	}
	return add_attributes(sheet, job, error);
}

static gboolean read_results(ws_input *input, const ws_clue *clue, ws_import_job *job, GError **error)
{
	g_auto(sheet) sheet = { 0 };
	if (!open_sheet(&sheet, input, error))
		return FALSE;
	ws_import_offer(&job->name, clue->part);
	warn_of_columns(&sheet, job);
	GError *problem = NULL;
	while (next_row(&sheet, &problem)) {
		if (is_total(&sheet))
			ws_import_warn(job, "%s: the row of totals was left out", ws_input_name(input));
		if (!g_str_equal(text_of(&sheet, RUN), clue->part))
			continue;
		if (!add_row(&sheet, job, error))
			return FALSE;
		ws_import_doubt_open_line(job, input);
		ws_import_flush(job);
	}
	return pass_problem(problem, error);
}

const struct ws_importer ws_importer_results = {
	.name = "results-csv",
	.recognise = recognise,
	.survey = survey,
	.read = read_results,
};
