// Runs that lack ranks or nodes, whyslow's own wrappers, and the status that ranks give a run.
#include "analyze/diagnose/diagnosis.h"
#include "analyze/summary.h"
#include "fixture.h"
#include "model/roster.h"

static struct task add_ended_rank(struct plan *plan, int rank, const char *status, const char *ending)
{
	struct task task = add_rank(plan, WS_RUN, "app", rank);
	compete(plan, task.thread, rank, 0, 10, 0);
	ws_batch_attribute(plan->batch, task.process, WS_KEY_STATUS, status);
	ws_batch_attribute(plan->batch, task.process, WS_KEY_ENDING, ending);
	return task;
}

static struct plan plan_world(const char *size)
{
	struct plan plan = plan_run(10);
	ws_batch_attribute(plan.batch, plan.host, WS_KEY_WORLD_SIZE, size);
	return plan;
}

static void assert_said_everywhere(const ws_run *run, const char *words)
{
	g_assert_false(ws_run_is_complete(run));
	g_autofree char *summary = ws_summary_text(run, false, NULL);
	assert_has(summary, words);
	g_autoptr(ws_diagnosis) diagnosis = ws_diagnose_run(run, WS_DEFAULT_THRESHOLD, NULL);
	g_autofree char *json = ws_diagnosis_json(diagnosis);
	assert_has(json, words);
	for (const struct ws_view *const *each = ws_views; *each; each++) {
		if ((*each)->needs_function)
			continue;
		g_autoptr(ws_table) table = view(run, (*each)->name, NULL);
		g_assert_true(has_note(table, words));
	}
}

static void test_missing_ranks_and_open_hosts(void)
{
	struct plan plan = plan_world("2");
	add_ended_rank(&plan, 1, "0", NULL);
	plan_host(&plan, "n2");
	ws_batch_attribute(plan.batch, plan.host, WS_KEY_WORLD_SIZE, "8");
	ws_batch_attribute(plan.batch, plan.host, WS_KEY_RECORDING, "open");
	add_ended_rank(&plan, 5, "0", NULL);
	g_autoptr(ws_run) run = plan_finish(&plan);
	assert_said_everywhere(run, "Ranks 0,2-4,6-7 of 8 are missing.");
	assert_said_everywhere(run, "recording on n2 is still open");
	g_assert_null(ws_run_attribute(run, WS_RUN, WS_KEY_STATUS));
}

static ws_run *unwrapped_run(const char *world_size)
{
	struct plan plan = plan_world(world_size);
	ws_batch_missing(plan.batch, WS_RUN, WS_SOURCE_LAUNCH, "an unknown option");
	add_ended_rank(&plan, 0, "0", NULL);
	return plan_finish(&plan);
}

static void test_unwrapped_launcher(void)
{
	g_autoptr(ws_run) unknown = unwrapped_run(NULL);
	assert_said_everywhere(unknown, "other nodes were not recorded: an unknown option");
	g_autoptr(ws_run) all_in = unwrapped_run("1");
	g_assert_true(ws_run_is_complete(all_in));
	g_autofree char *summary = ws_summary_text(all_in, false, NULL);
	assert_lacks(summary, "an unknown option");
}

static void test_launcher_without_ranks(void)
{
	struct plan plan = plan_run(10);
	ws_batch_attribute(plan.batch, WS_RUN, WS_KEY_LAUNCH, "srun whyslow run -- app");
	spend(&plan, add_process(&plan, WS_RUN, "srun").thread, WS_STATE_PIPE, 0, 10, 1);
	g_autoptr(ws_run) run = plan_finish(&plan);
	assert_said_everywhere(run, "no rank was recorded");
	g_autoptr(ws_table) processes = view(run, "processes", NULL);
	g_assert_cmpstr(text(processes, 0, "role"), ==, "launcher");
	g_autoptr(ws_diagnosis) diagnosis = ws_diagnose_run(run, WS_DEFAULT_THRESHOLD, NULL);
	g_assert_cmpint(diagnosis->verdict, ==, WS_VERDICT_NOT_ENOUGH_DATA);
}

static void test_status_from_ranks(void)
{
	static const struct {
		const char *own, *first, *second, *expected;
	} cases[] = {
		{ NULL, "0", "0", "0" },       { NULL, "0", NULL, NULL },     { NULL, NULL, "3", "3" },
		{ NULL, "143", "139", "139" }, { NULL, "139", "137", "139" }, { NULL, "0", "143", "143" },
		{ "1", "0", "139", "1" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct plan plan = plan_world("2");
		ws_batch_attribute(plan.batch, WS_RUN, WS_KEY_STATUS, cases[i].own);
		add_ended_rank(&plan, 0, cases[i].first, NULL);
		add_ended_rank(&plan, 1, cases[i].second, NULL);
		g_autoptr(ws_run) run = plan_finish(&plan);
		g_assert_cmpstr(ws_run_attribute(run, WS_RUN, WS_KEY_STATUS), ==, cases[i].expected);
	}

	struct plan plan = plan_world("3");
	add_ended_rank(&plan, 0, "143", "killed by SIGTERM");
	add_ended_rank(&plan, 1, "137", "killed for lack of memory");
	g_autoptr(ws_run) run = plan_finish(&plan);
	g_assert_cmpstr(ws_run_attribute(run, WS_RUN, WS_KEY_ENDING), ==, "killed for lack of memory");
}

static void test_own_wrappers_are_left_out(void)
{
	struct plan plan = plan_world("1");
	struct task mpirun = add_process(&plan, WS_RUN, "mpirun");
	struct task wrapper = add_rank(&plan, mpirun.process, "whyslow", 0);
	ws_batch_attribute(plan.batch, wrapper.process, WS_KEY_OWN, "1");
	spend(&plan, wrapper.thread, WS_STATE_CHILD, 0, 10, 1);
	add_samples(&plan, wrapper, add_frames(&plan, WS_RUN, WS_RUN, "wrap"), WS_RUN, 1);
	spend(&plan, add_rank(&plan, wrapper.process, "app", 0).thread, WS_STATE_USER, 0, 10, 1);
	g_autoptr(ws_run) run = plan_finish(&plan);

	g_autoptr(ws_table) processes = view(run, "processes", NULL);
	g_assert_cmpuint(ws_table_rows(processes), ==, 2);
	g_assert_cmpstr(text(processes, 0, "role"), ==, "rank");
	assert_near(number(processes, 0, "parent_pid"), 101);
	g_autoptr(ws_table) functions =
	        view(run, "functions", &(struct ws_view_options){ .launchers = true });
	g_assert_cmpuint(ws_table_rows(functions), ==, 0);
	g_autoptr(ws_table) results = view(run, "results", NULL);
	g_assert_cmpuint(ws_table_rows(results), ==, 2); // The rank's user time, and the wall time.
}

static void test_one_wall_time(void)
{
	struct plan plan = plan_run(10);
	ws_batch_amount(plan.batch, plan.host, WS_METRIC_WALL, at(1), at(9), 8);
	plan_host(&plan, "n2");
	ws_batch_amount(plan.batch, plan.host, WS_METRIC_WALL, at(2), at(11), 9);
	g_autoptr(ws_run) run = plan_finish(&plan);
	g_autoptr(ws_table) results = view(run, "results", NULL);
	g_assert_cmpuint(ws_table_rows(results), ==, 1);
	g_assert_cmpstr(text(results, 0, "context"), ==, "run");
	assert_near(number(results, 0, "value"), 11);
}

static void test_like_workers_and_helpers_share_a_row(void)
{
	struct plan plan = plan_run(10);
	struct task task = add_process(&plan, WS_RUN, "main");
	spend(&plan, task.thread, WS_STATE_USER, 0, 10, 1);
	for (int i = 0; i < 100; i++)
		spend(&plan, add_thread(&plan, task.process, "worker"),
		      i < 3 ? WS_STATE_USER : WS_STATE_SLEEP, 0.1 * i, 0.1 * (i + 1), 1);
	g_autoptr(ws_run) run = plan_finish(&plan);
	g_autoptr(ws_table) table = view(run, "time", &(struct ws_view_options){ .for_text = true });
	g_assert_cmpuint(ws_table_rows(table), ==, 2);
	assert_near(number(table, 1, "threads"), 100);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/partial/missing-ranks-and-open-hosts", test_missing_ranks_and_open_hosts);
	g_test_add_func("/partial/unwrapped-launcher", test_unwrapped_launcher);
	g_test_add_func("/partial/launcher-without-ranks", test_launcher_without_ranks);
	g_test_add_func("/partial/status-from-ranks", test_status_from_ranks);
	g_test_add_func("/partial/own-wrappers-are-left-out", test_own_wrappers_are_left_out);
	g_test_add_func("/partial/one-wall-time", test_one_wall_time);
	g_test_add_func("/partial/like-workers-and-helpers-share-a-row",
	                test_like_workers_and_helpers_share_a_row);
	return g_test_run();
}
