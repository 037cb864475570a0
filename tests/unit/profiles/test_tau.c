// A random tree of calls is written as TAU would, and the views of code must give its times back.
#include "texts.h"

#define FUNCTIONS 7
#define CALLS 25
#define HEADING "# Name Calls Subrs Excl Incl ProfileCalls #"
#define START "2 templated_functions_MULTI_TIME\n" HEADING "\n\"main\" 1 1 5 12 0 GROUP=\"TAU_USER\" \n"

struct call {
	int function;
	int caller; // An earlier call; -1 for the root.
	int count;
	int exclusive;
	int inclusive;
};

struct tree {
	char *names[FUNCTIONS];
	struct call calls[CALLS];
};

/** A function only calls later ones, so that inclusive times simply add up. */
static void grow(struct tree *tree, GRand *random)
{
	for (int i = 0; i < FUNCTIONS; i++)
		tree->names[i] = ws_random_name(random, " \"(),<&", i);
	tree->calls[0] = (struct call){ .caller = -1, .count = 1, .exclusive = 1000 };
	for (int i = 1; i < CALLS; i++) {
		int caller = g_rand_int_range(random, 0, i);
		if (tree->calls[caller].function == FUNCTIONS - 1)
			caller = 0;
		tree->calls[i] = (struct call){
			.function = g_rand_int_range(random, tree->calls[caller].function + 1, FUNCTIONS),
			.caller = caller,
			.count = g_rand_int_range(random, 1, 1000),
			.exclusive = g_rand_int_range(random, 0, 4) * g_rand_int_range(random, 1, 1000000),
		};
	}
	for (int i = CALLS - 1; i >= 0; i--) {
		struct call *call = &tree->calls[i];
		call->inclusive += call->exclusive;
		if (call->caller >= 0)
			tree->calls[call->caller].inclusive += call->inclusive;
	}
}

static void append_path(GString *text, const struct tree *tree, int index, int depth)
{
	g_autoptr(GString) path = g_string_new(tree->names[tree->calls[index].function]);
	for (index = tree->calls[index].caller; index >= 0 && --depth > 0;
	     index = tree->calls[index].caller) {
		g_string_prepend(path, "   => ");
		g_string_prepend(path, tree->names[tree->calls[index].function]);
	}
	g_string_append(text, path->str);
}

/** Each call has a flat row and a row for its path. Rows of one name add up. */
static char *write_profile(const struct tree *tree, int depth)
{
	int rows = depth > 1 ? 2 * CALLS - 1 : CALLS;
	GString *text = g_string_new(NULL);
	g_string_printf(text, "%d templated_functions_MULTI_TIME\n" HEADING "\n", rows);
	for (int row = 0; row < rows; row++) {
		bool is_path = row >= CALLS;
		int index = is_path ? row - CALLS + 1 : row;
		const struct call *call = &tree->calls[index];
		g_string_append_c(text, '"');
		append_path(text, tree, index, is_path ? depth : 1);
		g_string_append_printf(text, "  \" %d 0 %d %d 0 GROUP=\"%s\" \n", call->count,
		                       call->exclusive, call->inclusive,
		                       is_path ? "TAU_CALLPATH|TAU_USER" : "TAU_USER");
	}
	g_string_append(text, "0 aggregates\n");
	return g_string_free(text, FALSE);
}

/** The sums of the calls of @function, from @caller unless that is -1. */
static struct call sum_calls(const struct tree *tree, int function, int caller)
{
	struct call sum = { 0 };
	for (const struct call *call = tree->calls; call < tree->calls + CALLS; call++) {
		bool is_from_caller = call->caller >= 0 && tree->calls[call->caller].function == caller;
		if (call->function != function || (caller >= 0 && !is_from_caller))
			continue;
		sum.count += call->count;
		sum.exclusive += call->exclusive;
		sum.inclusive += call->inclusive;
	}
	return sum;
}

static void check_row(const ws_table *table, const char *name, struct call expected)
{
	if (expected.count == 0)
		return;
	size_t row = ws_row_with(table, "function", name);
	g_assert_cmpfloat(ws_number_at(table, row, "calls"), ==, expected.count);
	g_assert_cmpfloat_with_epsilon(ws_number_at(table, row, "self_s"), expected.exclusive / 1e6, 1e-9);
	g_assert_cmpfloat_with_epsilon(ws_number_at(table, row, "total_s"), expected.inclusive / 1e6, 1e-9);
}

static void check_neighbours(const ws_run *run, const struct tree *tree, int function, enum ws_split by)
{
	struct ws_view_options options = { .function = tree->names[function], .by = by };
	g_autoptr(ws_table) callers = ws_table_of(run, "callers", &options);
	g_autoptr(ws_table) callees = ws_table_of(run, "callees", &options);
	for (int other = 0; other < FUNCTIONS; other++) {
		check_row(callers, tree->names[other], sum_calls(tree, function, other));
		check_row(callees, tree->names[other], sum_calls(tree, other, function));
	}
}

static void test_round_trip(void)
{
	static const int depths[] = { 1, 2, 3, 100 };
	static const enum ws_split splits[] = { WS_BY_DEFAULT, WS_BY_RANK, WS_BY_THREAD };
	for (guint32 seed = 1; seed <= WS_SEEDS; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		struct tree tree;
		grow(&tree, random);
		int depth = depths[seed % G_N_ELEMENTS(depths)];
		struct ws_view_options options = { .by = splits[seed % G_N_ELEMENTS(splits)] };
		g_autofree char *text = write_profile(&tree, depth);
		g_autoptr(ws_run) run = ws_run_of("tau", text);

		double seconds = tree.calls[0].inclusive / 1e6;
		g_autoptr(ws_table) paths = ws_table_of(run, "paths", &options);
		g_assert_cmpfloat_with_epsilon(ws_column_sum(paths, "self_s"), seconds, 1e-9);
		g_assert_cmpfloat_with_epsilon(ws_seconds(ws_run_end(run) - ws_run_start(run)), seconds,
		                               1e-8);
		g_autoptr(ws_table) functions = ws_table_of(run, "functions", &options);
		for (int i = 0; i < FUNCTIONS; i++) {
			check_row(functions, tree.names[i], sum_calls(&tree, i, -1));
			if (depth > 1 && sum_calls(&tree, i, -1).count > 0)
				check_neighbours(run, &tree, i, options.by);
		}
		for (int i = 0; i < FUNCTIONS; i++)
			g_free(tree.names[i]);
	}
}

static void test_recursion(void)
{
	g_autoptr(ws_run) run = ws_run_of("tau", "3 templated_functions\n" HEADING "\n"
	                                         "\"f\" 3 2 6E+06 6E+06 0 GROUP=\"\"\n"
	                                         "\"f => f\" 1 1 2E+06 5E+06 0 GROUP=\"TAU_CALLPATH\"\n"
	                                         "\"f => f => f\" 1 0 3E+06 3E+06 0 GROUP=\"TAU_CALLPATH\"\n"
	                                         "0 aggregates\n");
	g_autoptr(ws_table) callers =
	        ws_table_of(run, "callers", &(struct ws_view_options){ .function = "f" });
	check_row(callers, "f", (struct call){ .count = 2, .exclusive = 5000000, .inclusive = 5000000 });
}

static void test_sums_of_squares(void)
{
	g_autoptr(ws_run) run = ws_run_of(
	        "tau", "1 templated_functions\n# Name Calls Subrs Excl Incl SumExclSqr ProfileCalls\n"
	               "\"f 1\" 3 0 40 50 1600 0 GROUP=\"TAU_USER\"\n0 aggregates\n");
	g_autoptr(ws_table) functions = ws_table_of(run, "functions", NULL);
	check_row(functions, "f 1", (struct call){ .count = 3, .exclusive = 40, .inclusive = 50 });
}

static void test_damage(void)
{
	ws_assert_refused("tau", START "\"f\" 1 0 7x 7 0 GROUP=\"A\"\n0 aggregates\n", 4, "7x");
	ws_assert_refused("tau", START "0 aggregates\n", 4, "expected a timer");
	ws_assert_refused("tau", START "\"f\" 1 0 7 7 0\n\"g\" 1 0 7 7 0\n", 5, "aggregates");
	g_autoptr(GString) deep = g_string_new(START "\"f");
	for (int i = 0; i < 100000; i++)
		g_string_append(deep, " => f");
	g_string_append(deep, "\" 1 0 7 7 0 GROUP=\"A\"\n");
	ws_assert_refused("tau", deep->str, 4, "deeper than 2048");
}

static double sum_self(const ws_run *run)
{
	g_autoptr(ws_table) functions = ws_table_of(run, "functions", NULL);
	return ws_column_sum(functions, "self_s");
}

static void test_cuts(void)
{
	const char *text = START
	        "\"f\" 1 0 7 7 0 GROUP=\"TAU_USER\" \n0 aggregates\n1 userevents\n# eventname\n\"e\" 2 3 1 2 10\n";
	ws_assert_survives_cuts("tau", text, strlen("2 templated_functions_MULTI_TIME"), sum_self);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/tau/round-trip", test_round_trip);
	g_test_add_func("/tau/recursion", test_recursion);
	g_test_add_func("/tau/sums-of-squares", test_sums_of_squares);
	g_test_add_func("/tau/damage", test_damage);
	g_test_add_func("/tau/cuts", test_cuts);
	return g_test_run();
}
