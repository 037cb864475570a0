// Many wrappers and one recorder, on one node.
#include <sched.h>
#include <signal.h>

#include "harness.h"

#define HYDRA "mpiexec.mpich -hosts 127.0.0.1"

static unsigned occurrences(const char *text, const char *part)
{
	unsigned count = 0;
	for (const char *found = text; (found = strstr(found, part)); found++)
		count++;
	return count;
}

static void check_one_run(ws_test *test, size_t ranks)
{
	json_t *runs = ws_test_json(test, "runs");
	g_assert_cmpuint(json_array_size(runs), ==, 1);
	g_assert_cmpstr(ws_row_text(runs, 0, "complete"), ==, "yes");
	g_assert_cmpuint(json_array_size(ws_test_json(test, "report ranks")), ==, ranks);
}

// Returns NULL, and skips the test, if there aren't two. The text is as in "0,1".
static char *two_cpus(void)
{
	cpu_set_t allowed;
	sched_getaffinity(0, sizeof(allowed), &allowed);
	int cpus[2];
	int found = 0;
	for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++) {
		if (CPU_ISSET(cpu, &allowed))
			cpus[found++] = cpu;
	}
	if (found == 2)
		return g_strdup_printf("%d,%d", cpus[0], cpus[1]);
	g_test_skip("it takes two CPUs");
	return NULL;
}

static void test_brief_ranks(ws_test *test)
{
	ws_test_do(test, HYDRA " -np 8 $RUN -- true");
	g_assert_cmpuint(occurrences(test->err, "8 ranks on 1 node"), ==, 1);
	check_one_run(test, 8);
}

static void test_late_rank(ws_test *test)
{
	ws_test_do(test,
	           HYDRA " -np 2 sh -c 'test $PMI_RANK = 0 || { until [ -e first ]; do sleep 0.01; done; "
	                 "sleep 0.2; }; exec $RUN -- touch first'");
	g_assert_cmpuint(occurrences(test->err, "2 ranks on 1 node"), ==, 1);
	check_one_run(test, 2);
}

static void test_given_key(ws_test *test)
{
	ws_test_do(test, "export WHYSLOW_RUN_ID='my run/1' PMI_SIZE=3; "
	                 "for rank in 0 2; do PMI_RANK=$rank $RUN -q -- steps spin 0.1; done");
	g_assert_cmpstr(ws_row_text(ws_test_json(test, "runs"), 0, "complete"), ==, "no");
	ws_test_do(test, "WHYSLOW_RUN_ID='my run/1' PMI_SIZE=3 PMI_RANK=1 $RUN -q -- steps spin 0.1");
	check_one_run(test, 3);
	ws_assert_near(ws_cpu_time(ws_test_json(test, "report time")), 0.3, 0.15);
}

// Rank 1 starts only once rank 0 has, so the recorder is rank 0's. The one that doesn't die would sleep on.
#define DYING_JOB                                                                                            \
	"sh -c 'rank=${PMI_RANK:-$OMPI_COMM_WORLD_RANK}; "                                                   \
	"until [ $rank = 0 -o -e done0 ]; do sleep 0.01; done; "                                             \
	"test $rank = %d && end=\"raise %d\" || end=\"sleep 1000\"; "                                        \
	"exec $PREFIX steps spin 0.2 system \"touch done$rank; until [ -e done1 ]; do sleep 0.01; done\" $end'"

static void check_death(ws_test *test, const char *launcher, int victim, int signal)
{
	ws_test_do(test, "rm -rf done? store");
	int bare_status = ws_test_shell(test, "ulimit -c 0; %s -np 2 " DYING_JOB, launcher, victim, signal);
	g_assert_cmpint(bare_status, >, 0);
	ws_test_shell(test, "ulimit -c 0; rm done?; PREFIX=\"$RUN -q --\" %s -np 2 " DYING_JOB, launcher,
	              victim, signal);
	g_assert_cmpint(test->status, ==, bare_status);

	ws_test_do(test, "while [ -n \"$(ls spool)\" ]; do sleep 0.02; done");
	g_autofree char *report = g_strdup_printf("report ranks --rank %d", victim);
	g_assert_cmpfloat(ws_sum(ws_test_json(test, report), "status"), ==, 128 + signal);
	ws_assert_near(ws_test_function_time(test, "known_work"), 0.4, 0.25);
}

static void test_rank_dies(ws_test *test)
{
	check_death(test, "mpirun.openmpi", 0, SIGSEGV);
	check_death(test, "mpirun.openmpi", 1, SIGKILL);
	check_death(test, HYDRA, 0, SIGKILL);
	check_death(test, HYDRA, 1, SIGSEGV);
}

static void test_recorder_dies(ws_test *test)
{
	ws_test_do(test, "export WHYSLOW_RUN_ID=job PMI_SIZE=2; "
	                 "job='steps spin 0.1; touch ready$PMI_RANK; until [ -e go ]; do sleep 0.02; done'; "
	                 "PMI_RANK=0 $RUN -- sh -c \"$job\" & first=$!; await ready0; "
	                 "PMI_RANK=1 $RUN -- sh -c \"$job\" & await ready1; "
	                 "until whyslow report ranks --rank 1 2>/dev/null | grep -q ms; do sleep 0.1; done; "
	                 "kill -9 $(recorder_of $first); touch go; wait $first && wait $!");
	g_assert_cmpuint(occurrences(test->err, "the recorder died"), ==, 1);
	g_assert_cmpstr(ws_row_text(ws_test_json(test, "runs"), 0, "complete"), ==, "no");
	g_assert_cmpuint(json_array_size(ws_test_json(test, "report ranks")), ==, 2);
}

static void test_jobs_at_once(ws_test *test)
{
	ws_test_do(test, HYDRA " -np 3 $RUN --name three -- steps spin 0.1 sleep 0.3 & "
	                       "refuse locks " HYDRA
	                       " -np 4 $RUN --name four -- steps spin 0.1 sleep 0.3; wait $!");
	g_assert_cmpfloat(ws_sum(ws_test_json(test, "runs"), "id"), ==, 1 + 2);
	ws_assert_near(ws_cpu_time(ws_test_json(test, "report time three")), 0.3, 0.15);
	ws_assert_near(ws_cpu_time(ws_test_json(test, "report time four")), 0.4, 0.15);
}

// Each rank works once all have begun, so that they hold their descriptors together.
static void write_crowd_job(ws_test *test)
{
	ws_test_do(test,
	           "mkdir begun; cat > job <<'END'\n"
	           "touch begun/$PMI_RANK\n"
	           "exec flock -s gate steps spin 0.04\n"
	           "END\n"
	           "cat > crowd <<'END'\n"
	           "count=$1; shift; exec 9>gate; flock 9\n"
	           "export WHYSLOW_RUN_ID=crowd PMI_SIZE=$count MPI_LOCALNRANKS=$count\n"
	           "for rank in $(seq 0 $((count - 1))); do PMI_RANK=$rank \"$@\" -- sh job 9>&- & done\n"
	           "until [ $(ls begun | wc -l) = $count ]; do sleep 0.05; done\n"
	           "ls spool > spools; cat /proc/$(\n"
	           "  for wrapper in $(jobs -p); do for child in $(cat /proc/$wrapper/task/*/children); do\n"
	           "    grep -q whyslow-record /proc/$child/comm && echo $child; done; done)/maps > maps\n"
	           "flock -u 9; wait\n"
	           "END");
}

static void check_crowd(ws_test *test, size_t ranks)
{
	g_assert_cmpstr(test->err, ==, "");
	ws_test_do(test, "test $(wc -l < spools) = 1");
	check_one_run(test, ranks);
	ws_assert_near(ws_test_function_time(test, "known_work"), 0.04 * (double)ranks, 0.2);
}

static void test_wide_node(ws_test *test)
{
	g_autofree char *cpus = two_cpus();
	if (!cpus)
		return;
	// The kernel would let any user of such a node lock 516 KiB for each CPU. Here that takes a
	// privilege.
	if (ws_test_shell(test, "setpriv --ambient-caps +ipc_lock --inh-caps +ipc_lock true && "
	                        "test $(cat /proc/sys/kernel/perf_event_mlock_kb) = 516") != 0) {
		g_test_skip("no right to lock the memory of a larger node");
		return;
	}
	write_crowd_job(test);
	ws_test_do(test,
	           "ulimit -n 1024 -l 64; REAL_CPUS=%s taskset -c %s "
	           "bash crowd 128 env LD_PRELOAD=$BIN/libwide_node.so whyslow run -q",
	           cpus, cpus);
	check_crowd(test, 128);
	g_assert_null(ws_test_attribute(test, "*missing.perf"));

	ws_test_do(test, "grep perf_event maps | while IFS='- ' read from to rest; do "
	                 "echo $(((0x$to - 0x$from) / 1024)); done | sort | uniq -c | xargs");
	g_assert_cmpstr(test->out, ==, "256 516\n");
}

static void test_few_descriptors(ws_test *test)
{
	write_crowd_job(test);
	ws_test_do(test, "ulimit -n 128; bash crowd 40 whyslow run -q");
	check_crowd(test, 40);
	ws_assert_contains(ws_test_attribute(test, "*missing.perf"), "ulimit -Hn (128)");
}

static void test_little_locked_memory(ws_test *test)
{
	write_crowd_job(test);
	ws_test_do(test, "ulimit -l 0; bash crowd 32 whyslow run -q");
	check_crowd(test, 32);

	ws_test_do(test, "rm -r store begun/*; ulimit -l 0; hog_rings bash crowd 32 whyslow run -q");
	check_crowd(test, 32);
	ws_assert_contains(ws_test_attribute(test, "*missing.perf"), "ulimit -l");
}

static void test_rank_leaves_its_cpus(ws_test *test)
{
	g_autofree char *cpus = two_cpus();
	if (!cpus)
		return;
	ws_test_do(test,
	           "cpus=%s; WHYSLOW_RUN_ID=job PMI_SIZE=2 PMI_RANK=0 taskset -c ${cpus%%,*} "
	           "$RUN -q -- taskset -c ${cpus#*,} sh -c 'steps spin 0.6 sleep 0.4; true'",
	           cpus);
	json_t *thread = ws_rows_where(test, ws_test_json(test, "report time"), "name", "steps");
	ws_assert_near(ws_cpu_time(thread), 0.6, 0.05);
	ws_assert_between(ws_sum(thread, "sleep_s"), 0.35, 0.6);
	ws_assert_near(ws_test_path_time(test, "*main;known_work*"), 0.6, 0.2);
}

static void test_rank_never_comes(ws_test *test)
{
	ws_test_do(test,
	           "mpirun.openmpi -np 2 sh -c '[ $OMPI_COMM_WORLD_RANK = 1 ] || exec $RUN -- sleep 0.1'");
	json_t *runs = ws_test_json(test, "runs");
	g_assert_cmpstr(ws_row_text(runs, 0, "complete"), ==, "no");
	ws_assert_between(ws_sum(runs, "wall_s"), 0.1, 0.9);
}

static void test_node_budget(ws_test *test)
{
	ws_test_do(test, "$RUN -q --node-rate 40 -- steps spin 2 zero 1");
	ws_assert_near(ws_test_function_time(test, "known_work"), 2, 0.15);
	double wall = ws_sum(ws_test_json(test, "runs"), "wall_s");
	double samples = ws_sum(ws_test_json(test, "report processes"), "samples");
	// It takes a third of a second to learn the rate.
	ws_assert_between(samples, 40, 40 * wall + 150);
	ws_assert_between(g_ascii_strtod(ws_test_attribute(test, "*rate.lowest"), NULL), 20, 190);
	ws_test_do(test, "whyslow report functions | grep 'within --node-rate'");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ws_test_add("brief-ranks", WS_EVERY_MODE, test_brief_ranks);
	ws_test_add("late-rank", WS_SAMPLERS, test_late_rank);
	ws_test_add("rank-never-comes", WS_TIMER, test_rank_never_comes);
	ws_test_add("given-key", WS_SAMPLERS, test_given_key);
	ws_test_add("rank-dies", WS_SAMPLERS, test_rank_dies);
	ws_test_add("recorder-dies", WS_TIMER, test_recorder_dies);
	ws_test_add("jobs-at-once", WS_SAMPLERS, test_jobs_at_once);
	ws_test_add("wide-node", WS_PERF, test_wide_node);
	ws_test_add("few-descriptors", WS_PERF_USER, test_few_descriptors);
	ws_test_add("little-locked-memory", WS_PERF_USER, test_little_locked_memory);
	ws_test_add("rank-leaves-its-cpus", WS_PERF | WS_PERF_USER, test_rank_leaves_its_cpus);
	ws_test_add("node-budget", WS_SAMPLERS, test_node_budget);
	return ws_test_run_all();
}
