// A run of several nodes reads the same from its summaries, from its detail, and as one batch in memory.
#include "analyze/summary.h"
#include "cluster.h"
#include "model/error.h"
#include "store/files.h"

static const struct {
	const char *view;
	struct ws_view_options options;
	bool needs_detail;
} questions[] = {
	{ "time", { 0 }, false },
	{ "time", { .by = WS_BY_HOST }, false },
	{ "ranks", { 0 }, false },
	{ "processes", { 0 }, false },
	{ "attributes", { 0 }, false },
	{ "functions", { .spread = true }, false },
	{ "paths", { .spread = true }, false },
	{ "lines", { .spread = true }, false },
	{ "source", { .spread = true }, false },
	{ "source", { .spread = true, .function = "dot" }, false },
	{ "callers", { .spread = true, .function = "dot" }, false },
	{ "callees", { .spread = true, .function = "solve" }, false },
	{ "functions", { .spread = true, .to = 10 }, true },
	{ "functions", { .by = WS_BY_RANK }, true },
	{ "paths", { .by = WS_BY_THREAD }, true },
	{ "ranks", { .from = 3, .to = 6 }, true },
	{ "timeline", { 0 }, true },
	{ "timeline", { .by = WS_BY_RANK }, true },
	{ "node", { 0 }, true },
	{ "node", { .for_text = true }, true },
};

static void assert_answers(const ws_run *run, bool has_detail)
{
	g_autoptr(ws_run) whole = run_in_memory();
	for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
		g_test_message("question %zu, of %s", i, questions[i].view);
		if (questions[i].needs_detail && !has_detail) {
			g_autofree char *message =
			        view_error(run, questions[i].view, &questions[i].options, WS_ERROR_NOT_FOUND);
			assert_has(message, "detail, which was removed");
			continue;
		}
		g_autoptr(ws_table) actual = view(run, questions[i].view, &questions[i].options);
		g_autoptr(ws_table) expected = view(whole, questions[i].view, &questions[i].options);
		assert_same_table(actual, expected);
	}

	g_autofree char *summary = ws_summary_text(run, false, NULL);
	assert_has(summary, "run 1  app  8 ranks on 4 nodes  10.0 s");
	assert_has(summary, "About 2.40 s (24% of the run) lost: rank 5 had to share its CPU.");
	assert_has(summary,
	           "From 4.00 s to 7.00 s it waited in the run queue 80% of the time; the other ranks 0%.");
	assert_has(summary, "backup (pid 4411) used 2.40 s of CPU 1 on n2");
	assert_has(summary, "80.0 s, summed over 8 working threads");
	assert_has(summary, "8 helper threads");
	assert_has(summary, "9.0 MiB (rank 3");
	assert_has(summary, "rank 0 on 0; rank 1 on 1; rank 2 on 0; rank 3 on");
	assert_has(summary, "of 77.6 s of CPU time, from 7760 samples");
	assert_text(summary, "detail was removed", !has_detail);
	assert_lacks(summary, "incomplete");
}

static void test_same_answers(void)
{
	for (int node = NODES - 1; node >= 0; node--)
		deliver_node(node);
	g_autoptr(ws_run) fresh = load_run();
	assert_answers(fresh, true);
	g_autoptr(ws_run) whole = run_in_memory();
	g_autoptr(ws_table) actual = view(fresh, "results", NULL);
	g_autoptr(ws_table) expected = view(whole, "results", NULL);
	assert_same_table(actual, expected);

	ws_store_set_reducer(store, NULL);
	g_assert_true(ws_remove_tree(in_run("cache"), NULL));
	g_autoptr(ws_run) unsummarised = load_run();
	assert_answers(unsummarised, true);
}

static void test_same_answers_without_detail_or_index(void)
{
	deliver_all();
	remove_detail();
	g_assert_no_errno(unlink(in_run("../../index.sqlite")));
	g_autoptr(ws_run) run = load_run();
	assert_answers(run, false);
	g_assert_cmpstr(listed("complete"), ==, "yes");
	g_assert_cmpstr(listed("status"), ==, "0");
	g_autoptr(ws_table) results =
	        view(run, "results", &(struct ws_view_options){ .metric = "time.runqueue" });
	assert_near(number(results, 0, "value"), 2.4);
	g_assert_true(has_note(results, "detail was removed"));
}

static void assert_spread(const ws_table *table, const char *function, double least, double sum, double most,
                          int rank)
{
	size_t row = row_with(table, "function", function);
	assert_near(number(table, row, "min_s"), least);
	assert_near(number(table, row, "mean_s"), sum / 8);
	assert_near(number(table, row, "max_s"), most);
	assert_near(number(table, row, "max_rank"), rank);
}

static void test_spreads(void)
{
	deliver_all();
	g_autoptr(ws_run) run = load_run();
	g_autoptr(ws_table) functions = view(run, "functions", &(struct ws_view_options){ .spread = true });
	assert_spread(functions, "dot", 1, 10.8 + 4 + 1, 2.7, 7);
	g_autoptr(ws_table) callers =
	        view(run, "callers", &(struct ws_view_options){ .spread = true, .function = "dot" });
	assert_spread(callers, "solve", 1, 10.8 + 1, 2.6, 6);
	assert_spread(callers, "io", 0, 4, 1, 1);
}

static void test_first_rows_of_all_nodes(void)
{
	deliver_all();
	g_autoptr(ws_run) run = load_run();
	g_autoptr(ws_table) paths = view(
	        run, "paths", &(struct ws_view_options){ .by = WS_BY_RANK, .shown = 2, .function = "dot" });
	g_assert_cmpuint(ws_table_rows(paths), ==, 2);
	g_assert_cmpuint(paths->left_out, ==, 8 + 4 + 1 - 2);
	assert_near(number(paths, 0, "rank"), 7);
	assert_near(number(paths, 1, "rank"), 6);
	g_autoptr(ws_table) time = view(run, "time", &(struct ws_view_options){ .shown = 1 });
	g_assert_cmpuint(time->left_out, ==, 15);
}

// With their files gone, a view can succeed only by not reading them.
static void test_only_what_is_needed_is_read(void)
{
	deliver_all();
	g_autoptr(ws_run) run = load_run();
	for (int node = 0; node < 3; node++)
		g_assert_no_errno(unlink(bundle_of(node, 1)));
	g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(int));
	g_array_append_vals(ranks, &(int){ 6 }, 1);
	g_autoptr(ws_table) one = view(run, "functions", &(struct ws_view_options){ .ranks = ranks });
	assert_near(number(one, row_with(one, "function", "dot"), "self_s"), 2.6);
	g_autoptr(ws_table) all = view(run, "ranks", NULL);
	g_assert_cmpuint(ws_table_rows(all), ==, 8);
	g_autoptr(ws_table) summary = view(run, "summary", NULL);
	assert_near(number(summary, row_with(summary, "figure", "thread_s"), "value"), 80);
	g_free(view_error(run, "timeline", NULL, WS_ERROR_FAILED));
}

// By itself, that node would take mpirun for rank 0. It also starts earlier and ends later than the others.
static void test_launcher_on_a_node_of_its_own(void)
{
	struct plan plan = { .batch = ws_batch_new() };
	plan_host(&plan, "login");
	ws_batch_amount(plan.batch, WS_RUN, WS_METRIC_WALL, at(-1), at(11), 12);
	struct task mpirun = add_process(&plan, WS_RUN, "mpirun");
	set_rank(&plan, mpirun.process, "SLURM_PROCID", 0);
	spend(&plan, mpirun.thread, WS_STATE_PIPE, -1, 11, 1);
	deliver_batch("login", plan.batch);
	g_assert_cmpstr(listed("ranks"), ==, "1");
	deliver_all();

	g_autoptr(ws_run) run = load_run();
	g_autofree char *summary = ws_summary_text(run, false, NULL);
	assert_has(summary, "8 ranks on 4 nodes  12.0 s");
	assert_has(summary, "1 launcher process");
	assert_has(summary, "About 2.40 s (20% of the run) lost: rank 5 had");
	assert_has(summary, "From 5.00 s to 8.00 s it waited in the run queue 80%");
	g_autoptr(ws_table) ranks = view(run, "ranks", NULL);
	g_assert_cmpuint(ws_table_rows(ranks), ==, 8);
}

static void test_second_recorder_on_a_host(void)
{
	deliver_all();
	struct plan plan = { .batch = ws_batch_new(), .last_pid = 500 };
	plan_host(&plan, "n0");
	ws_batch_amount(plan.batch, plan.host, WS_METRIC_WALL, at(10), at(12), 2);
	struct task again = add_rank(&plan, WS_RUN, "app", 0);
	spend(&plan, again.thread, WS_STATE_USER, 10, 12, 1);
	ws_batch_attribute(plan.batch, again.process, WS_KEY_STATUS, "139");
	ws_batch_attribute(plan.batch, again.process, WS_KEY_ENDING, "killed by SIGSEGV");
	deliver_batch("another", plan.batch);

	g_autoptr(ws_run) run = load_run();
	g_autoptr(ws_table) ranks = view(run, "ranks", NULL);
	g_assert_cmpuint(ws_table_rows(ranks), ==, 8);
	assert_near(number(ranks, row_of(ranks, "rank", 0), "user_s"), 12);
	g_assert_cmpstr(listed("status"), ==, "139");
	g_autofree char *summary = ws_summary_text(run, false, NULL);
	assert_has(summary, "In rank 0: killed by SIGSEGV.");
}

// People have such folders. If this fails, mend the reader; the fixture is never written again.
static void test_kept_by_version_1(void)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(ws_run) run = ws_store_load(store, FIXTURES "/kept-1", &error);
	g_assert_no_error(error);
	ws_run_set_number(run, 1);
	assert_answers(run, false);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	add_cluster_test("/nodes/same-answers", test_same_answers);
	add_cluster_test("/nodes/same-answers-without-detail-or-index",
	                 test_same_answers_without_detail_or_index);
	add_cluster_test("/nodes/spreads", test_spreads);
	add_cluster_test("/nodes/first-rows-of-all-nodes", test_first_rows_of_all_nodes);
	add_cluster_test("/nodes/only-what-is-needed-is-read", test_only_what_is_needed_is_read);
	add_cluster_test("/nodes/launcher-on-a-node-of-its-own", test_launcher_on_a_node_of_its_own);
	add_cluster_test("/nodes/second-recorder-on-a-host", test_second_recorder_on_a_host);
	add_cluster_test("/nodes/kept-by-version-1", test_kept_by_version_1);
	return g_test_run();
}
