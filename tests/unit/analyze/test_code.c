// The views of functions, paths and source lines.
#include <glib/gstdio.h>
#include <sys/stat.h>

#include "fixture.h"
#include "model/error.h"

/** Three ranks, of which the last has no samples, and a launcher. The ranks have 10 s of CPU time. */
static ws_run *profiled_run(void)
{
	struct plan plan = plan_run(10);
	ws_id app = add_module(&plan, "/opt/bin/app", "aa");
	struct task mpirun = add_process(&plan, WS_RUN, "mpirun");
	struct task first = add_rank(&plan, mpirun.process, "app", 0);
	struct task second = add_rank(&plan, mpirun.process, "app", 1);
	add_rank(&plan, mpirun.process, "app", 2);
	struct task child = add_process(&plan, second.process, "app");

	ws_id line = add_line(&plan, "/src/dot.c", 7);
	add_samples(&plan, mpirun, add_frames(&plan, WS_RUN, app, "launch"), WS_RUN, 5);
	add_samples(&plan, first, add_frames(&plan, WS_RUN, app, "main;solve;solve;solve;dot"), line, 2);
	add_samples(&plan, second, add_frames(&plan, WS_RUN, app, "main;solve;dot"), line, 3);
	add_samples(&plan, child, add_frames(&plan, WS_RUN, app, "main;solve_edge;dot"), line, 1);
	add_samples(&plan, first, add_frames(&plan, WS_RUN, app, "main;solve"),
	            add_line(&plan, "/src/solve.c", 3), 3);
	add_samples(&plan, first, add_frames(&plan, WS_RUN, app, WS_FUNCTION_KERNEL), WS_RUN, 1);
	return plan_finish(&plan);
}

static void test_functions(void)
{
	g_autoptr(ws_run) run = profiled_run();
	g_autoptr(ws_table) table = view(run, "functions", NULL);
	g_assert_cmpuint(ws_table_rows(table), ==, 5);
	g_assert_cmpstr(text(table, 0, "function"), ==, "dot");
	g_assert_cmpstr(text(table, 0, "module"), ==, "app");
	assert_near(number(table, 0, "self_share"), 0.6);
	assert_near(number(table, 1, "self_s"), 3);
	assert_near(number(table, 1, "total_s"), 8); // Recursion counts once.
	g_assert_null(text(table, row_with(table, "function", WS_FUNCTION_KERNEL), "module"));

	g_autoptr(ws_table) all =
	        view(run, "functions", &(struct ws_view_options){ .launchers = true, .to = 5 });
	assert_near(number(all, row_with(all, "function", "launch"), "self_s"), 2.5);

	g_autoptr(ws_table) split = view(run, "functions", &(struct ws_view_options){ .by = WS_BY_RANK });
	assert_near(number(split, 0, "rank"), 1);
	assert_near(number(split, 0, "self_s"), 4);
	assert_near(number(split, 0, "self_share"), 1);
}

static void test_spread(void)
{
	g_autoptr(ws_run) run = profiled_run();
	static const char *const views[] = { "functions", "lines", "source", "callees" };
	static const double most[] = { 4, 4, 4, 3 };
	static const double mean[] = { 2, 2, 2, 5.0 / 3 };
	for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
		struct ws_view_options options = { .spread = true };
		if (ws_view_find(views[i])->needs_function)
			options.function = "solve";
		g_autoptr(ws_table) table = view(run, views[i], &options);
		size_t row = row_with(table, "function", "dot");
		assert_near(number(table, row, "min_s"), 0);
		assert_near(number(table, row, "mean_s"), mean[i]);
		assert_near(number(table, row, "max_s"), most[i]);
		assert_near(number(table, row, "max_rank"), 1);
	}
}

static void test_paths_and_lines(void)
{
	g_autoptr(ws_run) run = profiled_run();
	g_autoptr(ws_table) paths = view(run, "paths", NULL);
	g_assert_cmpuint(ws_table_rows(paths), ==, 5);
	assert_near(number(paths, row_with(paths, "path", "main;solve;solve;solve;dot"), "self_s"), 2);

	g_autoptr(ws_table) lines = view(run, "lines", NULL);
	g_assert_cmpuint(ws_table_rows(lines), ==, 2);
	g_assert_cmpstr(text(lines, 0, "file"), ==, "/src/dot.c");
	assert_near(number(lines, 0, "line"), 7);
	assert_near(number(lines, 0, "self_s"), 6);
	g_assert_true(has_note(lines, "(10% of the CPU time) has no line information"));

	g_autoptr(ws_table) one = view(run, "lines", &(struct ws_view_options){ .file = "solve.c" });
	g_assert_cmpuint(ws_table_rows(one), ==, 1);
	g_autoptr(ws_table) none = view(run, "lines", &(struct ws_view_options){ .file = "ve.c" });
	g_assert_true(has_note(none, "No sample fell"));
}

static void test_callers_and_callees(void)
{
	g_autoptr(ws_run) run = profiled_run();
	g_autoptr(ws_table) callers = view(run, "callers", &(struct ws_view_options){ .function = "do" });
	g_assert_cmpuint(ws_table_rows(callers), ==, 2);
	assert_near(number(callers, row_with(callers, "function", "solve"), "total_s"), 5);
	assert_near(number(callers, row_with(callers, "function", "solve_edge"), "total_s"), 1);

	g_autoptr(ws_table) callees = view(run, "callees", &(struct ws_view_options){ .function = "solve" });
	g_assert_cmpuint(ws_table_rows(callees), ==, 2);
	assert_near(number(callees, row_with(callees, "function", "dot"), "self_s"), 5);
	assert_near(number(callees, row_with(callees, "function", "solve"), "total_s"), 2);

	g_autofree char *many =
	        view_error(run, "callers", &(struct ws_view_options){ .function = "sol" }, WS_ERROR_USAGE);
	assert_has(many, "solve_edge");
	g_free(view_error(run, "callers", &(struct ws_view_options){ .function = "zzz" },
	                  WS_ERROR_NOT_FOUND));
}

static void test_more_paths_than_are_held_at_once(void)
{
	struct plan plan = plan_run(10);
	ws_id app = add_module(&plan, "app", "aa");
	struct task task = add_process(&plan, WS_RUN, "app");
	for (int i = 0; i < 40000; i++) {
		g_autofree char *path = g_strdup_printf("f%d;g%d;leaf", i / 200, i % 200);
		add_samples(&plan, task, add_frames(&plan, WS_RUN, app, path), WS_RUN, 0.0002);
	}
	g_autoptr(ws_run) run = plan_finish(&plan);
	g_autoptr(ws_table) table = view(run, "functions", NULL);
	g_assert_cmpuint(ws_table_rows(table), ==, 401);
	assert_near(number(table, 0, "self_s"), 8);
	assert_near(number(table, 0, "total_s"), 8);
}

static void test_notes_on_a_poor_profile(void)
{
	struct plan plan = plan_run(10);
	ws_id app = add_module(&plan, "/bin/app", "aa");
	struct task task = add_process(&plan, WS_RUN, "app");
	add_samples(&plan, task, add_frames(&plan, WS_RUN, app, "app+0x10"), WS_RUN, 2);
	ws_batch_attribute(plan.batch, app, WS_KEY_NO_NAMES, "it was deleted");
	ws_batch_amount(plan.batch, task.process, WS_METRIC_SAMPLES_CUT, at(0), at(10), 50);
	ws_batch_amount(plan.batch, task.process, WS_METRIC_SAMPLES_INFERRED, at(0), at(10), 20);
	ws_batch_amount(plan.batch, plan.host, WS_METRIC_DROPPED, at(0), at(10), 7);
	g_autoptr(ws_run) run = plan_finish(&plan);
	g_autoptr(ws_table) table = view(run, "functions", NULL);
	g_assert_true(has_note(table, "25% of stacks were cut short"));
	g_assert_true(has_note(table, "lower bounds"));
	g_assert_true(has_note(table, "10% of stacks have outer frames that were inferred"));
	g_assert_true(has_note(table, "it was deleted"));
	g_assert_true(has_note(table, "7 records were dropped"));
}

static void test_no_samples_has_a_reason(void)
{
	struct plan plan = plan_run(1);
	ws_batch_missing(plan.batch, plan.host, "samples", "perf events were refused");
	g_autoptr(ws_run) run = plan_finish(&plan);
	g_autoptr(ws_table) table = view(run, "paths", NULL);
	g_assert_true(has_note(table, "no samples: perf events were refused"));
}

static void test_source_that_moved_or_changed(void)
{
	g_autofree char *folder = g_dir_make_tmp("whyslow-XXXXXX", NULL);
	g_autofree char *path = g_build_filename(folder, "a.c", NULL);
	g_autofree char *map = g_strconcat("/gone/src/=", folder, NULL);
	const char *source = "1\n2\n3\n4\n\thot();\r\n6\n7\n8\n9";
	g_autofree char *sha256 = g_compute_checksum_for_string(G_CHECKSUM_SHA256, source, -1);
	g_assert_true(g_file_set_contents(path, source, -1, NULL));

	struct plan plan = plan_run(10);
	ws_id frame = add_frames(&plan, WS_RUN, add_module(&plan, "app", "aa"), "main");
	add_samples(&plan, add_process(&plan, WS_RUN, "app"), frame, add_line(&plan, "/gone/src/a.c", 5), 2);
	ws_id file = ws_batch_resource(plan.batch, WS_RUN, WS_SOURCE_FILE, "/gone/src/a.c");
	ws_batch_attribute(plan.batch, file, WS_KEY_SHA256, sha256);
	g_autoptr(ws_run) run = plan_finish(&plan);

	g_autoptr(ws_table) lost = view(run, "source", NULL);
	g_assert_cmpuint(ws_table_rows(lost), ==, 1);
	g_assert_true(has_note(lost, "--source-map"));

	const char *const maps[] = { "/gone/s=/elsewhere", map, NULL };
	struct ws_view_options options = { .source_maps = maps };
	g_autoptr(ws_table) found = view(run, "source", &options);
	g_assert_cmpuint(ws_table_rows(found), ==, 5);
	g_assert_cmpstr(text(found, row_of(found, "line", 5), "text"), ==, "\thot();");
	assert_near(number(found, row_of(found, "line", 5), "self_s"), 2);
	assert_near(number(found, row_of(found, "line", 6), "self_s"), 0);

	options.file = "a.c";
	g_autoptr(ws_table) whole = view(run, "source", &options);
	g_assert_cmpuint(ws_table_rows(whole), ==, 9);

	g_assert_true(g_file_set_contents(path, "0\n1\n2\n3\n4\nhot();\n", -1, NULL));
	g_autoptr(ws_table) changed = view(run, "source", &options);
	g_assert_null(text(changed, row_of(changed, "line", 5), "text"));
	g_assert_true(has_note(changed, "has changed since the run"));

	g_assert_cmpint(g_unlink(path), ==, 0);
	g_assert_cmpint(mkfifo(path, 0600), ==, 0);
	g_autoptr(ws_table) fifo = view(run, "source", &options);
	g_assert_true(has_note(fifo, "not a regular file"));
	g_unlink(path);
	g_rmdir(folder);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/code/functions", test_functions);
	g_test_add_func("/code/spread", test_spread);
	g_test_add_func("/code/paths-and-lines", test_paths_and_lines);
	g_test_add_func("/code/callers-and-callees", test_callers_and_callees);
	g_test_add_func("/code/more-paths-than-are-held-at-once", test_more_paths_than_are_held_at_once);
	g_test_add_func("/code/notes-on-a-poor-profile", test_notes_on_a_poor_profile);
	g_test_add_func("/code/no-samples-has-a-reason", test_no_samples_has_a_reason);
	g_test_add_func("/code/source-that-moved-or-changed", test_source_that_moved_or_changed);
	return g_test_run();
}
