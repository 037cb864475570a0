// Tables of results that are written here, in either form and as spreadsheets save them, must come back.
#include <math.h>

#include "texts.h"

#define SUBJECTS 5
#define METRICS 4
#define START "metric,context,value\n"

struct results {
	char separator;
	const char *line_end;
	char *subjects[SUBJECTS];
	char *metrics[METRICS];
	double values[SUBJECTS][METRICS]; // NAN for an empty cell.
};

static void invent(struct results *results, GRand *random)
{
	results->separator = ",;\t"[g_rand_int_range(random, 0, 3)];
	results->line_end = g_rand_boolean(random) ? "\n" : "\r\n";
	for (int j = 0; j < METRICS; j++)
		results->metrics[j] = ws_random_name(random, " ,;\"/", j);
	for (int i = 0; i < SUBJECTS; i++) {
		results->subjects[i] = ws_random_name(random, " ,;\"/", i);
		for (int j = 0; j < METRICS; j++)
			results->values[i][j] = i == j + 1 ? NAN : ws_random_value(random);
	}
}

static void append_text(GString *out, const struct results *results, const char *text)
{
	g_autoptr(GString) doubled = g_string_new(text);
	g_string_replace(doubled, "\"", "\"\"", 0);
	g_string_append_printf(out, "\"%s\"%c", doubled->str, results->separator);
}

static void append_value(GString *out, const struct results *results, double value)
{
	g_autofree char *digits = isnan(value) ? g_strdup("") : g_strdup_printf("%.17g", value);
	if (results->separator == ';')
		g_strdelimit(digits, ".", ',');
	g_string_append_printf(out, "%s%c", digits, results->separator);
}

static void end_row(GString *out, const struct results *results)
{
	g_string_truncate(out, out->len - 1);
	g_string_append(out, results->line_end);
}

static void write_long(GString *out, const struct results *results, const char *subject)
{
	append_text(out, results, "Value");
	append_text(out, results, subject);
	append_text(out, results, "METRIC");
	end_row(out, results);
	for (int cell = 0; cell < SUBJECTS * METRICS; cell++) {
		append_value(out, results, results->values[cell / METRICS][cell % METRICS]);
		append_text(out, results, results->subjects[cell / METRICS]);
		append_text(out, results, results->metrics[cell % METRICS]);
		end_row(out, results);
	}
}

static void write_wide(GString *out, const struct results *results, const char *subject)
{
	append_text(out, results, subject);
	for (int j = 0; j < METRICS; j++)
		append_text(out, results, results->metrics[j]);
	end_row(out, results);
	for (int i = 0; i < SUBJECTS; i++) {
		append_text(out, results, results->subjects[i]);
		for (int j = 0; j < METRICS; j++)
			append_value(out, results, results->values[i][j]);
		end_row(out, results);
	}
}

static void check_metric(const ws_run *run, const char *metric, const char *context, double value)
{
	g_autoptr(ws_table) table =
	        ws_table_of(run, "results", &(struct ws_view_options){ .metric = metric });
	if (!isnan(value))
		g_assert_cmpfloat(ws_number_at(table, ws_row_with(table, "context", context), "value"), ==,
		                  value);
	for (size_t row = 0; isnan(value) && row < ws_table_rows(table); row++)
		g_assert_cmpstr(ws_text_at(table, row, "context"), !=, context);
}

static void test_round_trip(void)
{
	for (guint32 seed = 1; seed <= WS_SEEDS; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		struct results results;
		invent(&results, random);
		bool has_runs = g_rand_boolean(random);
		g_autoptr(GString) text =
		        g_string_new(g_rand_boolean(random) ? "\xef\xbb\xbfMy results, May\n\n" : "");
		(g_rand_boolean(random) ? write_long : write_wide)(text, &results,
		                                                   has_runs ? "Run" : "Context");

		g_autoptr(GPtrArray) runs = ws_runs_of("results-csv", text->str);
		g_assert_cmpuint(runs->len, ==, has_runs ? SUBJECTS : 1);
		for (int i = 0; i < SUBJECTS; i++) {
			const ws_run *run = runs->pdata[has_runs ? i : 0];
			if (has_runs)
				g_assert_cmpstr(ws_run_attribute(run, WS_RUN, "name"), ==,
				                results.subjects[i]);
			for (int j = 0; j < METRICS; j++)
				check_metric(run, results.metrics[j], has_runs ? "run" : results.subjects[i],
				             results.values[i][j]);
			g_free(results.subjects[i]);
		}
		for (int j = 0; j < METRICS; j++)
			g_free(results.metrics[j]);
	}
}

static void test_other_columns(void)
{
	g_autoptr(ws_run) run = ws_run_of(
	        "results-csv", "metric,value,size,site,remark\nscore,1,8,elm,\nscore,2,16,elm,odd\n");
	check_metric(run, "score", "size=8", 1);
	check_metric(run, "score", "size=16", 2);
	g_assert_cmpstr(ws_run_attribute(run, WS_RUN, "site"), ==, "elm");

	g_autoptr(ws_run) only = ws_run_of("results-csv", "run,time,score\na,20 s,1\nTotal,20 s,1\n");
	const char *warnings = ws_run_attribute(only, WS_RUN, "import.warnings");
	g_assert_true(strstr(warnings, "\"time\" has units") && strstr(warnings, "row of totals"));
}

static void test_damage(void)
{
	ws_assert_refused("results-csv", "run,time\na,1\nThe end\n", 3, "1 field");
	ws_assert_refused("results-csv", START "a,b,1\na,c,2x\n", 3, "2x");
	ws_assert_refused("results-csv", START "a,b,1,5\n", 2, "4 fields");
	ws_assert_refused("results-csv", START ",b,1\n", 2, "no metric");
	ws_assert_refused("results-csv", "run,time\na,oops\nb,2\nc,3\n", 2, "oops");
	ws_assert_refused("results-csv", "run,time\na,\"1,234.5\"\n", 2, "1,234.5");
}

static double sum_results(const ws_run *run)
{
	g_autoptr(ws_table) results = ws_table_of(run, "results", NULL);
	return ws_column_sum(results, "value");
}

static void test_cuts(void)
{
	ws_assert_survives_cuts("results-csv", START "a,b,1\na,\"c, d\",250\n", strlen(START "a,b,1"),
	                        sum_results);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/results/round-trip", test_round_trip);
	g_test_add_func("/results/other-columns", test_other_columns);
	g_test_add_func("/results/damage", test_damage);
	g_test_add_func("/results/cuts", test_cuts);
	return g_test_run();
}
