#include "cluster.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "analyze/digest/digest.h"
#include "store/files.h"
#include "store/journal.h"

ws_store *store;
static char *top;
static GPtrArray *texts;

static const char *keep(char *text)
{
	g_ptr_array_add(texts, text);
	return text;
}

const char *in_run(const char *name)
{
	return keep(g_build_filename(top, "runs", RUN_KEY, name, NULL));
}

static void run_in_fresh_store(const void *test)
{
	texts = g_ptr_array_new_with_free_func(g_free);
	top = g_dir_make_tmp(NULL, NULL);
	store = ws_store_open(top, NULL);
	ws_store_set_reducer(store, &ws_digest_reducer);
	((GTestFunc)test)();
	g_assert_true(ws_remove_tree(top, NULL));
	g_clear_pointer(&store, ws_store_close);
	g_clear_pointer(&top, g_free);
	g_clear_pointer(&texts, g_ptr_array_unref);
}

void add_cluster_test(const char *name, GTestFunc test)
{
	g_test_add_data_func(name, test, run_in_fresh_store);
}

static void plan_profile(struct plan *plan, struct task task, int rank)
{
	ws_id app = add_module(plan, "/bin/app", "aa");
	ws_id line = add_line(plan, "/no/such/dot.c", 7);
	const struct {
		const char *path;
		double seconds;
	} paths[] = {
		{ "main;solve;dot", 1 + rank / 10.0 },
		{ "main;io;dot", rank % 2 },
		{ "main;solve;solve;dot", rank == 6 },
	};
	double rest = rank == 5 ? 7.6 : 10;
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		if (paths[i].seconds > 0)
			add_samples(plan, task, add_frames(plan, WS_RUN, app, paths[i].path), line,
			            paths[i].seconds);
		rest -= paths[i].seconds;
	}
	add_samples(plan, task, add_frames(plan, WS_RUN, app, "main"), WS_RUN, rest);
}

static void plan_rank(struct plan *plan, int rank, int half)
{
	int cpu = rank % 2;
	struct task task = add_rank(plan, WS_RUN, "app", rank);
	ws_batch_attributef(plan->batch, task.process, WS_KEY_CPUS, "%d", cpu);
	spend(plan, add_thread(plan, task.process, "progress"), WS_STATE_PIPE, 5 * half, 5 * half + 5, 1);
	for (int second = 5 * half; second < 5 * half + 5; second++) {
		bool is_disturbed = rank == 5 && second >= 4 && second < 7;
		compete(plan, task.thread, cpu, second, second + 1, is_disturbed ? 0.8 : 0);
		if (is_disturbed)
			add_other(plan, "backup", 4411, cpu, second, second + 1, 0.8);
	}
	if (half == 0)
		return;
	plan_profile(plan, task, rank);
	ws_batch_attribute(plan->batch, task.process, WS_KEY_STATUS, "0");
	ws_batch_attributef(plan->batch, task.process, WS_KEY_PEAK_BYTES, "%d", (rank == 3 ? 9 : 1) << 20);
}

void plan_node(struct plan *plan, int node, int half)
{
	g_autofree char *name = g_strdup_printf("n%d", node);
	plan_host(plan, name);
	plan->last_pid = 100;
	ws_batch_attribute(plan->batch, WS_RUN, WS_KEY_NAME, "app");
	ws_batch_attributef(plan->batch, plan->host, WS_KEY_WORLD_SIZE, "%d", 2 * NODES);
	ws_batch_attribute(plan->batch, plan->host, WS_KEY_RECORDING, half ? "complete" : "open");
	ws_batch_amount(plan->batch, plan->host, WS_METRIC_WALL, at(5 * half), at(5 * half + 5), 5);
	ws_batch_metric(plan->batch, "memory.free", "bytes", WS_GAUGE);
	ws_batch_point(plan->batch, plan->host, "memory.free", at(5 * half), 1000 * (node + 1));
	plan_rank(plan, 2 * node, half);
	plan_rank(plan, 2 * node + 1, half);
}

static void deliver(ws_journal *journal, ws_batch *batch)
{
	g_assert_true(ws_journal_append(journal, batch, NULL));
	g_assert_true(ws_journal_deliver(journal, NULL));
	ws_batch_free(batch);
}

void deliver_batch(const char *writer, ws_batch *batch)
{
	g_autoptr(ws_journal) journal = ws_journal_new(top, top, RUN_KEY, writer, NULL);
	deliver(journal, batch);
}

void deliver_node(int node)
{
	g_autofree char *writer = g_strdup_printf("n%d", node);
	g_autoptr(ws_journal) journal = ws_journal_new(top, top, RUN_KEY, writer, NULL);
	for (int half = 0; half < 2; half++) {
		struct plan plan = { .batch = ws_batch_new() };
		plan_node(&plan, node, half);
		deliver(journal, plan.batch);
	}
}

void deliver_all(void)
{
	for (int node = 0; node < NODES; node++)
		deliver_node(node);
}

const char *bundle_of(int node, int half)
{
	glob_t found;
	g_assert_cmpint(glob(in_run(keep(g_strdup_printf("n%d.*", node))), 0, NULL, &found), ==, 0);
	g_assert_cmpuint(found.gl_pathc, ==, 2);
	const char *path = keep(g_strdup(found.gl_pathv[half]));
	globfree(&found);
	return path;
}

ws_run *run_in_memory(void)
{
	struct plan plan = { .batch = ws_batch_new() };
	for (int node = 0; node < NODES; node++) {
		plan_node(&plan, node, 0);
		plan_node(&plan, node, 1);
	}
	ws_run *run = plan_finish(&plan);
	ws_run_set_number(run, 1);
	return run;
}

ws_run *load_run(void)
{
	g_autoptr(GError) error = NULL;
	ws_run *run = ws_store_load(store, "key:" RUN_KEY, &error);
	g_assert_no_error(error);
	return run;
}

static char *describe_cell(const ws_table *table, size_t row, size_t column)
{
	const struct ws_cell *found = ws_table_cell(table, row, column);
	enum ws_column_type type = g_array_index(table->columns, struct ws_column, column).type;
	if (!found->known)
		return g_strdup("?");
	if (type == WS_TEXT || type == WS_LIST)
		return g_strdup(found->text);
	if (type == WS_INTEGER || type == WS_TIME)
		return g_strdup_printf("%" G_GINT64_FORMAT, found->integer);
	return g_strdup_printf("%.6f", found->number);
}

const char *listed(const char *column)
{
	g_autoptr(ws_table) runs = ws_store_list(store, NULL, NULL);
	g_assert_cmpuint(ws_table_rows(runs), ==, 1);
	return keep(describe_cell(runs, 0, ws_table_find_column(runs, column)));
}

void remove_detail(void)
{
	g_autoptr(GDir) files = g_dir_open(in_run("."), 0, NULL);
	const struct timespec long_ago[] = { { .tv_sec = RUN_START_S }, { .tv_sec = RUN_START_S } };
	for (const char *name; (name = g_dir_read_name(files));)
		g_assert_no_errno(utimensat(AT_FDCWD, in_run(name), long_ago, 0));

	g_autoptr(ws_table) report = ws_table_new();
	g_autoptr(GError) error = NULL;
	ws_store_remove(store, &(struct ws_removal){ .by_age = true, .only_detail = true }, report, &error);
	g_assert_no_error(error);
	g_assert_cmpstr(text(report, 0, "outcome"), ==, "detail removed");
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static char *describe_table(const ws_table *table)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	for (size_t row = 0; row < ws_table_rows(table); row++) {
		GString *line = g_string_new(NULL);
		for (guint column = 0; column < table->columns->len; column++)
			g_string_append_printf(line, "%s ", keep(describe_cell(table, row, column)));
		g_ptr_array_add(lines, g_string_free(line, FALSE));
	}
	g_ptr_array_sort(lines, compare_texts);
	for (guint i = 0; i < table->notes->len; i++)
		g_ptr_array_add(lines, g_strdup(table->notes->pdata[i]));
	g_ptr_array_add(lines, NULL);
	return g_strjoinv("\n", (char **)lines->pdata);
}

void assert_same_table(const ws_table *actual, const ws_table *expected)
{
	g_assert_cmpuint(ws_table_rows(expected), >, 0);
	g_assert_cmpstr(keep(describe_table(actual)), ==, keep(describe_table(expected)));
}
