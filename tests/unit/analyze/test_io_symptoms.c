// The symptoms of I/O, on constructed jobs that have no evidence of a cause.
#include "checkpoints.h"

static void assert_calm(const struct checkpoints *job)
{
	g_autoptr(ws_diagnosis) diagnosis = diagnose_checkpoints(job, NULL, WS_VERDICT_NO_PROBLEM);
	g_assert_cmpuint(diagnosis->symptoms->len, ==, 0);
	g_assert_cmpuint(diagnosis->minor->len, ==, 0);
}

static void test_rhythm(void)
{
	assert_calm(&(struct checkpoints){ .count = 5 });
	assert_calm(&(struct checkpoints){ .count = 200 });
	assert_calm(&(struct checkpoints){ .count = 3, .for_all.pause = 20 });
	assert_calm(&(struct checkpoints){ .count = 3, .for_all.flush = 10 });
	assert_calm(&(struct checkpoints){ .count = 3, .for_all.flush = 10, .barrier_before_close = true });
	assert_calm(&(struct checkpoints){ .count = 3, .barrier_after_writes = true });
	assert_calm(&(struct checkpoints){ .ranks = 1, .count = 3, .for_all.pause = 20 });
}

static void test_taking_turns(void)
{
	struct checkpoints job = { 0 };
	for (int rank = 0; rank < RANKS; rank++)
		job.faults[rank].delay = rank * 2.5;
	assert_calm(&job);
}

static void test_long_operation(void)
{
	struct checkpoints job = { .faults[5].stall = 12 };
	g_autoptr(ws_diagnosis) diagnosis = diagnose_checkpoints(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
	const struct ws_finding *symptom = finding_called(diagnosis->symptoms, "long-operation", "5");
	assert_near(symptom->seconds, 12 + WRITE_S);
	assert_about(ws_seconds(symptom->start - at(0)), COMPUTE_S + 9 * WRITE_S);
	assert_near(ws_seconds(symptom->end - symptom->start), 12 + WRITE_S);
	g_assert_cmpstr(symptom->hosts->pdata[0], ==, "h1");
	g_assert_cmpstr(symptom->files->pdata[0], ==, "/scratch/out.5");
	assert_about(finding_called(diagnosis->symptoms, "straggler", "5")->seconds, 12);
	g_assert_cmpuint(diagnosis->symptoms->len, ==, 2);
	assert_diagnosis_says(diagnosis, "The CPUs and run queue of h1 at that time");
	assert_diagnosis_says(diagnosis, "Which storage target holds each file");
}

static void test_stall_of_all_ranks(void)
{
	struct checkpoints job = { .for_all.stall = 30 };
	g_autoptr(ws_diagnosis) diagnosis = diagnose_checkpoints(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
	assert_about(finding_called(diagnosis->symptoms, "long-operation", "0-31")->seconds, 30);
	g_assert_cmpuint(diagnosis->symptoms->len, ==, 1);
}

static void test_brief_stall_is_only_listed(void)
{
	struct checkpoints job = { .faults[5].stall = 1.5 };
	g_autoptr(ws_diagnosis) diagnosis = diagnose_checkpoints(&job, NULL, WS_VERDICT_NO_PROBLEM);
	assert_about(finding_called(diagnosis->symptoms, "long-operation", "5")->seconds, 1.6);
}

static void test_close_gap(void)
{
	struct checkpoints job = { .faults[7].flush = 9 };
	g_autoptr(ws_diagnosis) diagnosis = diagnose_checkpoints(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
	const struct ws_finding *symptom = finding_called(diagnosis->symptoms, "close-gap", "7");
	assert_about(symptom->seconds, 9);
	assert_about(ws_seconds(symptom->start - at(0)), COMPUTE_S + WRITES * WRITE_S);
	assert_diagnosis_says(diagnosis, "where a flush (fsync) comes");
}

static void test_gap_before_open(void)
{
	struct checkpoints job = { .count = 3, .faulty_checkpoint = 2, .faults[9].delay = 15 };
	g_autoptr(ws_diagnosis) diagnosis = diagnose_checkpoints(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
	assert_about(finding_called(diagnosis->symptoms, "close-gap", "9")->seconds, 15);
	assert_about(finding_called(diagnosis->symptoms, "straggler", "9")->seconds, 15);
}

static void test_close_gap_of_one_rank_alone(void)
{
	struct checkpoints job = { .ranks = 1, .count = 2, .for_all.flush = 6 };
	g_autoptr(ws_diagnosis) diagnosis = diagnose_checkpoints(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
	assert_about(finding_called(diagnosis->symptoms, "close-gap", "0")->seconds, 12);

	job.is_recorded = job.gaps_compute = true;
	assert_calm(&job);
}

static void test_rank_gap(void)
{
	struct checkpoints job = { .faults[2].pause = 8 };
	g_autoptr(ws_diagnosis) diagnosis = diagnose_checkpoints(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
	const struct ws_finding *symptom = finding_called(diagnosis->symptoms, "rank-gap", "2");
	assert_about(symptom->seconds, 8);
	assert_about(ws_seconds(symptom->start - at(0)), COMPUTE_S + 10 * WRITE_S);
	assert_about(ws_seconds(symptom->end - symptom->start), 8);
}

static void test_computing_rank_is_no_fault_of_io(void)
{
	struct checkpoints job = { .faults[2].pause = 8, .is_recorded = true };
	assert_verdict(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
	job.gaps_compute = true;
	g_autoptr(ws_diagnosis) busy = diagnose_checkpoints(&job, NULL, WS_VERDICT_NO_PROBLEM);
	assert_about(finding_called(busy->symptoms, "rank-gap", "2")->seconds, 8);
	assert_diagnosis_says(busy, "between its calls, computing");
}

static void test_waiting_ranks_are_not_named(void)
{
	struct checkpoints job = { .faults[3].slower = 10, .barrier_before_close = true };
	g_autoptr(ws_diagnosis) diagnosis = diagnose_checkpoints(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
	assert_about(finding_called(diagnosis->symptoms, "straggler", "3")->seconds, 10);
	for (guint i = 0; i < diagnosis->symptoms->len; i++)
		finding_called(diagnosis->symptoms,
		               ((struct ws_finding *)diagnosis->symptoms->pdata[i])->name, "3");
}

static void test_lockstep(void)
{
	for (int count = 1; count <= 10; count *= 10) {
		struct checkpoints job = { .count = count,
			                   .faults[3].slower = 6,
			                   .barrier_after_writes = true };
		g_autoptr(ws_diagnosis) diagnosis =
		        diagnose_checkpoints(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
		assert_about(finding_called(diagnosis->symptoms, "straggler", "3")->seconds, 6 * count);
	}
}

static void test_repeats_are_merged(void)
{
	for (int count = 10; count <= 1000; count *= 10) {
		struct checkpoints job = {
			.ranks = 8, .count = count, .faults[1].stall = 5, .faults[6].stall = 5
		};
		g_autoptr(ws_diagnosis) diagnosis =
		        diagnose_checkpoints(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
		assert_about(finding_called(diagnosis->symptoms, "straggler", "1,6")->seconds, 5 * count);
		assert_about(finding_called(diagnosis->symptoms, "long-operation", "1,6")->seconds,
		             5.1 * count);
		g_assert_cmpuint(diagnosis->symptoms->len, ==, 2);
	}
}

static void test_more_work(void)
{
	struct checkpoints job = { .faults[0].more_writes = 4 * WRITES,
		                   .has_telemetry = true,
		                   .neighbours[0].tasks = 50 };
	g_autoptr(ws_diagnosis) diagnosis = diagnose_checkpoints(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
	assert_about(finding_called(diagnosis->symptoms, "straggler", "0")->seconds, 8);
	assert_diagnosis_says(diagnosis, "it moved 5.0 times the bytes");
}

static void test_most_ranks(void)
{
	struct checkpoints job = { 0 };
	for (int rank = 0; rank < 20; rank++)
		job.faults[rank].slower = 8;
	g_autoptr(ws_diagnosis) diagnosis = diagnose_checkpoints(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
	assert_about(finding_called(diagnosis->symptoms, "straggler", "0-19")->seconds, 8);
}

static void test_few_ranks(void)
{
	for (int ranks = 2; ranks <= 4; ranks++) {
		struct checkpoints job = { .ranks = ranks, .faults[1].slower = 6 };
		g_autoptr(ws_diagnosis) diagnosis =
		        diagnose_checkpoints(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
		assert_about(finding_called(diagnosis->symptoms, "straggler", "1")->seconds, 6);
	}
}

static void test_without_a_whole_trace(void)
{
	for (enum fate fate = OVER_BUDGET; fate <= ONLY_IN_TOTALS; fate++) {
		struct checkpoints job = { .faults[4].slower = 10, .fate = fate };
		g_autoptr(ws_diagnosis) diagnosis =
		        diagnose_checkpoints(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
		assert_about(finding_called(diagnosis->symptoms, "straggler", "4")->seconds, 10);
		assert_calm(&(struct checkpoints){ .fate = fate });
	}
}

static void test_slow_iteration(void)
{
	struct checkpoints job = { .count = 4, .faulty_checkpoint = 3, .for_all.slower = 6 };
	g_autoptr(ws_diagnosis) diagnosis = diagnose_checkpoints(&job, NULL, WS_VERDICT_NOT_ENOUGH_DATA);
	const struct ws_finding *symptom = finding_called(diagnosis->symptoms, "slow-iteration", "0-31");
	assert_about(symptom->seconds, 6);
	assert_about(ws_seconds(symptom->start - at(0)), 3 * COMPUTE_S + 2 * WRITES * WRITE_S);
}

static void test_baseline(void)
{
	struct checkpoints good = { .count = 2 };
	struct checkpoints slow = { .count = 2, .for_all.slower = 6 };
	assert_calm(&slow);
	g_autoptr(ws_diagnosis) diagnosis = diagnose_checkpoints(&slow, &good, WS_VERDICT_NOT_ENOUGH_DATA);
	const struct ws_finding *symptom = diagnosis->symptoms->pdata[0];
	g_assert_cmpstr(symptom->name, ==, "slower-than-baseline");
	assert_about(symptom->seconds, 12);
	assert_diagnosis_says(diagnosis, "for the same bytes in the baseline");

	g_autoptr(ws_diagnosis) quicker = diagnose_checkpoints(&good, &slow, WS_VERDICT_NO_PROBLEM);
	g_assert_cmpuint(quicker->symptoms->len, ==, 0);

	struct checkpoints pausing = { .count = 2, .for_all.pause = 10 };
	g_autoptr(ws_diagnosis) elsewhere = diagnose_checkpoints(&pausing, &good, WS_VERDICT_NOT_ENOUGH_DATA);
	assert_about(finding_called(elsewhere->symptoms, "slower-than-baseline", "")->seconds, 20);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/symptoms/rhythm", test_rhythm);
	g_test_add_func("/symptoms/taking-turns", test_taking_turns);
	g_test_add_func("/symptoms/long-operation", test_long_operation);
	g_test_add_func("/symptoms/stall-of-all-ranks", test_stall_of_all_ranks);
	g_test_add_func("/symptoms/brief-stall-is-only-listed", test_brief_stall_is_only_listed);
	g_test_add_func("/symptoms/close-gap", test_close_gap);
	g_test_add_func("/symptoms/gap-before-open", test_gap_before_open);
	g_test_add_func("/symptoms/close-gap-of-one-rank-alone", test_close_gap_of_one_rank_alone);
	g_test_add_func("/symptoms/rank-gap", test_rank_gap);
	g_test_add_func("/symptoms/computing-rank-is-no-fault-of-io", test_computing_rank_is_no_fault_of_io);
	g_test_add_func("/symptoms/waiting-ranks-are-not-named", test_waiting_ranks_are_not_named);
	g_test_add_func("/symptoms/lockstep", test_lockstep);
	g_test_add_func("/symptoms/repeats-are-merged", test_repeats_are_merged);
	g_test_add_func("/symptoms/more-work", test_more_work);
	g_test_add_func("/symptoms/most-ranks", test_most_ranks);
	g_test_add_func("/symptoms/few-ranks", test_few_ranks);
	g_test_add_func("/symptoms/without-a-whole-trace", test_without_a_whole_trace);
	g_test_add_func("/symptoms/slow-iteration", test_slow_iteration);
	g_test_add_func("/symptoms/baseline", test_baseline);
	return g_test_run();
}
