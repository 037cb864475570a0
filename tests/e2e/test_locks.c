// Waits for locks, against the times that the programs print or sleep for.
#include <signal.h>
#include <string.h>

#include "harness.h"

// The program's clock is read a little before the wait begins and after it ends, and it may lose its CPU
// between.
#define SLACK_S 0.03

static json_t *waits_in(ws_test *test, json_t *rows, const char *function, const char *kind)
{
	return ws_rows_where(test, ws_rows_where(test, rows, "function", function), "kind", kind);
}

// The seconds on the line of @output that starts with @function.
static double printed(const char *output, const char *function)
{
	g_autofree char *lines = g_strconcat("\n", output, NULL);
	g_autofree char *start = g_strdup_printf("\n%s ", function);
	ws_assert_contains(lines, start);
	return g_ascii_strtod(strstr(lines, start) + strlen(start), NULL);
}

static void assert_waited(json_t *rows, double seconds)
{
	g_assert_cmpuint(json_array_size(rows), ==, 1);
	g_assert_cmpfloat(ws_sum(rows, "waits"), ==, 1);
	ws_assert_between(ws_sum(rows, "wait_s"), 0.9 * seconds - SLACK_S - ws_test_stolen(), 1.01 * seconds);
}

static void test_held_lock(ws_test *test)
{
	ws_test_do(test, "$RUN -q -- lock_cases hold");
	double seconds = printed(test->out, "withdraw");
	g_assert_cmpfloat(seconds, >=, 1);
	json_t *rows = ws_test_json(test, "report locks");
	g_assert_cmpstr(ws_row_text(rows, 0, "function"), ==, "withdraw");
	rows = waits_in(test, rows, "withdraw", "mutex");
	assert_waited(rows, seconds);
	ws_assert_near(ws_sum(rows, "contended_s"), seconds, 0.1);
	g_assert_cmpstr(ws_row_text(rows, 0, "lock"), ==, "account_lock");
	g_assert_cmpstr(ws_row_text(rows, 0, "holder"), ==, "#0 lock_cases");
	g_assert_true(g_str_has_suffix(ws_row_text(rows, 0, "file"), "/lock_cases.c"));

	rows = ws_rows_where(test, ws_test_json(test, "report locks --by thread"), "name", "teller");
	assert_waited(rows, seconds);
	g_assert_cmpfloat(ws_sum(rows, "thread"), ==, 1);
	assert_waited(
	        ws_rows_where(test, ws_test_json(test, "report locks --by lock"), "lock", "account_lock"),
	        seconds);
	rows = ws_rows_where(test, ws_test_json(test, "report time"), "name", "teller");
	ws_assert_near(ws_sum(rows, "lock_s"), seconds, 0.1);

	// The wait is in each interval that it spans.
	rows = ws_rows_where(test, ws_test_json(test, "report time --from 0.5 --to 0.9"), "name", "teller");
	ws_assert_near(ws_sum(rows, "lock_s"), 0.4, 0.25);
}

static void check_every_kind(ws_test *test, const char *command)
{
	static const struct {
		const char *prefix;
		const char *kind;
		const char *lock;
		bool is_contention;
	} kinds[] = {
		{ "withdraw", "mutex", "account_lock", true },
		{ "mutex_c11", "mutex", "c11_lock", true },
		{ "mutex", "mutex", "account_lock", true },
		{ "read", "read-lock", "table_lock", true },
		{ "write", "write-lock", "table_lock", true },
		{ "spin", "spin-lock", "spin_lock", true },
		{ "barrier", "barrier", "meeting", false },
		{ "condition_c11", "condition", "c11_condition", false },
		{ "condition", "condition", "has_work", false },
		{ "semaphore", "semaphore", "tickets", false },
		{ "join", "join", "[threads]", false },
	};
	ws_test_do(test, "%s kinds", command);
	g_autofree char *output = g_strdup(test->out);
	g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
	g_assert_cmpuint(g_strv_length(lines), ==, 25 + 1);
	json_t *all = ws_test_json(test, "report locks");
	for (char **line = lines; **line; line++) {
		g_autofree char *function = g_strndup(*line, strcspn(*line, " "));
		size_t i = 0;
		while (!g_str_has_prefix(function, kinds[i].prefix))
			i++;
		g_test_message("%s", function);
		json_t *rows = waits_in(test, all, function, kinds[i].kind);
		assert_waited(rows, printed(output, function));
		g_assert_cmpstr(ws_row_text(rows, 0, "lock"), ==, kinds[i].lock);
		g_assert_cmpfloat(ws_sum(rows, "contended_s"), ==,
		                  kinds[i].is_contention ? ws_sum(rows, "wait_s") : 0);
	}
	// It came last.
	g_assert_cmpuint(json_array_size(waits_in(test, all, "wait_in_every_way", "barrier")), ==, 0);
}

static void test_every_kind(ws_test *test)
{
	check_every_kind(test, "$RUN -q -- lock_cases");
}

static void test_classes(ws_test *test)
{
	static const char *const programs[] = { "lock_classes", "lock_classes_plain" };
	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
		ws_test_do(test, "$RUN -q -- %s", programs[i]);
		g_autofree char *output = g_strdup(test->out);
		json_t *all = ws_test_json(test, "report locks");
		assert_waited(waits_in(test, all, "deposit", "mutex"), printed(output, "deposit"));
		assert_waited(waits_in(test, all, "audit", "mutex"), printed(output, "audit"));
		assert_waited(waits_in(test, all, "queue_up", "condition"), printed(output, "queue_up"));
		assert_waited(waits_in(test, all, "close_up", "join"), printed(output, "close_up"));
		g_assert_cmpstr(ws_row_text(all, 0, "lock"), ==, "bank::vault");
	}
}

static void test_free_locks(ws_test *test)
{
	ws_test_do(test, "$RUN -q -- lock_cases free");
	g_assert_cmpuint(json_array_size(ws_test_json(test, "report locks")), ==, 0);
	ws_test_do(test, "whyslow report locks");
	ws_assert_contains(test->out, "No thread had to wait");
}

static void test_idle_pool(ws_test *test)
{
	ws_test_do(test, "$RUN -q -- lock_cases pool");
	json_t *all = ws_test_json(test, "report locks");
	json_t *idle = waits_in(test, all, "condition_plain", "condition");
	json_t *threads = ws_test_json(test, "report time");
	g_assert_cmpfloat(ws_sum(idle, "waits"), ==, 4);
	ws_assert_between(ws_sum(idle, "wait_s"), 4 * 0.5 * 0.9, ws_sum(threads, "wall_s"));
	g_assert_cmpfloat(ws_sum(all, "contended_s"), <, 0.1);
	g_assert_cmpfloat(ws_sum(threads, "lock_s"), <, 0.1);
}

static void test_killed_while_waiting(ws_test *test)
{
	g_assert_cmpint(ws_test_shell(test, "$RUN -q -- lock_cases deadlock"), ==, 128 + SIGKILL);
	json_t *rows = waits_in(test, ws_test_json(test, "report locks"), "withdraw", "mutex");
	g_assert_cmpfloat(ws_sum(rows, "waits"), ==, 1);
	ws_assert_between(ws_sum(rows, "wait_s"), 0.45, ws_sum(ws_test_json(test, "runs"), "wall_s"));
	g_assert_cmpstr(ws_row_text(rows, 0, "holder"), ==, "#0 lock_cases");
}

static void test_fork(ws_test *test)
{
	ws_test_do(test, "$RUN -q -- lock_cases fork");
	double parent = printed(test->out, "withdraw");
	double child = printed(strchr(test->out, '\n') + 1, "withdraw");
	json_t *rows = waits_in(test, ws_test_json(test, "report locks --by thread"), "withdraw", "mutex");
	g_assert_cmpuint(json_array_size(rows), ==, 2);
	ws_assert_near(ws_sum(rows, "wait_s"), parent + child, 0.1);
	rows = ws_rows_where(test, ws_test_json(test, "report locks --by lock"), "lock", "account_lock");
	g_assert_cmpuint(json_array_size(rows), ==, 1);
	g_assert_cmpfloat(ws_sum(rows, "waits"), ==, 2);
}

static void test_many_locks(ws_test *test)
{
	ws_test_do(test, "$RUN -q -- lock_cases many");
	double seconds = printed(test->out, "withdraw");
	json_t *all = ws_test_json(test, "report locks");
	g_assert_cmpfloat(ws_sum(waits_in(test, all, "time_out_on", "mutex"), "waits"), ==, 3000);
	json_t *later = waits_in(test, all, "withdraw", "mutex");
	assert_waited(later, seconds);
	g_assert_cmpstr(ws_row_text(later, 0, "lock"), ==, "account_lock");
}

static void test_jump_out_of_wait(ws_test *test)
{
	// It waits for 0.1 s, and then computes for 1 s.
	ws_test_do(test, "$RUN -q -- lock_cases jump");
	ws_assert_between(ws_sum(ws_test_json(test, "report locks"), "wait_s"), 0.05, 0.5 + ws_test_stolen());
}

static void test_wait_inside_mpi(ws_test *test)
{
	ws_test_do(test, "$RUN -q -- lock_in_mpi");
	json_t *rows = ws_rows_where(test, ws_test_json(test, "report locks"), "lock", "taken");
	g_assert_cmpfloat(ws_sum(rows, "waits"), ==, 1);
	g_assert_cmpstr(ws_row_text(rows, 0, "function"), ==, "time_out");
	rows = ws_rows_where(test, ws_test_json(test, "report mpi"), "function", "MPI_Comm_dup");
	g_assert_cmpfloat(ws_sum(rows, "time_s"), >=, 0.29);
}

static void test_same_results(ws_test *test)
{
	ws_test_do(test, "lock_cases odd > bare && $RUN -q -- lock_cases odd > timed && diff bare timed && "
	                 "$RUN -q --only time -- lock_cases odd > untimed && diff bare untimed && cat bare");
	ws_assert_contains(test->out, "cleaned up, unlocking gives 0");
}

static void test_allocators_and_sanitizers(ws_test *test)
{
	check_every_kind(test,
	                 "$RUN -q -- sh -c 'LD_PRELOAD=\"$LD_PRELOAD libjemalloc.so.2\" lock_cases $0'");
	check_every_kind(
	        test, "$RUN -q -- sh -c 'LD_PRELOAD=\"libtcmalloc_minimal.so.4 $LD_PRELOAD\" lock_cases $0'");
	check_every_kind(
	        test, "$RUN -q -- env ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0 lock_cases_asan");

	// ThreadSanitizer fails a program if it misses the taking of a lock. It needs addresses that aren't
	// random.
	if (ws_test_shell(test, "setarch -R lock_classes_tsan") != 0)
		return;
	ws_test_do(test, "$RUN -q -- setarch -R lock_classes_tsan");
	double seconds = printed(test->out, "audit");
	assert_waited(waits_in(test, ws_test_json(test, "report locks"), "audit", "mutex"), seconds);
}

static void test_choice_of_source(ws_test *test)
{
	ws_test_do(test, "$RUN -q --only pthreads -- lock_cases fork");
	g_assert_cmpstr(ws_test_attribute(test, "sources"), ==, "time locks");
	g_assert_cmpfloat(
	        ws_sum(waits_in(test, ws_test_json(test, "report locks"), "withdraw", "mutex"), "waits"), ==,
	        2);

	ws_test_do(test, "$RUN -q --only time -- lock_cases fork > /dev/null && whyslow report locks");
	ws_assert_contains(test->out, "not collected");
	ws_test_do(test, "$RUN -q --no-probe -- true && whyslow report locks");
	ws_assert_contains(test->out, "was not measured");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ws_test_add("held", WS_SAMPLERS | WS_TIMER_USER, test_held_lock);
	ws_test_add("kinds", WS_SAMPLERS, test_every_kind);
	ws_test_add("classes", WS_SAMPLERS, test_classes);
	ws_test_add("free", WS_TIMER, test_free_locks);
	ws_test_add("pool", WS_SAMPLERS, test_idle_pool);
	ws_test_add("killed", WS_SAMPLERS, test_killed_while_waiting);
	ws_test_add("fork", WS_SAMPLERS, test_fork);
	ws_test_add("many", WS_TIMER, test_many_locks);
	ws_test_add("jump", WS_TIMER, test_jump_out_of_wait);
	ws_test_add("in-mpi", WS_TIMER, test_wait_inside_mpi);
	ws_test_add("same", WS_TIMER, test_same_results);
	ws_test_add("others", WS_TIMER, test_allocators_and_sanitizers);
	ws_test_add("choice", WS_TIMER, test_choice_of_source);
	return ws_test_run_all();
}
