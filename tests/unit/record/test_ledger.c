#include <glib.h>

#include "model/model.h"
#include "record/blocked.h"

#define MS WS_NS_PER_MS
#define BIRTH (1000 * MS)

static struct ws_ledger new_ledger(void)
{
	struct ws_ledger ledger;
	ws_ledger_open(&ledger, BIRTH, 12 * MS);
	return ledger;
}

static void read_at(struct ws_ledger *ledger, int age, int cpu, int runqueue, int sleeps, bool exact)
{
	struct ws_reading reading = {
		.time = BIRTH + age * MS, .cpu = cpu * MS, .runqueue = runqueue * MS, .sleeps = sleeps
	};
	ws_ledger_read(ledger, &reading, exact);
}

static void test_timed_waits_come_first(void)
{
	struct ws_ledger ledger = new_ledger();
	ledger.timed[WS_THREAD_SLEEP] = 300 * MS;
	ledger.seen[WS_THREAD_DISK] = 30 * MS;
	ledger.seen[WS_THREAD_FUTEX] = 10 * MS;
	read_at(&ledger, 1000, 250, 50, 9, true);

	struct ws_entry entry = ws_ledger_settle(&ledger, INT64_MAX);
	g_assert_cmpint(entry.end - entry.start, ==, 1000 * MS);
	g_assert_cmpint(entry.states[WS_THREAD_SLEEP], ==, 300 * MS);
	g_assert_cmpint(entry.states[WS_THREAD_DISK], ==, 300 * MS);
	g_assert_cmpint(entry.states[WS_THREAD_FUTEX], ==, 100 * MS);
}

static void test_unseen_wait_is_not_guessed(void)
{
	struct ws_ledger ledger = new_ledger();
	ledger.timed[WS_THREAD_SLEEP] = 2 * MS;
	read_at(&ledger, 10, 1, 0, 2, true);
	g_assert_cmpint(ws_ledger_close(&ledger, 0).states[WS_THREAD_OTHER], ==, 7 * MS);
}

static void test_time_without_sleep_is_stolen(void)
{
	struct ws_ledger ledger = new_ledger();
	read_at(&ledger, 1000, 700, 100, 0, true);
	struct ws_entry entry = ws_ledger_close(&ledger, 0);
	g_assert_cmpint(entry.states[WS_THREAD_STOLEN], ==, 200 * MS);
	g_assert_cmpint(entry.states[WS_THREAD_OTHER], ==, 0);
}

// The kernel counts a wait in the run queue only once it is over.
static void test_long_preemption_stays_in_the_run_queue(void)
{
	for (int traced = 0; traced < 2; traced++) {
		struct ws_ledger ledger = new_ledger();
		if (traced)
			ws_ledger_switch(&ledger, BIRTH, WS_SWITCH_PREEMPTED);
		read_at(&ledger, 500, 0, 0, 0, false);
		struct ws_entry early = ws_ledger_settle(&ledger, INT64_MAX);
		g_assert_cmpint(early.end, ==, early.start);

		if (traced)
			ws_ledger_switch(&ledger, BIRTH + 900 * MS, WS_SWITCH_ON_CPU);
		read_at(&ledger, 1000, 100, 900, 0, true);
		struct ws_entry late = ws_ledger_close(&ledger, 0);
		g_assert_cmpint(late.states[WS_THREAD_RUNQUEUE], ==, 900 * MS);
		g_assert_cmpint(late.end, ==, BIRTH + 1000 * MS);
	}
}

static void test_switches_alone_give_an_account(void)
{
	struct ws_ledger ledger = new_ledger();
	ws_ledger_switch(&ledger, BIRTH, WS_SWITCH_PREEMPTED);
	ws_ledger_switch(&ledger, BIRTH + 3 * MS, WS_SWITCH_ON_CPU);
	ws_ledger_switch(&ledger, BIRTH + 5 * MS, WS_SWITCH_ASLEEP);
	ws_ledger_switch(&ledger, BIRTH + 9 * MS, WS_SWITCH_ON_CPU);
	struct ws_entry entry = ws_ledger_close(&ledger, BIRTH + 10 * MS);
	g_assert_cmpint(entry.states[WS_THREAD_USER], ==, 3 * MS);
	g_assert_cmpint(entry.states[WS_THREAD_RUNQUEUE], ==, 3 * MS);
	g_assert_cmpint(entry.states[WS_THREAD_OTHER], ==, 4 * MS);
}

static void test_wait_across_the_last_reading(void)
{
	struct ws_ledger ledger = new_ledger();
	ws_ledger_switch(&ledger, BIRTH, WS_SWITCH_PREEMPTED);
	read_at(&ledger, 40, 0, 0, 0, false);
	ws_ledger_settle(&ledger, INT64_MAX);
	ws_ledger_switch(&ledger, BIRTH + 41 * MS, WS_SWITCH_ON_CPU);
	struct ws_entry entry = ws_ledger_close(&ledger, BIRTH + 43 * MS);
	g_assert_cmpint(entry.states[WS_THREAD_RUNQUEUE], ==, 41 * MS);
	g_assert_cmpint(entry.states[WS_THREAD_USER], ==, 2 * MS);
}

static void test_reading_ahead_of_the_trace(void)
{
	struct ws_ledger ledger = new_ledger();
	ws_ledger_switch(&ledger, BIRTH, WS_SWITCH_ON_CPU);
	read_at(&ledger, 300, 10, 0, 1, true);
	g_assert_cmpint(ws_ledger_settle(&ledger, BIRTH + 5 * MS).states[WS_THREAD_STOLEN], ==, 0);
	ws_ledger_switch(&ledger, BIRTH + 10 * MS, WS_SWITCH_ASLEEP);
	g_assert_cmpint(ws_ledger_close(&ledger, BIRTH + 300 * MS).states[WS_THREAD_OTHER], ==, 290 * MS);
}

static void test_attaching_leaves_out_the_past(void)
{
	struct ws_ledger ledger = new_ledger();
	struct ws_reading before = {
		.time = BIRTH, .cpu = 800 * MS, .runqueue = 70 * MS, .kernel_ticks = 800
	};
	struct ws_reading after = { .time = BIRTH + 200 * MS,
		                    .cpu = 1000 * MS,
		                    .runqueue = 70 * MS,
		                    .user_ticks = 200,
		                    .kernel_ticks = 800 };
	ws_ledger_start_from(&ledger, &before);
	ws_ledger_read(&ledger, &after, true);
	struct ws_entry entry = ws_ledger_settle(&ledger, INT64_MAX);
	g_assert_cmpint(entry.states[WS_THREAD_USER], ==, 200 * MS);
	g_assert_cmpint(entry.end - entry.start, ==, 200 * MS);
}

// Where tracing is forbidden, the name of the kernel function is all there is.
static void test_wait_channels(void)
{
	g_assert_cmpint(ws_blocked_reason_of_channel("futex_wait_queue_me"), ==, WS_THREAD_FUTEX);
	g_assert_cmpint(ws_blocked_reason_of_channel("hrtimer_nanosleep"), ==, WS_THREAD_SLEEP);
	g_assert_cmpint(ws_blocked_reason_of_channel("anon_pipe_read"), ==, WS_THREAD_PIPE);
	g_assert_cmpint(ws_blocked_reason_of_channel("unix_stream_read_generic"), ==, WS_THREAD_PIPE);
	g_assert_cmpint(ws_blocked_reason_of_channel("do_wait"), ==, WS_THREAD_CHILD);
	g_assert_cmpint(ws_blocked_reason_of_channel("folio_wait_bit_common"), ==, WS_THREAD_DISK);
	g_assert_cmpint(ws_blocked_reason_of_channel("0"), ==, WS_THREAD_OTHER);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/ledger/timed-waits-come-first", test_timed_waits_come_first);
	g_test_add_func("/ledger/unseen-wait-is-not-guessed", test_unseen_wait_is_not_guessed);
	g_test_add_func("/ledger/time-without-sleep-is-stolen", test_time_without_sleep_is_stolen);
	g_test_add_func("/ledger/long-preemption", test_long_preemption_stays_in_the_run_queue);
	g_test_add_func("/ledger/switches-alone", test_switches_alone_give_an_account);
	g_test_add_func("/ledger/wait-across-the-last-reading", test_wait_across_the_last_reading);
	g_test_add_func("/ledger/reading-ahead-of-the-trace", test_reading_ahead_of_the_trace);
	g_test_add_func("/ledger/attaching", test_attaching_leaves_out_the_past);
	g_test_add_func("/blocked/wait-channels", test_wait_channels);
	return g_test_run();
}
