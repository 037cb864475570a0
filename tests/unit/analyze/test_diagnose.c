#include <jansson.h>

#include "analyze/diagnose/diagnosis.h"
#include "fixture.h"

static ws_diagnosis *diagnose_at(struct plan *plan, double threshold)
{
	g_autoptr(ws_run) run = plan_finish(plan);
	ws_diagnosis *diagnosis = ws_diagnose_run(run, threshold, NULL);
	g_assert_nonnull(diagnosis);
	return diagnosis;
}

static ws_diagnosis *diagnose(struct plan *plan, enum ws_verdict expected)
{
	ws_diagnosis *diagnosis = diagnose_at(plan, WS_DEFAULT_THRESHOLD);
	g_assert_cmpstr(ws_verdict_name(diagnosis->verdict), ==, ws_verdict_name(expected));
	return diagnosis;
}

static void assert_says(const ws_diagnosis *diagnosis, const char *part)
{
	g_autoptr(GString) words = g_string_new(NULL);
	ws_diagnosis_append_text(diagnosis, words, false, false);
	assert_has(words->str, part);
}

static const struct ws_finding *only(const GPtrArray *findings)
{
	g_assert_cmpuint(findings->len, ==, 1);
	return findings->pdata[0];
}

static struct task add_bound_rank(struct plan *plan, int rank, const char *cpus)
{
	struct task task = add_rank(plan, WS_RUN, "app", rank);
	ws_batch_attribute(plan->batch, task.process, WS_KEY_CPUS, cpus);
	return task;
}

/** Rank 1 gets a fifth of its CPU from 4 s to 7 s; a busier process is on a CPU that the job doesn't use. */
static struct plan plan_hog(void)
{
	struct plan plan = plan_run(10);
	compete(&plan, add_bound_rank(&plan, 0, "0").thread, 0, 0, 10, 0.01);
	ws_id victim = add_bound_rank(&plan, 1, "1").thread;
	compete(&plan, victim, 1, 0, 4, 0.01);
	compete(&plan, victim, 1, 4, 7, 0.8);
	compete(&plan, victim, 1, 7, 10, 0.01);
	add_other(&plan, "hog-1", 501, 1, 4, 7, 0.25);
	add_other(&plan, "hog-2", 502, 1, 4, 7, 0.15);
	add_other(&plan, "hog-3", 503, 1, 4, 7, 0.1);
	add_other(&plan, "backup", 504, 1, 4, 7, 0.3);
	add_other(&plan, "bystander", 600, 2, 0, 10, 1);
	return plan;
}

static void test_hog_for_part_of_the_run(void)
{
	struct plan plan = plan_hog();
	g_autoptr(ws_diagnosis) diagnosis = diagnose(&plan, WS_VERDICT_CAUSE_FOUND);
	const struct ws_finding *cause = only(diagnosis->causes);
	assert_near(cause->seconds, 2.4);
	assert_near(ws_seconds(cause->start - at(0)), 4);
	assert_near(ws_seconds(cause->end - at(0)), 7);
	g_assert_cmpstr(cause->culprit, ==, "hog-1 (pid 501)");
	g_assert_cmpstr(only(diagnosis->symptoms)->name, ==, "straggler");
	assert_says(diagnosis, "rank 1 had to share its CPU");
	assert_says(diagnosis, "80% of the time; the other ranks 1%");
	assert_says(diagnosis, "and 2 more like it used 1.50 s of CPU 1 on n1");
	assert_says(diagnosis, "backup (pid 504)");
}

static void test_json_and_table(void)
{
	struct plan plan = plan_hog();
	g_autoptr(ws_diagnosis) diagnosis = diagnose(&plan, WS_VERDICT_CAUSE_FOUND);
	g_autofree char *dumped = ws_diagnosis_json(diagnosis);
	json_auto_t *json = json_loads(dumped, 0, NULL);
	const char *verdict = NULL;
	const char *cause = NULL;
	const char *host = NULL;
	double lost = 0;
	double start = 0;
	int rank = 0;
	g_assert_cmpint(json_unpack(json, "{s:s s:[{s:s s:F s:[i!] s:[s!] s:F}!] s:[!] s:[!]}", "verdict",
	                            &verdict, "causes", "cause", &cause, "lost_s", &lost, "ranks", &rank,
	                            "hosts", &host, "start", &start, "minor", "missing"),
	                ==, 0);
	g_assert_cmpstr(verdict, ==, "cause-found");
	g_assert_cmpstr(cause, ==, "cpu-contention");
	g_assert_cmpstr(host, ==, "n1");
	g_assert_cmpint(rank, ==, 1);
	assert_near(lost, 2.4);
	assert_near(start, RUN_START_S + 4);

	g_autoptr(ws_table) table = ws_diagnosis_table(diagnosis);
	assert_near(number(table, 0, "lost_s"), 2.4);
}

static void test_below_threshold_is_minor(void)
{
	struct plan plan = plan_hog();
	g_autoptr(ws_diagnosis) diagnosis = diagnose_at(&plan, 0.3);
	g_assert_cmpint(diagnosis->verdict, ==, WS_VERDICT_NO_PROBLEM);
	g_assert_cmpuint(diagnosis->causes->len, ==, 0);
	assert_near(only(diagnosis->minor)->seconds, 2.4);
}

static void test_loss_is_not_summed_over_ranks(void)
{
	struct plan plan = plan_run(10);
	for (int rank = 0; rank < 4; rank++) {
		g_autofree char *host = g_strdup_printf("n%d", rank);
		plan_host(&plan, host);
		compete(&plan, add_bound_rank(&plan, rank, "0").thread, 0, 0, 10, 0.5);
		add_other(&plan, "hog", 500, 0, 0, 10, 0.5);
	}
	g_autoptr(ws_diagnosis) diagnosis = diagnose(&plan, WS_VERDICT_CAUSE_FOUND);
	assert_near(only(diagnosis->causes)->seconds, 5);
	g_assert_cmpuint(only(diagnosis->causes)->hosts->len, ==, 4);
}

static void test_unbound_ranks_last_seen_elsewhere(void)
{
	struct plan plan = plan_run(9);
	for (int rank = 0; rank < 2; rank++)
		compete(&plan, add_bound_rank(&plan, rank, "0-1").thread, 0, 0, 9, 1.0 / 3);
	add_other(&plan, "hog", 500, 1, 0, 9, 2.0 / 3);
	g_autoptr(ws_diagnosis) diagnosis = diagnose(&plan, WS_VERDICT_CAUSE_FOUND);
	assert_near(only(diagnosis->causes)->seconds, 3);
}

static void test_short_threads_one_after_another(void)
{
	struct plan plan = plan_run(2);
	struct task task = add_bound_rank(&plan, 0, "0");
	for (int i = 0; i < 500; i++)
		compete(&plan, add_thread(&plan, task.process, "worker"), 0, i * 0.004, (i + 1) * 0.004, 0.5);
	add_other(&plan, "hog", 9000, 0, 0, 2, 0.5);
	g_autoptr(ws_diagnosis) diagnosis = diagnose(&plan, WS_VERDICT_CAUSE_FOUND);
	assert_near(only(diagnosis->causes)->seconds, 1);
}

static struct plan plan_four_threads(const char *cpus, double queued)
{
	struct plan plan = plan_run(10);
	struct task task = add_bound_rank(&plan, 0, cpus);
	for (int i = 0; i < 4; i++)
		compete(&plan, add_thread(&plan, task.process, "worker"), 0, 0, 10, queued);
	return plan;
}

static void test_own_threads_blame_no_bystander(void)
{
	// The job had all of CPU 0, so a process that was last seen there must have run elsewhere.
	struct plan plan = plan_four_threads("0", 0.75);
	add_other(&plan, "wanderer", 500, 0, 0, 10, 0.9);
	add_other(&plan, "bystander", 501, 1, 0, 10, 1);
	g_autoptr(ws_diagnosis) diagnosis = diagnose(&plan, WS_VERDICT_NOT_ENOUGH_DATA);
	g_assert_cmpuint(diagnosis->causes->len + diagnosis->minor->len, ==, 0);
	assert_near(only(diagnosis->symptoms)->seconds, 7.5);
	g_assert_cmpuint(diagnosis->missing->len, >, 0);
	assert_says(diagnosis, "4 threads of the job shared 1 CPU");
}

static void test_hog_on_an_allowed_cpu_while_others_idle(void)
{
	struct plan plan = plan_four_threads("0-7", 0.75);
	add_other(&plan, "bystander", 501, 5, 0, 10, 1);
	ws_diagnosis_free(diagnose(&plan, WS_VERDICT_NOT_ENOUGH_DATA));
}

static void test_loss_is_no_more_than_the_hog_took(void)
{
	struct plan plan = plan_four_threads("0", 0.8);
	add_other(&plan, "hog", 500, 0, 0, 10, 0.2);
	g_autoptr(ws_diagnosis) diagnosis = diagnose(&plan, WS_VERDICT_CAUSE_FOUND);
	assert_near(only(diagnosis->causes)->seconds, 2);
	assert_says(diagnosis, "4 threads of the job shared 1 CPU");
}

static void test_throttling_blames_no_bystander(void)
{
	struct plan plan = plan_run(10);
	compete(&plan, add_bound_rank(&plan, 0, "0").thread, 0, 0, 10, 0.6);
	add_other(&plan, "bystander", 500, 0, 0, 10, 0.6);
	for (int second = 0; second <= 10; second++)
		ws_batch_point(plan.batch, plan.host, WS_METRIC_THROTTLED, at(second), 1000 + 0.3 * second);
	g_autoptr(ws_diagnosis) diagnosis = diagnose(&plan, WS_VERDICT_NOT_ENOUGH_DATA);
	assert_says(diagnosis, "throttled");
}

static void test_hog_at_another_time(void)
{
	struct plan plan = plan_run(10);
	ws_id thread = add_bound_rank(&plan, 0, "0").thread;
	spend(&plan, thread, WS_STATE_SLEEP, 0, 5, 1);
	compete(&plan, thread, 0, 5, 10, 0.5);
	add_other(&plan, "early", 500, 0, 0, 5, 1);
	g_autoptr(ws_diagnosis) diagnosis = diagnose(&plan, WS_VERDICT_NOT_ENOUGH_DATA);
	assert_says(diagnosis, "No other process was seen");
}

static void test_busy_node_and_waiting_launcher_are_no_finding(void)
{
	struct plan plan = plan_run(10);
	compete(&plan, add_process(&plan, WS_RUN, "mpirun").thread, 1, 0, 10, 0.5);
	compete(&plan, add_bound_rank(&plan, 0, "0").thread, 0, 0, 10, 0.02);
	add_other(&plan, "hog", 500, 1, 0, 10, 0.5);
	g_autoptr(ws_diagnosis) diagnosis = diagnose(&plan, WS_VERDICT_NO_PROBLEM);
	g_assert_cmpuint(diagnosis->symptoms->len + diagnosis->minor->len, ==, 0);
	assert_says(diagnosis, "No problem found in what was checked:\n  Waiting for a CPU");
}

static void test_milliseconds_raise_no_alarm(void)
{
	struct plan plan = plan_run(0.008);
	compete(&plan, add_bound_rank(&plan, 0, "0").thread, 0, 0, 0.008, 0.8);
	add_other(&plan, "hog", 500, 0, 0, 0.008, 0.8);
	g_autoptr(ws_diagnosis) diagnosis = diagnose(&plan, WS_VERDICT_NO_PROBLEM);
	assert_says(diagnosis, "too little to judge");
}

static void test_no_thread_times(void)
{
	struct plan plan = plan_run(10);
	add_bound_rank(&plan, 0, "0");
	g_autoptr(ws_diagnosis) diagnosis = diagnose(&plan, WS_VERDICT_NOT_ENOUGH_DATA);
	assert_says(diagnosis, "Record again with the time source");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/diagnose/hog-for-part-of-the-run", test_hog_for_part_of_the_run);
	g_test_add_func("/diagnose/json-and-table", test_json_and_table);
	g_test_add_func("/diagnose/below-threshold-is-minor", test_below_threshold_is_minor);
	g_test_add_func("/diagnose/loss-is-not-summed-over-ranks", test_loss_is_not_summed_over_ranks);
	g_test_add_func("/diagnose/unbound-ranks-last-seen-elsewhere",
	                test_unbound_ranks_last_seen_elsewhere);
	g_test_add_func("/diagnose/short-threads-one-after-another", test_short_threads_one_after_another);
	g_test_add_func("/diagnose/own-threads-blame-no-bystander", test_own_threads_blame_no_bystander);
	g_test_add_func("/diagnose/hog-on-an-allowed-cpu-while-others-idle",
	                test_hog_on_an_allowed_cpu_while_others_idle);
	g_test_add_func("/diagnose/loss-is-no-more-than-the-hog-took",
	                test_loss_is_no_more_than_the_hog_took);
	g_test_add_func("/diagnose/throttling-blames-no-bystander", test_throttling_blames_no_bystander);
	g_test_add_func("/diagnose/hog-at-another-time", test_hog_at_another_time);
	g_test_add_func("/diagnose/busy-node-and-waiting-launcher-are-no-finding",
	                test_busy_node_and_waiting_launcher_are_no_finding);
	g_test_add_func("/diagnose/milliseconds-raise-no-alarm", test_milliseconds_raise_no_alarm);
	g_test_add_func("/diagnose/no-thread-times", test_no_thread_times);
	return g_test_run();
}
