// IOR's usual output, among whatever else a job script printed. A script may run it several times.
#include <inttypes.h>
#include <string.h>

#include "import/formats/benchmark.h"
#include "import/words.h"

#define TOOL "ior"
#define ITERATION_FIELDS 11
#define OLD_ITERATION_FIELDS 9 // Before IOR 3.3, which added IOPS and latency.
#define FEWEST_SUMMARY_FIELDS 25
#define MOST_FIELDS 32

enum section {
	HEADING,
	OPTIONS,
	RESULTS,
	SUMMARY,
	FINISHED
};

struct reading {
	ws_input *input;
	ws_import_job *job;
	enum section section;
	struct ws_benchmark test;
};

static bool is_banner(const char *line)
{
	return g_str_has_prefix(line, "IOR-") && strstr(line, "MPI Coordinated Test of Parallel I/O");
}

static bool recognise(ws_input *head)
{
	for (char *line; (line = ws_input_line(head));) {
		if (is_banner(g_strchug(line)))
			return true;
	}
	return false;
}

/** Leaves the key in @line, and returns the value; NULL if there is no colon. */
static const char *split_field(char *line)
{
	char *colon = strchr(line, ':');
	if (!colon)
		return NULL;
	*colon = '\0';
	g_strchomp(line);
	return g_strchug(colon + 1);
}

static gboolean survey(ws_input *input, GPtrArray *clues, G_GNUC_UNUSED GError **error)
{
	ws_clue *clue = NULL;
	for (char *line; (line = ws_input_line(input));) {
		if (is_banner(g_strstrip(line))) {
			clue = ws_clue_add(clues, WS_JOINS);
			clue->part = g_strdup_printf("%" PRId64, ws_input_line_number(input));
		}
		const char *value = split_field(line);
		if (clue && value && !ws_input_line_is_open(input))
			ws_ior_field(line, value, clue);
	}
	return TRUE;
}

static gboolean take_figures(const struct reading *ior, const struct ws_benchmark *benchmark, char **fields,
                             int count, const struct ws_ior_figure *figures, GError **error)
{
	for (const struct ws_ior_figure *figure = figures; figure->figure; figure++) {
		const char *text = fields[figure->field < 0 ? count + figure->field : figure->field];
		double value;
		if (ws_parse_number(text, &value))
			ws_benchmark_figure(benchmark, fields[0], figure->figure, figure->unit,
			                    value * figure->scale);
		else if (!g_str_equal(text, "-") && !g_str_equal(text, "NA") && !g_str_equal(text, "inf"))
			return ws_input_fail(ior->input, error, "\"%.60s\" is not a number", text);
	}
	return TRUE;
}

static gboolean take_iteration(const struct reading *ior, char **fields, int count, GError **error)
{
	if (count == OLD_ITERATION_FIELDS && !ws_input_line_is_open(ior->input)) {
		memmove(fields + 4, fields + 2, (count - 2) * sizeof(*fields));
		fields[2] = "-";
		fields[3] = "-";
		count = ITERATION_FIELDS;
	}
	int64_t number;
	if (count != ITERATION_FIELDS || !ws_parse_integer(fields[count - 1], &number))
		return ws_input_fail(ior->input, error, "a result has %d fields and ends with its iteration",
		                     ITERATION_FIELDS);
	struct ws_benchmark iteration = ws_benchmark_iteration(&ior->test, number);
	return take_figures(ior, &iteration, fields, count, ws_ior_iteration_figures, error);
}

static gboolean take_summary(const struct reading *ior, char **fields, int count, GError **error)
{
	if (count < FEWEST_SUMMARY_FIELDS || ws_input_line_is_open(ior->input))
		return ws_input_fail(ior->input, error,
		                     "a row of the summary has %d fields or more, and this has %d",
		                     FEWEST_SUMMARY_FIELDS, count);
	const int test_from_end = 15;
	struct ws_benchmark test = ws_benchmark_test(ior->job, TOOL, fields[count - test_from_end]);
	return take_figures(ior, &test, fields, count, ws_ior_summary_figures, error);
}

static void take_field(struct reading *ior, char *line)
{
	const char *value = split_field(line);
	if (!value || ws_input_line_is_open(ior->input))
		return;
	if (g_str_equal(line, "TestID")) {
		ior->section = HEADING;
		ior->test = ws_benchmark_test(ior->job, TOOL, value);
	} else if (ior->section == OPTIONS && *line && *value) {
		ws_batch_attribute(ior->job->batch, ior->test.focus, line, value);
		ws_import_flush(ior->job);
	}
}

static gboolean take_line(struct reading *ior, char *line, GError **error)
{
	static const char *const headings[] = { [OPTIONS] = "Options:",
		                                [RESULTS] = "access    bw",
		                                [SUMMARY] = "Summary of all tests:",
		                                [FINISHED] = "Finished" };
	for (enum section section = OPTIONS; section <= FINISHED; section++) {
		if (g_str_has_prefix(line, headings[section]))
			ior->section = section;
	}
	if (g_str_equal(line, "Results:"))
		ior->section = RESULTS;
	ws_benchmark_script_line(ior->input, line, ior->job);

	bool is_row = g_str_has_prefix(line, "write ") || g_str_has_prefix(line, "read ");
	if (!is_row || (ior->section != RESULTS && ior->section != SUMMARY)) {
		take_field(ior, line);
		return TRUE;
	}
	char *fields[MOST_FIELDS];
	int count = (int)ws_next_words(&line, fields, MOST_FIELDS);
	bool is_summary = ior->section == SUMMARY || count >= FEWEST_SUMMARY_FIELDS;
	return is_summary ? take_summary(ior, fields, count, error)
	                  : take_iteration(ior, fields, count, error);
}

static gboolean read_ior(ws_input *input, const ws_clue *clue, ws_import_job *job, GError **error)
{
	int64_t banner = 0;
	ws_parse_integer(clue->part, &banner);
	ws_ior_describe(clue, job);
	struct reading ior = { .input = input, .job = job, .test = ws_benchmark_test(job, TOOL, "0") };
	for (char *line; (line = ws_input_line(input));) {
		if (ws_input_line_number(input) <= banner)
			continue;
		if (is_banner(g_strstrip(line)))
			return TRUE;
		if (!take_line(&ior, line, error))
			return FALSE;
	}
	return ior.section >= SUMMARY || ws_input_cut_short(input, error);
}

const struct ws_importer ws_importer_ior_text = {
	.name = "ior", .recognise = recognise, .survey = survey, .read = read_ior
};
