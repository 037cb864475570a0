// The job's structure, and the views of threads, processes and ranks.
#include "fixture.h"
#include "model/error.h"

static const char *role_of(const ws_table *processes, const char *name)
{
	return text(processes, row_with(processes, "name", name), "role");
}

/** mpirun in a Slurm step starts two scripts. Each runs the program, which has a progress thread and an
 * errand. */
static ws_run *mpi_run(void)
{
	struct plan plan = plan_run(10);
	struct task mpirun = add_process(&plan, WS_RUN, "mpirun");
	set_rank(&plan, mpirun.process, "SLURM_PROCID", 0);
	spend(&plan, mpirun.thread, WS_STATE_PIPE, 0, 10, 1);
	for (int rank = 0; rank < 2; rank++) {
		struct task script = add_rank(&plan, mpirun.process, "script", rank);
		spend(&plan, script.thread, WS_STATE_CHILD, 1, 9, 1);
		ws_batch_attribute(plan.batch, script.process, WS_KEY_CPUS, "0-7");
		ws_batch_attribute(plan.batch, script.process, WS_KEY_PEAK_BYTES, "1000");
		ws_batch_attribute(plan.batch, script.process, WS_KEY_STATUS, rank ? NULL : "3");

		struct task program = add_rank(&plan, script.process, "program", rank);
		spend(&plan, program.thread, WS_STATE_USER, 1, 7, 1);
		spend(&plan, program.thread, WS_STATE_DISK, 7, 9, 1);
		spend(&plan, add_thread(&plan, program.process, "progress"), WS_STATE_PIPE, 1, 9, 1);
		ws_batch_attributef(plan.batch, program.process, WS_KEY_CPUS, "%d", rank);
		ws_batch_attribute(plan.batch, program.process, WS_KEY_PEAK_BYTES, "5000");

		struct task errand = add_process(&plan, program.process, "mkdir");
		spend(&plan, errand.thread, WS_STATE_KERNEL, 2, 2.01, 1);
	}
	return plan_finish(&plan);
}

static void test_roles(void)
{
	g_autoptr(ws_run) run = mpi_run();
	g_autoptr(ws_table) table = view(run, "processes", NULL);
	g_assert_cmpuint(ws_table_rows(table), ==, 7);
	g_assert_cmpstr(role_of(table, "mpirun"), ==, "launcher");
	g_assert_false(cell(table, row_with(table, "name", "mpirun"), "rank")->known);
	g_assert_cmpstr(role_of(table, "script"), ==, "rank");
	g_assert_cmpstr(role_of(table, "program"), ==, "child");

	size_t last_errand = row_of(table, "pid", 109);
	g_assert_cmpstr(text(table, last_errand, "role"), ==, "child");
	assert_near(number(table, last_errand, "rank"), 1);
	assert_near(number(table, last_errand, "parent_pid"), 107);
	g_assert_false(cell(table, 0, "samples")->known);
}

static void test_helpers_do_not_dilute_ranks(void)
{
	g_autoptr(ws_run) run = mpi_run();
	g_autoptr(ws_table) table = view(run, "ranks", NULL);
	g_assert_cmpuint(ws_table_rows(table), ==, 2);
	size_t row = row_of(table, "rank", 1);
	assert_near(number(table, row, "wall_s"), 8);
	assert_near(number(table, row, "threads"), 1);
	assert_near(number(table, row, "user_s"), 6);
	assert_near(number(table, row, "blocked_s"), 2);
	assert_near(number(table, row, "peak_bytes"), 5000);
	g_assert_cmpstr(text(table, row, "cpus"), ==, "1");
	g_assert_false(cell(table, row, "status")->known);
	assert_near(number(table, row_of(table, "rank", 0), "status"), 3);
}

static void test_parents_in_any_order_or_in_a_loop(void)
{
	struct plan plan = plan_run(1);
	struct task child = add_process(&plan, WS_RUN, "cc1");
	struct task parent = add_process(&plan, WS_RUN, "make");
	ws_batch_link(plan.batch, child.process, WS_KEY_PARENT, parent.process);
	struct task loop = add_process(&plan, WS_RUN, "loop");
	ws_batch_link(plan.batch, loop.process, WS_KEY_PARENT, loop.process);
	g_autoptr(ws_run) run = plan_finish(&plan);
	g_autoptr(ws_table) table = view(run, "processes", NULL);
	g_assert_cmpstr(role_of(table, "make"), ==, "rank");
	g_assert_cmpstr(role_of(table, "cc1"), ==, "child");
	assert_near(number(table, 0, "rank"), 0);
	g_assert_false(cell(table, 0, "wall_s")->known);
}

static void test_sleep_in_a_script_counts(void)
{
	struct plan plan = plan_run(6);
	struct task shell = add_process(&plan, WS_RUN, "sh");
	spend(&plan, shell.thread, WS_STATE_CHILD, 0, 6, 1);
	spend(&plan, add_process(&plan, shell.process, "sleep").thread, WS_STATE_SLEEP, 0, 5, 1);
	spend(&plan, add_process(&plan, shell.process, "spin").thread, WS_STATE_USER, 5, 6, 1);
	g_autoptr(ws_run) run = plan_finish(&plan);
	g_autoptr(ws_table) table = view(run, "ranks", NULL);
	assert_near(number(table, 0, "sleep_s"), 5);
	assert_near(number(table, 0, "user_s"), 1);
	assert_near(number(table, 0, "child_s"), 0);
}

static void test_eight_blocked_threads(void)
{
	struct plan plan = plan_run(1);
	struct task task = add_process(&plan, WS_RUN, "reader");
	spend(&plan, task.thread, WS_STATE_FUTEX, 0, 1, 1);
	for (int i = 0; i < 8; i++)
		spend(&plan, add_thread(&plan, task.process, "reader"), WS_STATE_PIPE, 0, 1, 1);
	g_autoptr(ws_run) run = plan_finish(&plan);
	g_autoptr(ws_table) table = view(run, "ranks", NULL);
	assert_near(number(table, 0, "wall_s"), 1);
	assert_near(number(table, 0, "thread_s"), 8);
	assert_near(number(table, 0, "pipe_s"), 8);
}

static void test_every_thread_has_a_row(void)
{
	g_autoptr(ws_run) run = mpi_run();
	g_autoptr(ws_table) table = view(run, "time", NULL);
	g_assert_cmpuint(ws_table_rows(table), ==, 9);
	g_assert_cmpstr(text(table, 0, "name"), ==, "program");
	g_assert_cmpstr(text(table, 0, "host"), ==, "n1");
	assert_near(number(table, 0, "wall_s"), 8);
	assert_near(number(table, 0, "disk_s"), 2);
	assert_near(number(table, 0, "helper"), 0);
	assert_near(number(table, row_with(table, "name", "progress"), "helper"), 1);
	g_assert_false(cell(table, 0, "io_s")->known);
	g_assert_false(cell(table, 0, "mpi_s")->known);
	g_assert_false(cell(table, 0, "lock_s")->known);

	g_autoptr(ws_table) hosts = view(run, "time", &(struct ws_view_options){ .by = WS_BY_HOST });
	g_assert_cmpuint(ws_table_rows(hosts), ==, 1);
	assert_near(number(hosts, 0, "wall_s"), 10 + 2 * 24.01);
}

static void test_window_and_rank(void)
{
	g_autoptr(ws_run) run = mpi_run();
	g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(int));
	g_array_append_vals(ranks, &(int){ 1 }, 1);
	struct ws_view_options options = { .by = WS_BY_RANK, .ranks = ranks, .from = 6, .to = 7.5 };
	g_autoptr(ws_table) table = view(run, "time", &options);
	g_assert_cmpuint(ws_table_rows(table), ==, 1);
	assert_near(number(table, 0, "rank"), 1);
	assert_near(number(table, 0, "threads"), 3);
	assert_near(number(table, 0, "user_s"), 1);
	assert_near(number(table, 0, "disk_s"), 0.5);

	g_array_index(ranks, int, 0) = 7;
	g_autofree char *message = view_error(run, "time", &options, WS_ERROR_NOT_FOUND);
	assert_has(message, "no rank 7; it has ranks 0-1");
}

static void test_text_groups_short_threads_and_processes(void)
{
	struct plan plan = plan_run(20);
	struct task task = add_process(&plan, WS_RUN, "main");
	spend(&plan, task.thread, WS_STATE_FUTEX, 0, 20, 1);
	for (int i = 0; i < 10000; i++) {
		g_autofree char *name = g_strdup_printf("worker-%d", i);
		spend(&plan, add_thread(&plan, task.process, name), WS_STATE_USER, i * 0.002, (i + 1) * 0.002,
		      1);
	}
	for (int i = 0; i < 10; i++)
		spend(&plan, add_process(&plan, task.process, "cc1").thread, WS_STATE_USER, i, i + 1, 1);
	g_autoptr(ws_run) run = plan_finish(&plan);

	g_autoptr(ws_table) grouped = view(run, "time", &(struct ws_view_options){ .for_text = true });
	g_assert_cmpuint(ws_table_rows(grouped), ==, 3);
	g_assert_cmpstr(text(grouped, 0, "name"), ==, "worker*");
	assert_near(number(grouped, 0, "threads"), 10000);
	assert_near(number(grouped, 0, "user_s"), 20);
	assert_near(number(grouped, 1, "threads"), 10);
	g_assert_false(cell(grouped, 1, "pid")->known);
	g_autoptr(ws_table) all = view(run, "time", NULL);
	g_assert_cmpuint(ws_table_rows(all), ==, 10011);
	g_autoptr(ws_table) top = view(run, "time", &(struct ws_view_options){ .top = 5 });
	g_assert_cmpuint(ws_table_rows(top), ==, 5);
}

static void test_timeline(void)
{
	g_autoptr(ws_run) run = mpi_run();
	g_autoptr(ws_table) table = view(run, "timeline", &(struct ws_view_options){ .step = 4 });
	g_assert_cmpuint(ws_table_rows(table), ==, 3);
	assert_near(number(table, 0, "user_s"), 6);
	assert_near(number(table, 1, "start"), 4);
	assert_near(number(table, 1, "disk_s"), 2);
	assert_near(number(table, 1, "running_share"), 0.75);
	assert_near(number(table, 1, "pipe_s"), 0);
	assert_near(number(table, 2, "end"), 10);

	g_autoptr(ws_table) split =
	        view(run, "timeline", &(struct ws_view_options){ .by = WS_BY_RANK, .from = 8 });
	g_assert_cmpuint(ws_table_rows(split), ==, 2 * 10);
	assert_near(number(split, 1, "rank"), 1);
	assert_near(number(split, 1, "disk_s"), 0.1);
}

static void test_wrong_options(void)
{
	static const char *const no_equals[] = { "old", NULL };
	static const struct {
		const char *view;
		struct ws_view_options options;
		const char *message;
	} cases[] = {
		{ "time", { .spread = true }, "doesn't take --spread" },
		{ "ranks", { .by = WS_BY_THREAD }, "doesn't take --by thread" },
		{ "attributes", { .from = 1 }, "doesn't take --from" },
		{ "time", { .from = 2, .to = 1 }, "later than" },
		{ "time", { .to = 1e300 }, "take seconds" },
		{ "timeline", { .step = 1e-9 }, "steps" },
		{ "callers", { 0 }, "needs --function" },
		{ "functions", { .by = WS_BY_RANK, .spread = true }, "combined" },
		{ "source", { .source_maps = no_equals }, "OLD=NEW" },
	};
	g_autoptr(ws_run) run = mpi_run();
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *message = view_error(run, cases[i].view, &cases[i].options, WS_ERROR_USAGE);
		assert_has(message, cases[i].message);
	}
}

static void test_every_view_takes_an_empty_run(void)
{
	g_autoptr(ws_run) run = ws_run_from_batch(ws_batch_new());
	for (const struct ws_view *const *each = ws_views; *each; each++) {
		if ((*each)->needs_function)
			continue;
		g_autoptr(ws_table) table = view(run, (*each)->name, NULL);
		g_assert_true(ws_table_rows(table) == 0 || g_str_equal((*each)->name, "summary"));
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/time/roles", test_roles);
	g_test_add_func("/time/helpers-do-not-dilute-ranks", test_helpers_do_not_dilute_ranks);
	g_test_add_func("/time/parents-in-any-order-or-in-a-loop", test_parents_in_any_order_or_in_a_loop);
	g_test_add_func("/time/sleep-in-a-script-counts", test_sleep_in_a_script_counts);
	g_test_add_func("/time/eight-blocked-threads", test_eight_blocked_threads);
	g_test_add_func("/time/every-thread-has-a-row", test_every_thread_has_a_row);
	g_test_add_func("/time/window-and-rank", test_window_and_rank);
	g_test_add_func("/time/text-groups-short-threads-and-processes",
	                test_text_groups_short_threads_and_processes);
	g_test_add_func("/time/timeline", test_timeline);
	g_test_add_func("/time/wrong-options", test_wrong_options);
	g_test_add_func("/time/every-view-takes-an-empty-run", test_every_view_takes_an_empty_run);
	return g_test_run();
}
