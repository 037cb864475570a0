// Real MPI programs give the same results when they are recorded.
#include "mpi_launch.h"

#define MPIRUN "mpirun.openmpi --mca mpi_yield_when_idle 1 -np 2 "

// @results prints what must not change.
static void check_same_results(ws_test *test, const char *options, const char *job, const char *results)
{
	ws_test_do(test, MPIRUN "%s > screen && %s", job, results);
	g_autofree char *bare = g_strdup(test->out);
	g_assert_cmpuint(strlen(bare), >, 20);
	ws_test_do(test, "$RUN -q %s -- " MPIRUN "%s > screen && %s", options, job, results);
	g_assert_cmpstr(test->out, ==, bare);
	g_assert_null(ws_test_attribute(test, "*missing.mpi*"));
}

static double result(ws_test *test, const char *metric)
{
	return ws_sum(
	        ws_rows_where(test, ws_test_json(test, "report results --metric mpi_pair"), "metric", metric),
	        "value");
}

// The two ends count them apart.
static void check_all_messages_arrive(ws_test *test)
{
	g_assert_cmpfloat(result(test, "mpi_pair.sent"), >, 100);
	g_assert_cmpfloat(result(test, "mpi_pair.received"), ==, result(test, "mpi_pair.sent"));
	g_assert_cmpfloat(result(test, "mpi_pair.received_bytes"), ==, result(test, "mpi_pair.sent_bytes"));
}

// The right half of the box is emptied, so one rank's "Comm" is nearly all waiting and little packing.
static void test_lammps(ws_test *test)
{
	ws_test_do(
	        test,
	        "sed 's/^create_box/processors 2 1 1\\n&/; "
	        "s/^create_atoms.*/region left block 0.5 7 0 16 0 16\\ncreate_atoms 1 region left/' $BIN/in.melt > in.half");
	check_same_results(test, "--collect mpi:trace", "lmp -in in.half -var steps 250 -log none",
	                   "sed -n '/^Step /,/^Loop time/p' screen | grep -v Loop");
	check_all_messages_arrive(test);

	ws_test_do(test, "awk '/^Comm +\\|/ { print 2 * $5 }' screen");
	double own = g_ascii_strtod(test->out, NULL);
	json_t *sites =
	        ws_rows_where(test, ws_test_json(test, "report mpi-sites"), "caller", "*CommBrick::*");
	g_assert_cmpfloat(own, >, 0.1);
	ws_assert_between(ws_sum(sites, "time_s"), 0.8 * own, 1.05 * own + 0.05);
}

static void test_gromacs(ws_test *test)
{
	ws_test_do(test, "$SOURCE/examples/water");
	check_same_results(test, "--collect mpi:trace",
	                   "gmx_mpi -nobackup mdrun -s water.tpr -nsteps 100 -ntomp 1 -reprod",
	                   "sha256sum < confout.gro");
	check_all_messages_arrive(test);
}

// It repeats its benchmarks for a set time, so only its verdicts and errors can be compared.
static void test_hpcc(ws_test *test)
{
	ws_test_do(
	        test,
	        "sed 's/^1000 \\( *Ns\\)/200\\1/; s/^2\\( *Ps\\)/1\\1/' /usr/share/doc/hpcc/examples/_hpccinf.txt > hpccinf.txt");
	check_same_results(
	        test, "", "hpcc",
	        "grep -E '^(Success|HPL_[RAX]norm.|PTRANS_residual|MPIRandomAccess.*_Errors)=' hpccoutf.txt && rm hpccoutf.txt");
	g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_Testany", "calls"), >, 0);
	check_all_messages_arrive(test);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ws_test_add("lammps", WS_TIMER, test_lammps);
	ws_test_add("gromacs", WS_TIMER, test_gromacs);
	ws_test_add("hpcc", WS_TIMER, test_hpcc);
	return ws_test_run_all();
}
