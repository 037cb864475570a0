// The summary, and the views of attributes and results.
#include <string.h>

#include "analyze/summary.h"
#include "fixture.h"

static char *summarise(struct plan *plan)
{
	g_autoptr(ws_run) run = plan_finish(plan);
	ws_run_set_number(run, 12);
	char *summary = ws_summary_text(run, false, NULL);
	g_assert_nonnull(summary);
	g_test_message("%s", summary);
	return summary;
}

/** Two ranks, of which the second shares its CPU, so that the first waits for it in MPI. */
static struct plan plan_disturbed(const char *name)
{
	struct plan plan = plan_run(10);
	ws_batch_attribute(plan.batch, WS_RUN, WS_KEY_NAME, name);
	ws_id app = add_module(&plan, "/bin/app", "aa");
	ws_id main_frame = add_frames(&plan, WS_RUN, app, "main");
	ws_id wait = add_frames(&plan, main_frame, add_module(&plan, "/lib/libmpi.so.40", "bb"),
	                        "PMPI_Wait;progress");
	struct task mpirun = add_process(&plan, WS_RUN, "mpirun");
	spend(&plan, mpirun.thread, WS_STATE_PIPE, 0, 10, 1);
	for (int rank = 0; rank < 2; rank++) {
		struct task task = add_rank(&plan, mpirun.process, name, rank);
		ws_batch_attributef(plan.batch, task.process, WS_KEY_CPUS, "%d", rank);
		ws_batch_attributef(plan.batch, task.process, WS_KEY_PEAK_BYTES, "%d", (rank + 1) << 20);
		compete(&plan, task.thread, rank, 0, 10, 0.5 * rank);
		spend(&plan, add_thread(&plan, task.process, "progress"), WS_STATE_PIPE, 0, 10, 1);
		add_samples(&plan, task, add_frames(&plan, main_frame, app, name), WS_RUN, 5);
		if (rank == 0)
			add_samples(&plan, task, wait, WS_RUN, 5);
	}
	add_other(&plan, name, 500, 1, 0, 10, 0.5);
	return plan;
}

static void test_disturbed_job(void)
{
	struct plan plan = plan_disturbed("lmp");
	g_autofree char *summary = summarise(&plan);
	g_assert_true(g_str_has_prefix(summary, "run 12  lmp  2 ranks on 1 node  10.0 s\n"));
	assert_has(summary, "About 5.00 s (50% of the run) lost: rank 1 had to share its CPU.");
	assert_has(summary, "15.0 s  75.0%");
	assert_lacks(summary, "pipe");
	assert_has(summary, "1 launcher process and 2 helper threads");
	assert_has(summary, "2.0 MiB (rank 1");
	assert_has(summary, "rank 0 on 0; rank 1 on 1");
	assert_has(summary, "PMPI_Wait");
	assert_has(summary, "33% of the CPU time was inside MPI, which waits by spinning");
	assert_lacks(summary, "Not measured");
	assert_lacks(summary, "incomplete");
}

static void test_odd_names_fit_the_screen(void)
{
	g_autofree char *filler = g_strnfill(300, 'x');
	g_autofree char *name = g_strconcat("\033[2J\n\xff", filler, NULL);
	struct plan plan = plan_disturbed(name);
	g_autofree char *summary = summarise(&plan);
	g_assert_true(g_utf8_validate(summary, -1, NULL));
	assert_lacks(summary, "\033");
	g_auto(GStrv) lines = g_strsplit(summary, "\n", -1);
	g_assert_cmpuint(g_strv_length(lines), <=, 30);
	for (char **line = lines; *line; line++)
		g_assert_cmpint(g_utf8_strlen(*line, -1), <=, 100);
}

static void test_job_that_only_sleeps(void)
{
	struct plan plan = plan_run(1);
	spend(&plan, add_process(&plan, WS_RUN, "sleep").thread, WS_STATE_SLEEP, 0, 1, 1);
	g_autofree char *summary = summarise(&plan);
	assert_has(summary, "sleeping");
	assert_has(summary, "1.00 s 100.0%");
}

static void test_bad_ending_and_gaps(void)
{
	struct plan plan = plan_disturbed("lmp");
	ws_batch_attribute(plan.batch, WS_RUN, WS_KEY_STATUS, "1");
	static const char *const hosts[] = { "n1", "n2" };
	for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
		plan_host(&plan, hosts[i]);
		ws_batch_missing(plan.batch, plan.host, "node.disks", "no such file");
		ws_batch_missing(plan.batch, plan.host, "node.network", "no such file");
		ws_batch_missing(plan.batch, plan.host, "node.lustre", "none: not mounted");
	}
	ws_batch_attribute(plan.batch, plan.host, WS_KEY_RECORDING, "open");
	ws_id killed = add_rank(&plan, WS_RUN, "big", 2).process;
	ws_batch_attribute(plan.batch, killed, WS_KEY_STATUS, "137");
	ws_batch_attribute(plan.batch, killed, WS_KEY_ENDING, "killed for lack of memory");
	ws_batch_attribute(plan.batch, killed, WS_KEY_NO_PROBE, "it is static");
	ws_batch_amount(plan.batch, killed, WS_METRIC_SAMPLES_CUT, at(0), at(10), 150);
	ws_batch_amount(plan.batch, killed, WS_METRIC_UNATTRIBUTED, at(0), at(10), 2);

	g_autofree char *summary = summarise(&plan);
	assert_has(summary, "The job failed: exited with status 1.");
	assert_has(summary, "In rank 2: killed for lack of memory.");
	assert_has(summary, "incomplete");
	assert_has(summary, "node.disks, node.network: no such file");
	g_assert_true(strstr(summary, "no such file") == g_strrstr(summary, "no such file"));
	assert_lacks(summary, "lustre");
	assert_has(summary, "no probe in big: it is static");
	assert_has(summary, "10% of samples");
	assert_has(summary, "2.00 s more of CPU time");
}

static void test_figures(void)
{
	struct plan plan = plan_disturbed("lmp");
	g_autoptr(ws_run) run = plan_finish(&plan);
	g_autoptr(ws_table) table = view(run, "summary", NULL);
	assert_near(number(table, row_with(table, "figure", "runqueue_s"), "value"), 5);
	assert_near(number(table, row_with(table, "figure", "lost_s"), "value"), 5);
	g_assert_cmpstr(text(table, row_with(table, "figure", "verdict"), "text"), ==, "cause-found");
	g_assert_false(cell(table, row_with(table, "figure", "status"), "value")->known);
}

static const char *value_of(const ws_table *attributes, const char *key)
{
	return text(attributes, row_with(attributes, "key", key), "value");
}

static void test_attributes(void)
{
	struct plan plan = plan_run(1);
	ws_batch_attribute(plan.batch, WS_RUN, "tag.opt", "O3");
	ws_batch_attribute(plan.batch, add_module(&plan, "/a/libm.so", "aa"), WS_KEY_FLAGS, "-O2");
	add_module(&plan, "/a/libm.so", "bb");
	ws_batch_missing(plan.batch, plan.host, "node.nfs", "everywhere");
	plan_host(&plan, "n2");
	ws_batch_missing(plan.batch, plan.host, "node.nfs", "everywhere");
	ws_batch_missing(plan.batch, plan.host, "samples", "here");
	g_autoptr(ws_run) run = plan_finish(&plan);
	g_autoptr(ws_table) table = view(run, "attributes", NULL);
	g_assert_cmpuint(ws_table_rows(table), ==, 8);
	g_assert_cmpstr(value_of(table, "tag.opt"), ==, "O3");
	g_assert_cmpstr(value_of(table, "library.libm.so.path"), ==, "/a/libm.so");
	g_assert_cmpstr(value_of(table, "library.libm.so.flags"), ==, "-O2");
	g_assert_cmpstr(value_of(table, "library.libm.so.build_id"), ==, "aa");
	g_assert_cmpstr(value_of(table, "library.libm.so#2.build_id"), ==, "bb");
	g_assert_cmpstr(value_of(table, "missing.node.nfs"), ==, "everywhere");
	g_assert_cmpstr(value_of(table, "host.n2.missing.samples"), ==, "here");
}

static void test_results_are_summed_over_intervals(void)
{
	struct plan plan = plan_run(2);
	ws_batch_metric(plan.batch, WS_METRIC_RECORDER_CPU, "s", WS_GAUGE);
	ws_batch_amount(plan.batch, plan.host, WS_METRIC_RECORDER_CPU, at(0), at(1), 0.25);
	ws_batch_amount(plan.batch, plan.host, WS_METRIC_RECORDER_CPU, at(1), at(2), 0.5);
	g_autoptr(ws_run) run = plan_finish(&plan);
	g_autoptr(ws_table) table = view(run, "results", &(struct ws_view_options){ .metric = "recorder." });
	g_assert_cmpuint(ws_table_rows(table), ==, 1);
	g_assert_cmpstr(text(table, 0, "context"), ==, "host n1");
	g_assert_cmpstr(text(table, 0, "unit"), ==, "s");
	assert_near(number(table, 0, "value"), 0.75);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/summary/disturbed-job", test_disturbed_job);
	g_test_add_func("/summary/odd-names-fit-the-screen", test_odd_names_fit_the_screen);
	g_test_add_func("/summary/job-that-only-sleeps", test_job_that_only_sleeps);
	g_test_add_func("/summary/bad-ending-and-gaps", test_bad_ending_and_gaps);
	g_test_add_func("/summary/figures", test_figures);
	g_test_add_func("/summary/attributes", test_attributes);
	g_test_add_func("/summary/results-are-summed-over-intervals", test_results_are_summed_over_intervals);
	return g_test_run();
}
