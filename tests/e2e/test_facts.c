// The figures in the sample folders' FACTS.md, against what whyslow says of those files: see "check-facts".
#include "harness.h"

static void check(ws_test *test, const char *table)
{
	test->time_limit_s = 400;
	if (ws_test_samples())
		ws_test_do(test, "\"$SOURCE\"/tests/e2e/check-facts \"$SAMPLES\" %s", table);
}

static void test_study_traces(ws_test *test)
{
	check(test, "study_traces study_counters study_connector");
}

static void test_study_samplers(ws_test *test)
{
	check(test, "study_samplers");
}

static void test_darshan(ws_test *test)
{
	check(test, "darshan_logs darshan_traces");
}

static void test_benchmarks(ws_test *test)
{
	check(test, "study_benchmarks benchmarks");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ws_test_add("study-traces", WS_TIMER, test_study_traces);
	ws_test_add("study-samplers", WS_TIMER, test_study_samplers);
	ws_test_add("darshan", WS_TIMER, test_darshan);
	ws_test_add("benchmarks", WS_TIMER, test_benchmarks);
	return ws_test_run_all();
}
