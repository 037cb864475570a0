// Standing in front of MPI changes no program, and what isn't seen is said.
#include "mpi_launch.h"

// The same output and status with the probe as without. Leaves the output in the test.
static void check_unchanged(ws_test *test, const char *options, const char *command)
{
	int status = ws_test_shell(test, "%s", command);
	g_autofree char *out = g_strdup(test->out);
	g_assert_cmpint(ws_test_shell(test, "$RUN -q %s -- %s", options, command), ==, status);
	g_assert_cmpstr(test->out, ==, out);
}

// NULL if there is none.
static const char *notice(ws_test *test)
{
	return ws_test_attribute(test, "*missing.mpi");
}

static void test_asking_for_mpi(ws_test *test)
{
	check_unchanged(test, "", "mpi_asking_host $BIN/libmpi_asker.so -");
	g_assert_cmpstr(test->out, ==, "0 0 0\n0 0 0\n");
	g_assert_null(notice(test));
	check_unchanged(test, "", "sh -c 'LD_PRELOAD=$LD_PRELOAD:libmpich.so.12 mpi_asking_host'");
	g_assert_cmpstr(test->out, ==, "1 0 1\n");
}

static void test_variable_of_same_name(ws_test *test)
{
	check_unchanged(test, "", "mpi_host $BIN/libmpi_namesake.so use_variable");
	g_assert_cmpstr(test->out, ==, "42\n");
}

// M2
static void test_unknown_library(ws_test *test)
{
	check_unchanged(test, "", "mpi_host $BIN/libmpi_unknown.so use_stand_in");
	g_assert_cmpstr(test->out, ==, "0 1.5 42\n");
	ws_assert_contains(notice(test), "libmpi_unknown.so is no MPI that this build knows");
	ws_test_do(test, "whyslow report");
	ws_assert_contains(test->out, "libmpi_unknown.so");
}

// M4, with a stand-in loaded beside the real library.
static void test_late_library(ws_test *test)
{
	ws_for_each_mpi (mpi) {
		g_autofree char *command = g_strdup_printf(
		        "%s 1 mpi_host $BIN/libmpi_stand_in.so - $BIN/libmpi_plugin.%s.so begin "
		        "$BIN/libmpi_stand_in.so end_in_tail_call "
		        "$BIN/libmpi_stand_in.so use_stand_in $BIN/libmpi_plugin.%s.so end",
		        mpi->launcher, mpi->family, mpi->family);
		check_unchanged(test, "", command);
		g_assert_cmpstr(test->out, ==, "0 1.5 42\n");
		g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_Barrier", "calls"), ==, 2);
		g_assert_null(notice(test));
	}
}

// M4, as Julia calls it.
static void test_calls_by_address(ws_test *test)
{
	check_unchanged(test, "", "mpi_host libmpich.so.12 MPI_Init libmpich.so.12 MPI_Finalize");
	ws_assert_contains(notice(test), "libmpich.so.12 was called directly");
}

// M3
static void test_other_tool(ws_test *test)
{
	const char *format =
	        "$RUN -q -- %s 3 sh -c 'LD_PRELOAD=%s$BIN/libmpi_tool.%s.so%s exec mpi_tour.%s' | grep -c 'tool saw 10'";
	ws_for_each_mpi (mpi) {
		ws_test_do(test, format, mpi->launcher, "$LD_PRELOAD:", mpi->family, "", mpi->family);
		g_assert_cmpstr(test->out, ==, "3\n");
		g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_Send", "calls"), ==, 30);
		g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_Barrier", "calls"), ==,
		                  3); // Not the tool's own.
		g_assert_null(notice(test));

		ws_test_do(test, format, mpi->launcher, "", mpi->family, ":$LD_PRELOAD", mpi->family);
		g_assert_cmpstr(test->out, ==, "3\n");
		g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_Irecv", "calls"), ==, 33);
		ws_assert_contains(notice(test),
		                   ".so comes before whyslow and takes MPI_Finalize and 1 more");
	}
}

// M5
static void test_rank_leaves_early(ws_test *test)
{
	const struct ws_test_mpi *mpi = &ws_test_mpis[0];
	g_autofree char *command =
	        g_strdup_printf("%s 2 mpi_cases.%s leave_early", mpi->launcher, mpi->family);
	check_unchanged(test, "--collect mpi:trace", command);
	g_assert_cmpint(test->status, ==, 3);
	g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_Barrier", "calls"), ==, 2);
}

// M5
static void test_rank_without_probe(ws_test *test)
{
	ws_for_each_mpi (mpi) {
		ws_test_do(
		        test,
		        "$RUN -q --collect mpi:trace -- %s 2 mpi_tour.%s : -np 1 env -u LD_PRELOAD mpi_tour.%s",
		        mpi->launcher, mpi->family, mpi->family);
		g_assert_cmpstr(test->out, ==, "6\n");
		g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_Send", "calls"), ==, 20);
	}
}

// Bad arguments, errno, a fork, and a jump out of an error handler.
static void test_mistakes(ws_test *test)
{
	ws_for_each_mpi (mpi) {
		g_autofree char *command =
		        g_strdup_printf("%s 1 mpi_cases.%s mistakes", mpi->launcher, mpi->family);
		check_unchanged(test, "--collect mpi:trace", command);
		g_assert_cmpint(test->status, ==, 0);
		g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_Send", "calls"), ==, 2);
		g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_Send", "sent_bytes"), ==, 0);
		g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_Barrier", "calls"), ==, 1);
		ws_assert_contains(notice(test), "a jump left a call");
	}
}

static void test_no_recorder(ws_test *test)
{
	ws_test_do(test, "%s 3 env LD_PRELOAD=$BIN/libwhyslow-probe.so mpi_tour_f08.mpich",
	           ws_test_mpis[1].launcher);
	g_assert_cmpstr(test->out, ==, "6\n");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ws_test_add("asking-for-mpi", WS_TIMER, test_asking_for_mpi);
	ws_test_add("variable-of-same-name", WS_TIMER, test_variable_of_same_name);
	ws_test_add("unknown-library", WS_TIMER, test_unknown_library);
	ws_test_add("late-library", WS_TIMER, test_late_library);
	ws_test_add("calls-by-address", WS_TIMER, test_calls_by_address);
	ws_test_add("other-tool", WS_TIMER, test_other_tool);
	ws_test_add("rank-leaves-early", WS_TIMER, test_rank_leaves_early);
	ws_test_add("rank-without-probe", WS_TIMER, test_rank_without_probe);
	ws_test_add("mistakes", WS_TIMER, test_mistakes);
	ws_test_add("no-recorder", WS_TIMER, test_no_recorder);
	return ws_test_run_all();
}
