// The sample PTdf files and TAU profiles must give the figures in their folders' FACTS.md, which is read
// here.
#include <math.h>

#include "harness.h"

static char **read_facts(const char *samples, const char *folder)
{
	g_autofree char *path = g_build_filename(samples, folder, "FACTS.md", NULL);
	g_autofree char *text = NULL;
	g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
	return g_strsplit(text, "\n", -1);
}

/** The groups of @pattern's first match in @text, from 1; NULL if there is none. */
static char **match(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
	g_autoptr(GMatchInfo) found = NULL;
	return g_regex_match(regex, text, 0, &found) ? g_match_info_fetch_all(found) : NULL;
}

static double number(const char *text)
{
	return g_ascii_strtod(text, NULL);
}

static void assert_close(double value, double expected)
{
	g_assert_cmpfloat_with_epsilon(value, expected, 1e-12 + 1e-11 * fabs(expected));
}

static size_t count_distinct(json_t *rows, const char *column)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t row = 0; row < json_array_size(rows); row++)
		g_hash_table_add(seen, (char *)ws_row_text(rows, row, column));
	return g_hash_table_size(seen);
}

static double number_at(json_t *rows, size_t row, const char *column)
{
	return json_number_value(json_object_get(json_array_get(rows, row), column));
}

/** The views of one PTdf file. */
struct ptdf {
	ws_test *test;
	json_t *results;
	json_t *resources;
	json_t *types;
	json_t *attributes;
};

static void check_result_count(const struct ptdf *ptdf, char **groups)
{
	g_assert_cmpfloat(json_array_size(ptdf->results), ==, number(groups[1]));
}

/** A type's parents count too, whether or not the file declares them. */
static void check_type_count(const struct ptdf *ptdf, char **groups)
{
	g_assert_cmpfloat(json_array_size(ptdf->types), >=, number(groups[1]));
	if (json_array_size(ptdf->resources) == 0)
		g_assert_cmpfloat(json_array_size(ptdf->types), ==, number(groups[1]));
}

static void check_types(const struct ptdf *ptdf, char **groups)
{
	g_auto(GStrv) items = g_strsplit(groups[1], ";", -1);
	for (char **item = items; *item; item++) {
		g_auto(GStrv) type = match("`(.*)` (\\d+)", *item);
		json_t *row = ws_rows_where(ptdf->test, ptdf->types, "type", g_strdelimit(type[1], "|", '/'));
		g_assert_cmpfloat(ws_sum(row, "resources"), ==, number(type[2]));
	}
}

static void check_namesakes(const struct ptdf *ptdf, char **groups)
{
	g_assert_cmpuint(
	        count_distinct(ws_rows_where(ptdf->test, ptdf->resources, "name", groups[1]), "type"), ==, 3);
}

static void check_attribute(const struct ptdf *ptdf, char **groups)
{
	g_autofree char *key = g_strdup_printf("resource.%s.%s", groups[1], groups[2]);
	json_t *execution = ws_rows_where(ptdf->test, ptdf->resources, "type", "execution");
	bool is_of_run =
	        json_array_size(execution) && g_str_equal(ws_row_text(execution, 0, "name"), groups[1]);
	json_t *row = ws_rows_where(ptdf->test, ptdf->attributes, "key", is_of_run ? groups[2] : key);
	g_assert_cmpstr(ws_row_text(row, 0, "value"), ==, groups[3]);
}

static void check_contexts(const struct ptdf *ptdf, char **groups)
{
	g_assert_cmpfloat(count_distinct(ptdf->results, "metric"), ==, number(groups[1]));
	g_assert_cmpfloat(count_distinct(ptdf->results, "context"), ==, number(groups[2]));
	double untyped = 0;
	for (size_t row = 0; row < json_array_size(ptdf->resources); row++)
		untyped += json_is_null(json_object_get(json_array_get(ptdf->resources, row), "type"));
	g_assert_cmpfloat(untyped, ==, number(groups[3]));
}

static void check_result(const struct ptdf *ptdf, char **groups)
{
	json_t *rows = ws_rows_where(ptdf->test, ptdf->results, "metric", groups[1]);
	bool is_found = false;
	for (size_t row = 0; row < json_array_size(rows); row++) {
		const char *unit = json_string_value(json_object_get(json_array_get(rows, row), "unit"));
		g_auto(GStrv) members = g_strsplit(ws_row_text(rows, row, "context"), ", ", -1);
		is_found |= number_at(rows, row, "value") == number(groups[2]) &&
		            g_str_equal(unit ? unit : "noValue", groups[3]) &&
		            g_strv_length(members) == number(groups[4]);
	}
	g_assert_true(is_found);
}

static void check_metric(const struct ptdf *ptdf, char **groups)
{
	json_t *rows = ws_rows_where(ptdf->test, ptdf->results, "metric", groups[1]);
	g_assert_cmpfloat(json_array_size(rows), ==, number(groups[2]));
	assert_close(ws_sum(rows, "value"), number(groups[3]));
	g_assert_cmpfloat(number_at(rows, 0, "value"), ==, number(groups[4]));
}

static const struct {
	const char *pattern;
	void (*check)(const struct ptdf *ptdf, char **groups);
} ptdf_facts[] = {
	{ "- PerfResult: (\\d+)", check_result_count },
	{ "- ResourceType: (\\d+)", check_type_count },
	{ "by type: (.*)", check_types },
	{ "more than one type: {'([^']*)'", check_namesakes },
	{ "`(.*)` has `(.*)` = `(.*)`", check_attribute },
	{ "(\\d+) metrics, (\\d+) distinct context.* this file: (\\d+)", check_contexts },
	{ "`(.*)` = (\\S+), units `([^`]*)`.* (\\d+) resources in context", check_result },
	{ "Metric `(.*)`: n=(\\d+), sum=(\\S+), max=(\\S+)", check_metric },
};

static void test_ptdf(ws_test *test)
{
	const char *samples = ws_test_samples();
	if (!samples)
		return;
	g_auto(GStrv) lines = read_facts(samples, "ptdf");
	struct ptdf ptdf = { .test = test };
	int checked[G_N_ELEMENTS(ptdf_facts)] = { 0 };
	for (char **line = lines; *line; line++) {
		if (g_str_has_prefix(*line, "## ")) {
			ws_test_do(test, "rm -rf store && whyslow import \"$SAMPLES/ptdf/%s\"",
			           *line + strlen("## "));
			ptdf.results = ws_test_json(test, "report results");
			ptdf.resources = ws_test_json(test, "report resources");
			ptdf.types = ws_test_json(test, "report types");
			ptdf.attributes = ws_test_json(test, "report attributes");
		}
		for (size_t i = 0; i < G_N_ELEMENTS(ptdf_facts); i++) {
			g_auto(GStrv) groups = match(ptdf_facts[i].pattern, *line);
			if (!groups)
				continue;
			g_test_message("%s", *line);
			ptdf_facts[i].check(&ptdf, groups);
			checked[i]++;
		}
	}
	for (size_t i = 0; i < G_N_ELEMENTS(ptdf_facts); i++)
		g_assert_cmpint(checked[i], >, 0);
}

enum {
	RANK = 1,
	THREAD,
	TIMERS,
	PATHS,
	EVENTS,
	PAIRS,
	FLAT_SUM,
	FIRST,
	FIRST_CALLS,
	FIRST_EXCLUSIVE,
	FIRST_INCLUSIVE,
	LARGEST,
	LARGEST_EXCLUSIVE,
};

#define TAU_ROW                                                                                              \
	"^\\| profile.(\\d+).0.(\\d+) \\| (\\d+) \\| (\\d+) \\| ([^|]*) \\| (\\d+) \\| (\\d+) \\| "          \
	"`(.*)`: (\\d+), (\\d+), (\\d+) \\| `(.*)` (\\d+)"
#define MICROSECOND 1e-6

static json_t *view_of_thread(ws_test *test, const char *view, char **row)
{
	g_autofree char *arguments = g_strdup_printf("report %s --by thread --rank %s", view, row[RANK]);
	g_autofree char *name = g_strconcat("thread ", row[THREAD], NULL);
	return ws_rows_where(test, ws_test_json(test, arguments), "name", name);
}

static void check_tau_file(ws_test *test, char **row)
{
	g_autofree char *context = g_strdup_printf("rank %s thread %s*", row[RANK], row[THREAD]);
	g_autofree char *key = g_strdup_printf("rank.%s.thread.%s.*", row[RANK], row[THREAD]);
	json_t *functions = view_of_thread(test, "functions", row);
	json_t *paths = ws_rows_where(test, view_of_thread(test, "paths", row), "path", "*;*");
	json_t *results = ws_rows_where(test, ws_test_json(test, "report results"), "context", context);
	json_t *details = ws_rows_where(test, results, "metric", "TIME.detail.exclusive");
	json_t *pairs = ws_rows_where(test, ws_test_json(test, "report attributes"), "key", key);

	size_t timers = json_array_size(functions) + json_array_size(paths) + json_array_size(details);
	g_assert_cmpfloat(timers, ==, number(row[TIMERS]));
	g_assert_cmpfloat(json_array_size(paths), ==, number(row[PATHS]));
	g_assert_cmpfloat(json_array_size(ws_rows_where(test, results, "metric", "*.count")), ==,
	                  number(row[EVENTS]));
	g_assert_cmpfloat(json_array_size(pairs), ==, number(row[PAIRS]));
	// The table's sum includes the timers by parameter, which repeat time.
	assert_close(ws_sum(functions, "self_s") + ws_sum(details, "value"),
	             number(row[FLAT_SUM]) * MICROSECOND);

	json_t *first = ws_rows_where(test, functions, "function", row[FIRST]);
	assert_close(ws_sum(first, "calls"), number(row[FIRST_CALLS]));
	assert_close(ws_sum(first, "self_s"), number(row[FIRST_EXCLUSIVE]) * MICROSECOND);
	assert_close(ws_sum(first, "total_s"), number(row[FIRST_INCLUSIVE]) * MICROSECOND);
	g_assert_cmpstr(ws_row_text(functions, 0, "function"), ==, row[LARGEST]);
	assert_close(number_at(functions, 0, "self_s"), number(row[LARGEST_EXCLUSIVE]) * MICROSECOND);
}

static void test_tau(ws_test *test)
{
	const char *samples = ws_test_samples();
	if (!samples)
		return;
	g_auto(GStrv) lines = read_facts(samples, "tau");
	int checked = 0;
	for (char **line = lines; *line; line++) {
		if (g_str_has_prefix(*line, "## "))
			ws_test_do(test, "rm -rf store && whyslow import \"$SAMPLES/tau/%s\"",
			           *line + strlen("## "));
		if (!g_str_has_prefix(*line, "| profile."))
			continue;
		g_test_message("%s", *line);
		g_auto(GStrv) row = match(TAU_ROW, *line);
		g_assert_nonnull(row);
		check_tau_file(test, row);
		checked++;
	}
	g_assert_cmpint(checked, >, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ws_test_add("ptdf", WS_TIMER, test_ptdf);
	ws_test_add("tau", WS_TIMER, test_tau);
	return ws_test_run_all();
}
