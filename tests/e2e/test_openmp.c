// Parallel regions on GCC's runtime and on LLVM's, against the times that their threads sleep for.
#include <signal.h>
#include <string.h>

#include "harness.h"

#define UNIT_S 0.2
#define ON_LLVM "env LD_PRELOAD=\"$LD_PRELOAD libomp.so.5\""

// The last is built by GCC and runs on LLVM's runtime.
static const char *const programs[] = { "omp_cases_gcc", "omp_cases_clang",
	                                "sh -c '" ON_LLVM " omp_cases_gcc $0'" };
#define NATIVE_PROGRAMS 2

static json_t *region(ws_test *test, json_t *rows, const char *function)
{
	json_t *found = ws_rows_where(test, rows, "function", function);
	if (json_array_size(found) != 1)
		g_error("there is not just one region in %s:\n%s", function,
		        json_dumps(rows, JSON_INDENT(1)));
	return found;
}

// A thread that spins on a busy machine may get its CPU back some time slices late.
#define assert_units(value, units)                                                                           \
	ws_assert_between(value, UNIT_S *((units)-0.35) - ws_test_stolen(),                                  \
	                  UNIT_S * ((units) + 0.45) + ws_test_stolen())

static void check_uneven_loop(ws_test *test, const char *program, const char *policy)
{
	g_test_message("%s, %s", program, policy);
	ws_test_do(test, "OMP_WAIT_POLICY=%s $RUN -q -- %s uneven", policy, program);
	json_t *all = ws_test_json(test, "report openmp");
	g_assert_cmpuint(json_array_size(all), ==, 1);
	json_t *row = region(test, all, "uneven_loop");
	g_assert_cmpfloat(ws_sum(row, "calls"), ==, 4);
	g_assert_cmpfloat(ws_sum(row, "threads"), ==, 2);
	ws_assert_near(ws_sum(row, "wait_s"), 1, 0.1);
	ws_assert_near(ws_sum(row, "time_s"), 1.2, 0.1);
	ws_assert_near(ws_sum(row, "work_s"), 1.4, 0.1);
	ws_assert_near(ws_sum(row, "imbalance"), 1 / 2.4, 0.1);
	ws_assert_between(ws_sum(row, "serial_share"), 0.2, 0.4);
	g_assert_true(g_str_has_prefix(ws_row_text(row, 0, "late_thread"), "#1 "));
	ws_test_do(test, "sed -n %.0fp $SOURCE/tests/programs/omp_cases.c", ws_sum(row, "line"));
	ws_assert_contains(test->out, "The uneven loop");

	json_t *threads = ws_test_json(test, "report openmp --by thread");
	g_assert_cmpuint(json_array_size(threads), ==, 2);
	for (size_t i = 0; i < 2; i++) {
		json_t *thread = json_array_get(threads, i);
		bool is_late = json_integer_value(json_object_get(thread, "thread")) == 1;
		double wait = json_number_value(json_object_get(thread, "wait_s"));
		ws_assert_between(wait, is_late ? 0 : 0.9 - ws_test_stolen(),
		                  (is_late ? 0.1 : 1.1) + ws_test_stolen());
	}

	// Between regions the worker is idle, and the runtime's own locks are no waits of the program's.
	json_t *results = ws_test_json(test, "report results --metric openmp.idle");
	ws_assert_near(ws_sum(results, "value"), 0.4, 0.25);
	g_assert_cmpuint(json_array_size(ws_test_json(test, "report locks")), ==, 0);
}

static void test_uneven_loop(ws_test *test)
{
	for (size_t i = 0; i < NATIVE_PROGRAMS; i++)
		check_uneven_loop(test, programs[i], test->uses_perf ? "active" : "passive");
	if (!test->uses_perf)
		check_uneven_loop(test, programs[NATIVE_PROGRAMS], "passive");
}

static void test_spinning(ws_test *test)
{
	for (size_t i = 0; i < NATIVE_PROGRAMS; i++)
		check_uneven_loop(test, programs[i], "active");
}

static void for_each_runtime(ws_test *test, const char *name, void (*check)(ws_test *test, json_t *regions))
{
	for (size_t i = 0; i < NATIVE_PROGRAMS; i++) {
		g_test_message("%s", programs[i]);
		ws_test_do(test, "OMP_WAIT_POLICY=passive $RUN -q -- %s %s", programs[i], name);
		check(test, ws_test_json(test, "report openmp"));
	}
}

static void check_barriers(ws_test *test, json_t *regions)
{
	static const char *const functions[] = { "at_end", "at_barrier", "at_loop_end", "at_sections_end",
		                                 "at_single_copy" };
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
		assert_units(ws_sum(region(test, regions, functions[i]), "wait_s"), 1);
}

static void test_barriers(ws_test *test)
{
	for_each_runtime(test, "barriers", check_barriers);
}

static void check_tasks(ws_test *test, json_t *regions)
{
	static const char *const functions[] = { "with_tasks", "with_task_loop" };
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		// The runtime may let one thread run more than its half.
		json_t *row = region(test, regions, functions[i]);
		assert_units(ws_sum(row, "work_s"), 4);
		assert_units(2 * ws_sum(row, "time_s") - ws_sum(row, "wait_s"), 4);
	}
}

static void test_tasks(ws_test *test)
{
	for_each_runtime(test, "tasks", check_tasks);
}

static void check_locks(ws_test *test, json_t *regions)
{
	json_t *row = region(test, regions, "in_critical");
	assert_units(ws_sum(row, "lock_s"), 1);
	assert_units(ws_sum(row, "work_s"), 2);
	assert_units(ws_sum(row, "wait_s"), 1);

	json_t *locks = ws_test_json(test, "report locks");
	assert_units(ws_sum(ws_rows_where(test, locks, "kind", "omp-critical"), "contended_s"), 1);
	assert_units(ws_sum(ws_rows_where(test, locks, "function", "take_till"), "contended_s"), 1);
	assert_units(ws_sum(locks, "wait_s"), 2);
	assert_units(ws_sum(ws_test_json(test, "report time"), "lock_s"), 2);
}

static void test_locks(ws_test *test)
{
	for_each_runtime(test, "locks", check_locks);
}

static void check_nested(ws_test *test, json_t *regions)
{
	json_t *inner = region(test, regions, "inner");
	g_assert_cmpfloat(ws_sum(inner, "calls"), ==, 2);
	g_assert_cmpfloat(ws_sum(inner, "threads"), ==, 2);
	assert_units(ws_sum(inner, "work_s"), 2);
	assert_units(ws_sum(inner, "wait_s"), 2);
	json_t *outer = region(test, regions, "outer");
	assert_units(ws_sum(outer, "time_s"), 2);
	assert_units(ws_sum(outer, "work_s"), 1);
	assert_units(ws_sum(outer, "wait_s"), 1);
}

static void test_nested(ws_test *test)
{
	for_each_runtime(test, "nested", check_nested);
}

static void check_fork(ws_test *test, json_t *regions)
{
	g_assert_cmpfloat(ws_sum(region(test, regions, "at_end"), "calls"), ==, 1);
	g_assert_cmpfloat(ws_sum(region(test, regions, "recurse"), "calls"), ==, 1);
}

static void test_fork(ws_test *test)
{
	for_each_runtime(test, "fork", check_fork);
}

static void test_killed_at_barrier(ws_test *test)
{
	for (size_t i = 0; i < NATIVE_PROGRAMS; i++) {
		g_assert_cmpint(ws_test_shell(test, "$RUN -q -- %s hang", programs[i]), ==, 128 + SIGKILL);
		json_t *row = region(test, ws_test_json(test, "report openmp"), "hang");

		// Without perf events, each killed thread's end is known only to one look of the recorder's.
		const double look_s = 0.2;
		ws_assert_between(ws_sum(row, "wait_s"), 2.5 * UNIT_S - ws_test_stolen(),
		                  ws_sum(row, "time_s") + look_s);
	}
}

static void test_every_form(ws_test *test)
{
	for (size_t i = 0; i < NATIVE_PROGRAMS; i++) {
		ws_test_do(
		        test,
		        "export OMP_WAIT_POLICY=passive; %s forms > bare && $RUN -q --only time -- %s forms > "
		        "untimed && $RUN -q -- %s forms > timed && diff bare timed && diff bare untimed",
		        programs[i], programs[i], programs[i]);
		json_t *forms =
		        ws_rows_where(test, ws_test_json(test, "report openmp"), "function", "form_*");
		g_assert_cmpuint(json_array_size(forms), ==, 10);
		g_assert_cmpfloat(ws_sum(forms, "calls"), ==, 10);
		g_assert_cmpfloat(ws_sum(forms, "threads"), ==, 10 * 3);
	}

	ws_test_do(test, "OMP_WAIT_POLICY=passive $RUN -q --only omptp -- omp_old_forms");
	json_t *regions = ws_test_json(test, "report openmp");
	assert_units(ws_sum(region(test, regions, "old_plain"), "wait_s"), 1);
	assert_units(ws_sum(region(test, regions, "old_loop"), "wait_s"), 1);
	g_assert_cmpfloat(ws_sum(regions, "threads"), ==, 2 * 2);
}

static void test_fortran(ws_test *test)
{
	ws_test_do(test, "$RUN -q -- omp_uneven");
	ws_assert_near(ws_sum(region(test, ws_test_json(test, "report openmp"), "solver::relax"), "wait_s"),
	               1, 0.1);
}

// As Python's packages do, one library brings a copy of libgomp under another name.
static void test_late_runtimes(ws_test *test)
{
	ws_test_do(test,
	           "sed s/libgomp.so.1/libgomq.so.1/ $(gcc -print-file-name=libgomp.so.1) > libgomq.so.1 && "
	           "sed s/libgomp.so.1/libgomq.so.1/ $BIN/libomp_plugin.so > libcopy.so");
	static const char *const modes[] = { "RTLD_NOW", "RTLD_LAZY" };
	for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
		ws_test_do(
		        test,
		        "cat > load.py <<END\n"
		        "import ctypes, os\n"
		        "libc = ctypes.CDLL(None)\n"
		        "libc.dlopen.restype = ctypes.c_void_p\n"
		        "assert not hasattr(libc, 'GOMP_parallel')\n"
		        "for path in '$BIN/libomp_plugin.so', './libcopy.so', '$BIN/libomp_plugin_clang.so':\n"
		        "    plugin = ctypes.CDLL(path, handle=libc.dlopen(path.encode(), os.%s))\n"
		        "    assert plugin.count_threads(ctypes.c_double(%f)) == 1212\n"
		        "END\n"
		        "LD_LIBRARY_PATH=. OMP_WAIT_POLICY=passive $RUN -q -- /usr/bin/python3 load.py",
		        modes[i], UNIT_S);
		json_t *regions =
		        ws_rows_where(test, ws_test_json(test, "report openmp"), "function", "count_threads");
		g_assert_cmpuint(json_array_size(regions), ==, 3);
		g_assert_cmpfloat(ws_sum(regions, "calls"), ==, 3 * 2);
		assert_units(ws_sum(regions, "wait_s") / 3, 1);
	}
}

// A module is linked against LLVM's runtime and against a library that GCC built, which then gets LLVM's too.
static void test_runtime_of_importer(ws_test *test)
{
	ws_test_do(
	        test,
	        "gcc -shared -fPIC -D_GNU_SOURCE -fopenmp $SOURCE/tests/programs/omp_plugin.c -o libinner.so && "
	        "gcc -shared -Wl,--no-as-needed -L. -linner -l:libomp.so.5 -o libouter.so && "
	        "cat > load.py <<END\n"
	        "import ctypes, os\n"
	        "libc = ctypes.CDLL(None)\n"
	        "libc.dlopen.restype = ctypes.c_void_p\n"
	        "module = ctypes.CDLL('outer', handle=libc.dlopen(b'./libouter.so', os.RTLD_LAZY))\n"
	        "print(module.count_threads(ctypes.c_double(0)))\n"
	        "END\n"
	        "LD_LIBRARY_PATH=. OMP_WAIT_POLICY=passive $RUN -q -- /usr/bin/python3 load.py");
	g_assert_cmpstr(test->out, ==, "1212\n");
}

// The lock is libgomp's, and LLVM's runtime, which was loaded first, would abort on it.
static void test_lock_in_tail_call(ws_test *test)
{
	ws_test_do(
	        test,
	        "gcc -O2 -shared -fPIC -fopenmp $SOURCE/tests/programs/omp_guard.c -o libguard.so && "
	        "gcc -shared -fPIC -DCALLER $SOURCE/tests/programs/omp_guard.c -L. -lguard -o libuser.so && "
	        "LD_LIBRARY_PATH=. $RUN -q -- /usr/bin/python3 -c \"from ctypes import CDLL; "
	        "CDLL('libomp.so.5'); print(CDLL('./libuser.so').use_guard())\"");
	g_assert_cmpstr(test->out, ==, "1\n");
}

static void test_own_tool(ws_test *test)
{
	static const char *const ways[] = { "OMP_TOOL_LIBRARIES=$BIN/libomp_tool.so",
		                            "LD_PRELOAD=\"$LD_PRELOAD $BIN/libomp_tool.so\"",
		                            "LD_PRELOAD=\"$BIN/libomp_tool.so $LD_PRELOAD\"" };
	for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
		ws_test_do(test, "$RUN -q -- sh -c 'OMP_WAIT_POLICY=passive %s omp_cases_clang forms'",
		           ways[i]);
		ws_assert_contains(test->out, "the user's tool has started");
		ws_test_do(test, "whyslow report openmp");
		ws_assert_contains(test->out, "the job has its own");
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ws_test_add("uneven", WS_SAMPLERS, test_uneven_loop);
	ws_test_add("spinning", WS_TIMER, test_spinning);
	ws_test_add("barriers", WS_TIMER, test_barriers);
	ws_test_add("tasks", WS_TIMER, test_tasks);
	ws_test_add("locks", WS_TIMER, test_locks);
	ws_test_add("nested", WS_TIMER, test_nested);
	ws_test_add("fork", WS_TIMER, test_fork);
	ws_test_add("killed", WS_SAMPLERS, test_killed_at_barrier);
	ws_test_add("forms", WS_TIMER, test_every_form);
	ws_test_add("fortran", WS_TIMER, test_fortran);
	ws_test_add("late", WS_SAMPLERS, test_late_runtimes);
	ws_test_add("importer", WS_TIMER, test_runtime_of_importer);
	ws_test_add("tail-call", WS_TIMER, test_lock_in_tail_call);
	ws_test_add("tool", WS_TIMER, test_own_tool);
	return ws_test_run_all();
}
