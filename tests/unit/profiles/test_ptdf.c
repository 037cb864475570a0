// PTdf that is written here, in each dialect, must come back whole.
#include "texts.h"

#define MODULES 6
#define RESULTS 25
#define AWKWARD " #\"\\."
#define START "Application a\nExecution e a\n"

struct dialect {
	const char *root;
	char delimiter;
	const char *value_type;
};

static const struct dialect dialects[] = {
	{ .root = "", .delimiter = '|', .value_type = " string" },
	{ .root = "/", .delimiter = '/', .value_type = " string" },
	{ .root = "", .delimiter = '/', .value_type = "" },
};

static void append_field(GString *text, const char *field)
{
	g_string_append(text, " \"");
	for (; *field; field++) {
		if (strchr("\"\\", *field))
			g_string_append_c(text, '\\');
		g_string_append_c(text, *field);
	}
	g_string_append_c(text, '"');
}

struct execution {
	GPtrArray *modules;
	GPtrArray *sizes; // An attribute of each.
	int module_of[RESULTS];
	double values[RESULTS];
};

static void write_execution(GString *text, GRand *random, const struct dialect *dialect, int number,
                            struct execution *execution)
{
	g_autofree char *name = g_strdup_printf("%srun%d", dialect->root, number);
	g_string_append_printf(text, "Execution %s %sapp\n", name, dialect->root);
	for (int i = 0; i < MODULES; i++) {
		g_autofree char *last = ws_random_name(random, AWKWARD, number * MODULES + i);
		char *module = g_strdup_printf("%sbuild%c%s", dialect->root, dialect->delimiter, last);
		g_ptr_array_add(execution->modules, module);
		g_ptr_array_add(execution->sizes, ws_random_name(random, AWKWARD "/|,", i));
		g_string_append(text, "Resource");
		append_field(text, module);
		g_string_append_printf(text, " build%cmodule %s\nResourceAttribute", dialect->delimiter,
		                       name);
		append_field(text, module);
		g_string_append(text, " Size");
		append_field(text, execution->sizes->pdata[i]);
		g_string_append_printf(text, "%s \n\n", dialect->value_type);
	}
	// There are more results than contexts, so some repeat.
	for (int i = 0; i < RESULTS; i++) {
		execution->module_of[i] = g_rand_int_range(random, 0, MODULES);
		execution->values[i] = ws_random_value(random);
		g_string_append_printf(text, "PerfResult %s", name);
		append_field(text, execution->modules->pdata[execution->module_of[i]]);
		g_string_append_printf(text, " tool \"a/b c\" %.17g seconds noValue noValue\n",
		                       execution->values[i]);
	}
}

static void check_execution(const ws_run *run, const struct execution *execution)
{
	g_autoptr(ws_table) resources = ws_table_of(run, "resources", NULL);
	// The modules, their build, the execution and the application.
	g_assert_cmpuint(ws_table_rows(resources), ==, MODULES + 3);
	for (int i = 0; i < MODULES; i++) {
		size_t row = ws_row_with(resources, "name", execution->modules->pdata[i]);
		g_autofree char *attributes = g_strconcat("Size=", execution->sizes->pdata[i], NULL);
		g_assert_cmpstr(ws_text_at(resources, row, "type"), ==, "build/module");
		g_assert_true(g_str_has_suffix(ws_text_at(resources, row, "parent"), "build"));
		g_assert_cmpstr(ws_text_at(resources, row, "attributes"), ==, attributes);
	}
	g_autoptr(ws_table) results = ws_table_of(run, "results", NULL);
	g_assert_cmpuint(ws_table_rows(results), ==, RESULTS);
	for (int i = 0; i < RESULTS; i++) {
		size_t row = 0;
		while (row < RESULTS && ws_number_at(results, row, "value") != execution->values[i])
			row++;
		g_assert_cmpuint(row, <, RESULTS);
		g_assert_cmpstr(ws_text_at(results, row, "metric"), ==, "a/b c");
		g_assert_true(g_str_has_prefix(ws_text_at(results, row, "context"),
		                               execution->modules->pdata[execution->module_of[i]]));
	}
}

static void test_round_trip(void)
{
	for (guint32 seed = 1; seed <= WS_SEEDS; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		const struct dialect *dialect = &dialects[seed % G_N_ELEMENTS(dialects)];
		g_autoptr(GString) text = g_string_new(NULL);
		g_string_printf(text, "Application %sapp\n", dialect->root);
		struct execution executions[2];
		for (int i = 0; i < 2; i++) {
			executions[i].modules = g_ptr_array_new_with_free_func(g_free);
			executions[i].sizes = g_ptr_array_new_with_free_func(g_free);
			write_execution(text, random, dialect, i, &executions[i]);
		}
		g_autoptr(GPtrArray) runs = ws_runs_of("ptdf", text->str);
		g_assert_cmpuint(runs->len, ==, 2);
		for (int i = 0; i < 2; i++) {
			check_execution(runs->pdata[i], &executions[i]);
			g_ptr_array_unref(executions[i].modules);
			g_ptr_array_unref(executions[i].sizes);
		}
	}
}

static void test_damage(void)
{
	ws_assert_refused("ptdf", START "Resourse x y\n", 3, "Resourse");
	ws_assert_refused("ptdf", START "Resource \"x y\n", 3, "quote");
	ws_assert_refused("ptdf", START "PerfResult e e t m 1 s noValue\n", 3, "8 fields, not 7");
	ws_assert_refused("ptdf", START "PerfResult e e t m 1,5 s noValue noValue\n", 3, "1,5");
	ws_assert_refused("ptdf", START "PerfResult e e,,f t m 1 s noValue noValue\n", 3, "empty name");
	ws_assert_refused("ptdf", START "ComplexResult e t m [1,2,3] s [1,2] noValue\n", 3,
	                  "differ in length");
}

static void test_limits(void)
{
	g_autofree char *slashes = g_strnfill(100000, '/');
	g_autofree char *deep = g_strdup_printf(START "Resource x a%sb\n", slashes);
	ws_assert_refused("ptdf", deep, 3, "the limit is 64");
	g_autoptr(GString) wide = g_string_new(START "PerfResult e e");
	for (int i = 0; i < 100000; i++)
		g_string_append(wide, ",e");
	g_string_append(wide, " t m 1 s noValue noValue\n");
	ws_assert_refused("ptdf", wide->str, 3, "more than 1000 resources");
}

static double sum_results(const ws_run *run)
{
	g_autoptr(ws_table) results = ws_table_of(run, "results", NULL);
	return ws_column_sum(results, "value");
}

static void test_cuts(void)
{
	const char *text = START "Resource \"x y\" deck e\nResourceAttribute e Size 100\n"
	                         "PerfResult e \"e,x y\" t m 125 s noValue noValue\n";
	ws_assert_survives_cuts("ptdf", text, strlen(START), sum_results);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/ptdf/round-trip", test_round_trip);
	g_test_add_func("/ptdf/damage", test_damage);
	g_test_add_func("/ptdf/limits", test_limits);
	g_test_add_func("/ptdf/cuts", test_cuts);
	return g_test_run();
}
