// Freeing space in a store of real recordings.
#include <string.h>

#include "harness.h"

static void test_remove_detail(ws_test *test)
{
	ws_test_do(test,
	           "$RUN -q --name old -- steps spin 0.3; whyslow report functions --format csv >before");
	ws_test_do(test, "whyslow runs rm --detail --older-than 1d; ls store/runs/*/*.wsb");
	ws_assert_contains(test->out, "nothing was removed");

	json_t *report = ws_test_json(test, "runs rm --detail --older-than 0s");
	g_assert_cmpstr(ws_row_text(report, 0, "outcome"), ==, "detail removed");
	g_assert_cmpfloat(ws_sum(report, "freed_bytes"), >, 0);
	ws_test_do(test, "rm store/index.sqlite; test -z \"$(find store -name '*.wsb')\"");
	ws_test_do(test, "whyslow report functions old --format csv | cmp - before");
	ws_assert_between(ws_cpu_time(ws_test_json(test, "report time")), 0.25, 0.6);
	g_assert_cmpint(ws_test_shell(test, "whyslow report timeline"), ==, 1);
	ws_assert_contains(test->err, "detail, which was removed");
}

static void test_remove_by_age(ws_test *test)
{
	ws_test_do(test, "$RUN -q --name a -- true; $RUN -q --name b -- true");
	ws_test_do(test, "whyslow runs rm --older-than 1w; whyslow runs rm --older-than 0.0m a");
	ws_assert_contains(test->out, "Freed ");
	json_t *runs = ws_test_json(test, "runs");
	g_assert_cmpuint(json_array_size(runs), ==, 1);
	g_assert_cmpstr(ws_row_text(runs, 0, "name"), ==, "b");

	static const char *const wrong[] = {
		"rm",
		"rm --detail",
		"rm --older-than 30",
		"rm --older-than=-1d",
		"rm --older-than d",
		"rm --older-than 0x1s",
		"rm --older-than 0s --where name=a",
		"--detail",
		"tag b x=1 --older-than 1d",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
		g_assert_cmpint(ws_test_shell(test, "whyslow runs %s", wrong[i]), ==, 2);
	g_assert_cmpuint(json_array_size(ws_test_json(test, "runs")), ==, 1);
}

static void test_unreadable_run_is_not_old(ws_test *test)
{
	ws_test_do(test, "$RUN -q -- true; whyslow runs rm --detail last; "
	                 "echo damaged >$(echo store/runs/*/kept/run.summary)");
	ws_test_do(test, "whyslow runs rm --older-than 30d; ls store/runs/*/kept/*.totals");
	ws_test_do(test, "touch -d '31 days ago' store/runs/*/kept/run.summary; "
	                 "whyslow runs rm --older-than 30d; test -z \"$(ls store/runs)\"");
}

// Root has every permission in /proc, and still can't make a folder there.
static void test_doctor_tries_the_store(ws_test *test)
{
	ws_test_do(test, "mkdir empty; whyslow doctor --store empty/a/b; rmdir empty");
	g_assert_cmpint(ws_test_shell(test, "whyslow doctor --store /proc/store"), ==, 1);
	ws_assert_contains(test->out, "/proc isn't a folder that you can write to");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ws_test_add("remove-detail", WS_TIMER | WS_TIMER_USER, test_remove_detail);
	ws_test_add("remove-by-age", WS_TIMER, test_remove_by_age);
	ws_test_add("unreadable-run-is-not-old", WS_TIMER, test_unreadable_run_is_not_old);
	ws_test_add("doctor-tries-the-store", WS_TIMER, test_doctor_tries_the_store);
	return ws_test_run_all();
}
