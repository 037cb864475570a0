// Importing profiles, results and bundles, and the views of imported runs, through the real command.
#include <math.h>

#include "harness.h"

#define FIXTURES "$SOURCE/tests/fixtures/profiles"

static json_t *rows_with(ws_test *test, const char *arguments, const char *key, const char *pattern)
{
	return ws_rows_where(test, ws_test_json(test, arguments), key, pattern);
}

static void assert_sum(json_t *rows, size_t count, const char *column, double expected)
{
	g_assert_cmpuint(json_array_size(rows), ==, count);
	g_assert_cmpfloat_with_epsilon(ws_sum(rows, column), expected, 1e-9 * MAX(1, fabs(expected)));
}

static void assert_unknown(json_t *rows, const char *column)
{
	g_assert_true(json_is_null(json_object_get(json_array_get(rows, 0), column)));
}

static const char *attribute(ws_test *test, const char *run, const char *key)
{
	g_autofree char *arguments = g_strconcat("report attributes ", run, NULL);
	json_t *rows = rows_with(test, arguments, "key", key);
	return json_array_size(rows) ? ws_row_text(rows, 0, "value") : NULL;
}

// Rank 1 has twice the times of rank 0, whose main() takes 10 s.
static void test_tau(ws_test *test)
{
	ws_test_do(test, "whyslow import " FIXTURES "/tau && whyslow import " FIXTURES "/tau");
	json_t *runs = ws_test_json(test, "runs");
	assert_sum(runs, 1, "wall_s", 20);
	assert_sum(runs, 1, "nodes", 2);
	assert_unknown(runs, "status");
	g_assert_cmpstr(ws_row_text(runs, 0, "command"), ==, "./solver < in");
	assert_sum(rows_with(test, "report ranks", "host", "elm1"), 1, "wall_s", 10);
	assert_unknown(ws_test_json(test, "report ranks"), "user_s");

	assert_sum(ws_test_json(test, "report functions"), 3, "self_s", 30);
	assert_sum(rows_with(test, "report functions", "function", "main()"), 1, "total_s", 30);
	assert_sum(rows_with(test, "report functions --rank 1", "function", "dot()"), 1, "calls", 30);
	assert_sum(rows_with(test, "report functions --spread", "function", "dot()"), 1, "max_s", 14);
	assert_sum(rows_with(test, "report functions --by thread", "function", "solve()"), 2, "total_s", 24);
	assert_sum(rows_with(test, "report paths", "path", "solve();dot()"), 1, "self_s", 18);
	ws_assert_contains(test->err, "TAU_CALLPATH_DEPTH");
	assert_sum(rows_with(test, "report callers --function dot", "function", "main()"), 1, "calls", 20);
	assert_sum(rows_with(test, "report callees --function main", "function", "solve()"), 1, "total_s",
	           24);

	assert_sum(rows_with(test, "report results", "metric", "PAPI_TOT_INS.exclusive"), 6, "value", 210);
	assert_sum(rows_with(test, "report results", "metric", "TIME.detail.exclusive"), 2, "value", 21);
	assert_sum(rows_with(test, "report results", "metric", "Bytes sent.max"), 2, "value", 60);
	g_assert_cmpstr(attribute(test, "last", "rank.1.thread.0.Hostname"), ==, "elm2");
	g_assert_cmpint(ws_test_shell(test, "whyslow report functions --from 1"), ==, 1);
	ws_test_do(test, "whyslow report");
	ws_assert_contains(test->out, "wall time in TAU's timers");

	ws_test_do(test, "whyslow runs rm --detail last");
	assert_sum(rows_with(test, "report functions", "function", "solve()"), 1, "total_s", 24);
}

static void assert_result(json_t *results, ws_test *test, const char *metric, const char *context,
                          double value)
{
	assert_sum(ws_rows_where(test, ws_rows_where(test, results, "metric", metric), "context", context), 1,
	           "value", value);
}

static void test_ptdf_results(ws_test *test)
{
	ws_test_do(test, "sed 's/^Resource /Resource  /' " FIXTURES
	                 "/solver.ptdf >same && whyslow import same " FIXTURES "/solver.ptdf");
	g_assert_cmpuint(json_array_size(ws_test_json(test, "runs")), ==, 2);
	assert_sum(ws_test_json(test, "report results large"), 1, "value", 6.125);
	assert_sum(ws_test_json(test, "runs --where 'Size<200'"), 1, "ranks", 2);
	assert_unknown(ws_test_run_called(test, "small"), "wall_s");
	assert_unknown(ws_test_run_called(test, "small"), "nodes");

	json_t *results = ws_test_json(test, "report results small");
	g_assert_cmpuint(json_array_size(results), ==, 9);
	assert_result(results, test, "MFLOP/s", "small, /Site/Elm", 250);
	assert_unknown(ws_rows_where(test, results, "metric", "MFLOP/s"), "unit");
	assert_result(results, test, "time", "*/step", 1.5);
	assert_result(results, test, "time", "*/step, repeat 2", 1.75);
	assert_result(results, test, "time [ms]", "small/Process-0, small/Process-1, halo", 250);
	assert_result(results, test, "sent", "*-0, role sender, *-1, role receiver, interval 10..20", 4096);
	assert_result(results, test, "step", "*, interval 3..9", 6);
	assert_result(results, test, "step (mean)", "small/Process-1", 3);
}

static void test_ptdf_resources(ws_test *test)
{
	ws_test_do(test, "whyslow import " FIXTURES "/machines.ptdf " FIXTURES "/solver.ptdf");
	g_assert_cmpuint(json_array_size(ws_test_json(test, "runs")), ==, 2);
	json_t *resources = ws_test_json(test, "report resources small");
	json_t *machine = ws_rows_where(test, resources, "type", "grid/machine");
	assert_sum(machine, 1, "declared", 1);
	g_assert_cmpstr(ws_row_text(machine, 0, "attributes"), ==, "Vendor=Acme, Inc.");
	g_assert_cmpstr(ws_row_text(machine, 0, "parent"), ==, "Site");
	g_assert_cmpstr(ws_row_text(ws_rows_where(test, resources, "type", "build"), 0, "constraints"), ==,
	                "cc 9");
	g_assert_cmpstr(ws_row_text(ws_rows_where(test, resources, "type", "execution"), 0, "constraints"),
	                ==, "small");
	assert_sum(ws_rows_where(test, resources, "name", "*/step"), 1, "declared", 0);
	assert_sum(ws_rows_where(test, resources, "name", "large*"), 0, "declared", 0);
	assert_sum(rows_with(test, "report types small", "type", "execution/process"), 1, "resources", 2);
	assert_sum(rows_with(test, "report types small", "type", "queue"), 1, "resources", 0);
	g_assert_cmpstr(attribute(test, "small", "resource.small.Flags"), ==, "-O2 -DNAME=\"x\"");
	g_assert_cmpstr(attribute(test, "small", "imported.status"), ==, "fine");
	g_assert_cmpstr(attribute(test, "large", "resource.Site|Elm|elm1.Cores"), ==, "8");

	ws_test_do(test, "for time in 1 2; do whyslow import --name alone " FIXTURES
	                 "/machines.ptdf || exit; done");
	g_assert_cmpuint(json_array_size(ws_test_json(test, "runs")), ==, 3);
	assert_sum(ws_test_json(test, "report resources alone"), 3, "declared", 3);
}

static void test_folded(ws_test *test)
{
	ws_test_do(test, "whyslow import " FIXTURES "/stacks.folded");
	json_t *solve = rows_with(test, "report functions", "function", "solve");
	assert_sum(solve, 1, "total_samples", 80);
	assert_sum(solve, 1, "self_share", 0.15);
	assert_unknown(solve, "total_s");
	assert_unknown(ws_test_json(test, "report paths --by rank"), "host");
	g_assert_cmpstr(ws_row_text(ws_test_json(test, "report functions --top 1"), 0, "function"), ==,
	                "dot");
	ws_test_do(test, "whyslow report");
	ws_assert_contains(test->out, "of 100, the samples");
}

static void test_csv(ws_test *test)
{
	ws_test_do(test, "whyslow import " FIXTURES "/wide.csv && whyslow import --name long " FIXTURES
	                 "/long.csv");
	json_t *tuned = ws_test_json(test, "runs --where opt=O3 --where 'threads>4'");
	assert_sum(tuned, 1, "wall_s", 11.25);
	assert_unknown(tuned, "start");
	assert_sum(rows_with(test, "report results base", "unit", "J"), 1, "value", 410);
	assert_sum(rows_with(test, "report results tuned", "unit", "J"), 0, "value", 0);
	assert_sum(rows_with(test, "report results long", "context", "grid 16*"), 2, "value", 160);
}

static void test_csv_round_trip(ws_test *test)
{
	ws_test_do(test, "$RUN --quiet --name recorded -- sh -c 'head -c 5000000 /dev/urandom | cksum >sum'");
	ws_test_do(test, "whyslow import --name profiled " FIXTURES "/tau");
	ws_test_do(
	        test,
	        "for run in recorded profiled; do whyslow report results $run --format csv >$run.csv && "
	        "whyslow import --name copy-$run $run.csv && whyslow report results copy-$run --format csv | "
	        "sed 's/, repeat [0-9]*//' | sort >back && sort $run.csv | diff - back || exit; done");
}

// Two ranks write 4000 bytes each through MPI-IO, and rank 0 passes them all on.
static void test_views_of_a_trace(ws_test *test)
{
	ws_test_do(test, "whyslow import " FIXTURES "/collective.dxt");
	json_t *posix = ws_test_json(test, "report files");
	assert_sum(posix, 1, "write_bytes", 8000);
	assert_sum(posix, 1, "write_s", 3);
	assert_sum(posix, 1, "reads", 0);
	assert_unknown(posix, "opens");
	assert_unknown(posix, "errors");
	assert_unknown(ws_test_json(test, "report access"), "misaligned");
	assert_sum(rows_with(test, "report summary", "figure", "io_s"), 1, "value", 3);
	assert_sum(ws_test_json(test, "report ranks --rank 0"), 1, "io_s", 3);
	assert_unknown(ws_test_json(test, "report ranks"), "status");
	assert_sum(ws_test_json(test, "report io"), 2, "duration_s", 3);

	assert_sum(ws_test_json(test, "report files --layer mpiio --by rank"), 2, "write_s", 8);
	assert_sum(ws_test_json(test, "report files --layer mpiio --to 2.5"), 1, "write_s", 4);
	assert_sum(ws_test_json(test, "report io --layer mpiio --rank 1"), 1, "offset", 4000);
	assert_sum(ws_test_json(test, "report sizes --layer mpiio"), 1, "writes", 2);
	assert_sum(ws_test_json(test, "report bandwidth --layer mpiio --step 5"), 2, "write_bytes", 8000);
}

// One file has only the sums over both ranks.
static void test_views_of_counters(ws_test *test)
{
	ws_test_do(test, "whyslow import " FIXTURES "/shared.counters");
	assert_unknown(ws_test_json(test, "runs"), "nodes");
	g_assert_cmpstr(ws_row_text(ws_test_json(test, "runs"), 0, "complete"), ==, "yes");
	assert_sum(rows_with(test, "report summary", "figure", "write_bytes"), 1, "value", 12100);
	json_t *shared = rows_with(test, "report files", "sharing", "shared");
	assert_sum(shared, 1, "opens", 2);
	g_assert_cmpuint(json_array_size(json_object_get(json_array_get(shared, 0), "ranks")), ==, 2);
	assert_unknown(ws_test_json(test, "report files --by rank"), "rank");
	assert_unknown(ws_test_json(test, "report files --by host"), "host");
	assert_sum(ws_test_json(test, "report ranks --rank 1"), 1, "write_bytes", 100);
	assert_unknown(ws_test_json(test, "report ranks --rank 0"), "io_s");
	g_assert_cmpuint(json_array_size(rows_with(test, "report processes", "role", "launcher")), ==, 0);
	json_t *sizes = ws_test_json(test, "report sizes");
	assert_sum(sizes, 2, "writes", 8);
	assert_sum(sizes, 2, "max_bytes", 100 + 10240);
	assert_unknown(ws_test_json(test, "report access"), "sequential");
}

static void assert_same_report(ws_test *test, const char *view, const char *run)
{
	ws_test_do(
	        test,
	        "whyslow report %s %s --format csv >here && whyslow report %s %s --store other --format csv | diff - here",
	        view, run, view, run);
}

static void test_run_folders(ws_test *test)
{
	ws_test_do(
	        test,
	        "for name in whole thin; do WHYSLOW_RUN_ID=$name $RUN --store other --quiet --name $name -- sh -c 'echo x >out'; done; "
	        "whyslow runs tag whole opt=O3 --store other && whyslow runs rm --detail thin --store other && "
	        "whyslow import --store other --name profiled " FIXTURES "/tau && tar czf all.tgz other");
	ws_test_do(
	        test,
	        "whyslow import other >first && whyslow import all.tgz other/runs/* && cp other/runs/*whole*/*.wsb . && whyslow import *.wsb " FIXTURES
	        "/tau");
	g_assert_null(strstr(test->out, "imported"));
	g_assert_cmpuint(json_array_size(ws_test_json(test, "runs")), ==, 3);
	g_assert_cmpuint(json_array_size(ws_test_json(test, "runs --where opt=O3")), ==, 1);
	ws_test_do(test, "ls other/runs >keys && ls store/runs | diff - keys");
	assert_same_report(test, "io", "whole");
	assert_same_report(test, "time", "thin");
	assert_same_report(test, "functions", "profiled");

	ws_test_do(
	        test,
	        "WHYSLOW_RUN_ID=whole $RUN --store third --quiet --name namesake -- true && whyslow import third third");
	g_assert_cmpuint(json_array_size(ws_test_json(test, "runs")), ==, 4);
	assert_same_report(test, "io", "whole");
}

static void test_loose_bundles(ws_test *test)
{
	ws_test_do(
	        test,
	        "$RUN --store other --quiet --name moved -- sh -c 'echo x >out' && set -- other/runs/*/*.000000.wsb && cp $1 first && "
	        "head -c -30 first >cut && cp first bad && printf 'spoilt!' | dd of=bad bs=1 seek=60 conv=notrunc 2>/dev/null");
	g_assert_cmpint(ws_test_shell(test, "whyslow import bad"), ==, 1);
	ws_assert_contains(test->err, "bad: the bundle is damaged from byte");
	ws_test_do(test, "gzip cut && whyslow import cut.gz");
	ws_assert_contains(test->err, "cut short");
	g_assert_cmpstr(ws_row_text(ws_test_json(test, "runs"), 0, "complete"), ==, "no");

	ws_test_do(test, "whyslow import other");
	g_assert_cmpstr(ws_row_text(ws_test_run_called(test, "moved"), 0, "complete"), ==, "yes");
	assert_same_report(test, "io", "moved");
	ws_test_do(test, "whyslow import --name renamed first");
	assert_sum(ws_test_run_called(test, "renamed"), 1, "ranks", 1);
}

static void test_into_recorded(ws_test *test)
{
	ws_test_do(test, "$RUN --quiet -- true && whyslow report time --format csv >before && "
	                 "whyslow import --into last " FIXTURES "/long.csv " FIXTURES "/machines.ptdf && "
	                 "whyslow report time --format csv | diff - before");
	assert_sum(rows_with(test, "report results", "metric", "score"), 3, "value", 201.5);
	g_assert_cmpfloat(ws_sum(ws_test_json(test, "runs"), "wall_s"), !=, 12.5);
	g_assert_cmpint(ws_test_shell(test, "whyslow import --into last " FIXTURES "/tau"), ==, 1);
	ws_assert_contains(test->err, "without --into");
}

static void test_damage(ws_test *test)
{
	ws_test_do(test,
	           "cp -r " FIXTURES "/tau . && sed -i '4s/ 2 0 / 2 zero /' tau/MULTI__TIME/profile.1.0.0");
	g_assert_cmpint(ws_test_shell(test, "whyslow import tau"), ==, 1);
	ws_assert_contains(test->err, "MULTI__TIME/profile.1.0.0:4:");
	g_assert_cmpuint(json_array_size(ws_test_json(test, "runs")), ==, 0);

	ws_test_do(test,
	           "head -n 4 " FIXTURES
	           "/tau/MULTI__TIME/profile.1.0.0 >tau/MULTI__TIME/profile.1.0.0 && whyslow import tau");
	ws_assert_contains(test->err, "cut short");
	assert_sum(ws_test_json(test, "report functions --rank 1"), 2, "self_s", 6);
	g_assert_cmpstr(ws_row_text(ws_test_json(test, "runs"), 0, "complete"), ==, "no");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ws_test_add("tau", WS_TIMER, test_tau);
	ws_test_add("ptdf-results", WS_TIMER, test_ptdf_results);
	ws_test_add("ptdf-resources", WS_TIMER, test_ptdf_resources);
	ws_test_add("folded", WS_TIMER, test_folded);
	ws_test_add("csv", WS_TIMER, test_csv);
	ws_test_add("csv-round-trip", WS_TIMER, test_csv_round_trip);
	ws_test_add("views-of-a-trace", WS_TIMER, test_views_of_a_trace);
	ws_test_add("views-of-counters", WS_TIMER, test_views_of_counters);
	ws_test_add("run-folders", WS_TIMER, test_run_folders);
	ws_test_add("loose-bundles", WS_TIMER, test_loose_bundles);
	ws_test_add("into-recorded", WS_TIMER, test_into_recorded);
	ws_test_add("damage", WS_TIMER, test_damage);
	return ws_test_run_all();
}
