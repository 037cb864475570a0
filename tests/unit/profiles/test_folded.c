// Folded stacks that are written here must come back, as samples unless their unit is given.
#include <math.h>

#include "texts.h"

#define FUNCTIONS 4
#define LINES 40

static const struct {
	const char *heading;
	double seconds; // Of one count.
} headings[] = { { "", NAN }, { "# rate: 250 Hz\n", 0.004 }, { "# made by hand\n# unit: ms\n", 0.001 } };

/** Returns each stack's count, which may be on several lines. */
static GHashTable *write_stacks(GString *text, GRand *random)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	for (int i = 0; i < FUNCTIONS; i++)
		g_ptr_array_add(names, ws_random_name(random, " (),:<\"#", i));
	GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (int line = 0; line < LINES; line++) {
		GString *stack = g_string_new("main");
		for (int depth = g_rand_int_range(random, 0, 4); depth > 0; depth--)
			g_string_append_printf(stack, ";%s",
			                       (char *)names->pdata[g_rand_int_range(random, 0, FUNCTIONS)]);
		int count = g_rand_int_range(random, 1, 100000);
		g_string_append_printf(text, "%s %d\n", stack->str, count);
		count += GPOINTER_TO_INT(g_hash_table_lookup(counts, stack->str));
		g_hash_table_insert(counts, g_string_free(stack, FALSE), GINT_TO_POINTER(count));
	}
	return counts;
}

static void test_round_trip(void)
{
	for (guint32 seed = 1; seed <= WS_SEEDS; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		double seconds = headings[seed % G_N_ELEMENTS(headings)].seconds;
		g_autoptr(GString) text = g_string_new(headings[seed % G_N_ELEMENTS(headings)].heading);
		g_autoptr(GHashTable) counts = write_stacks(text, random);
		g_autoptr(ws_run) run = ws_run_of("folded", text->str);
		g_autoptr(ws_table) paths = ws_table_of(run, "paths", NULL);
		g_assert_cmpuint(ws_table_rows(paths), ==, g_hash_table_size(counts));
		for (size_t row = 0; row < ws_table_rows(paths); row++) {
			int count =
			        GPOINTER_TO_INT(g_hash_table_lookup(counts, ws_text_at(paths, row, "path")));
			if (isnan(seconds)) {
				g_assert_true(isnan(ws_number_at(paths, row, "self_s")));
				g_assert_cmpfloat(ws_number_at(paths, row, "self_samples"), ==, count);
			} else {
				g_assert_cmpfloat_with_epsilon(ws_number_at(paths, row, "self_s"),
				                               count * seconds, 1e-6);
			}
		}
	}
}

static void test_other_texts(void)
{
	static const char *const texts[] = { "Chapter 1\nChapter 2\n", "a;b 1 2\na;c 3 4\n", "x; 1\ny; 2\n",
		                             "one; two; 3 more\n" };
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_assert_null(ws_importer_recognise(texts[i], strlen(texts[i])));
}

static void test_damage(void)
{
	ws_assert_refused("folded", "a;b 1\na;c\na 2\n", 2, "count");
	ws_assert_refused("folded", "a;b 1\na;c -2\n", 2, "count");
	ws_assert_refused("folded", "# unit: days\na;b 1\n", 1, "unit");
	ws_assert_refused("folded", "a;b 1\n# rate: 99\n", 2, "before the first stack");
	g_autofree char *semicolons = g_strnfill(100000, ';');
	g_autofree char *deep = g_strdup_printf("a%sb 1\n", semicolons);
	ws_assert_refused("folded", deep, 1, "deeper than 2048");
}

static double sum_samples(const ws_run *run)
{
	g_autoptr(ws_table) paths = ws_table_of(run, "paths", NULL);
	return ws_column_sum(paths, "self_samples");
}

static void test_cuts(void)
{
	ws_assert_survives_cuts("folded", "a;b 12\na;long name 345\n", strlen("a;b 1"), sum_samples);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/folded/round-trip", test_round_trip);
	g_test_add_func("/folded/other-texts", test_other_texts);
	g_test_add_func("/folded/damage", test_damage);
	g_test_add_func("/folded/cuts", test_cuts);
	return g_test_run();
}
