// Each rank is this program again, below a stand-in for the launcher's process: this program under its name.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "launch/launchers/generation.h"
#include "launch/membership.h"
#include "scratch.h"

#define SLURM                                                                                                \
	"SLURM_CLUSTER_NAME=c SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=4 "         \
	"SLURM_GTIDS=0,1,2 SLURM_JOB_START_TIME=100 "
#define OPEN_MPI                                                                                             \
	"OMPI_COMM_WORLD_RANK=5 PMIX_RANK=5 OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_SIZE=2 "            \
	"PMIX_NAMESPACE=65537 OMPI_MCA_ess_base_jobid=65537 OMPI_MCA_orte_precondition_transports=abc-def "
#define HYDRA "PMI_RANK=2 PMI_SIZE=6 MPI_LOCALNRANKS=3 "
#define PROXY "hydra_pmi_proxy --control-port head:4000 --pgid 0 --proxy-id "
#define STEP "slurmstepd"

static const char *folder;

static void print_place(void)
{
	g_auto(ws_membership) place = ws_membership_find(environ, getenv("STORE"));
	printf("%d %d %d %s\n", place.rank, place.world_size, place.local_size,
	       place.key ? place.key : "none");
}

static void take_terminal(void)
{
	int terminal = posix_openpt(O_RDWR);
	g_assert_no_errno(unlockpt(terminal));
	g_assert_no_errno(open(ptsname(terminal), O_RDWR));
}

// Starts two ranks, which must agree, and passes on what they print.
static void stand_in(const char *title)
{
	g_autofree char *name = g_strndup(title, strcspn(title, ":"));
	g_assert_no_errno(prctl(PR_SET_NAME, name));
	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "ROLE", "rank", TRUE);
	char *command[] = { "/proc/self/exe", NULL };
	g_autofree char *first = NULL;
	g_autofree char *second = NULL;
	g_assert_true(g_spawn_sync(NULL, command, environment, 0, NULL, NULL, &first, NULL, NULL, NULL));
	if (!getenv("ALONE")) {
		g_assert_true(
		        g_spawn_sync(NULL, command, environment, 0, NULL, NULL, &second, NULL, NULL, NULL));
		g_assert_cmpstr(first, ==, second);
	}
	fputs(first, stdout);
}

// "RANK WORLD_SIZE LOCAL_SIZE KEY" below the process @parent. Later @variables replace earlier ones.
static const char *place_of(const char *parent, const char *variables)
{
	g_autofree char *store = g_build_filename(folder, "store", NULL);
	g_auto(GStrv) environment = g_environ_setenv(ws_words("ROLE=parent"), "STORE", store, TRUE);
	g_auto(GStrv) settings = ws_words(variables);
	for (char **setting = settings; *setting; setting++) {
		g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
		environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
	}
	g_autofree char *text = g_strconcat("/proc/self/exe ", parent, NULL);
	g_auto(GStrv) command = ws_words(text);
	char *out = NULL;
	int status = -1;
	g_assert_true(g_spawn_sync(NULL, command, environment, G_SPAWN_FILE_AND_ARGV_ZERO, NULL, NULL, &out,
	                           NULL, &status, NULL));
	g_assert_cmpint(status, ==, 0);
	g_test_queue_free(out);
	return g_strchomp(out);
}

static const char *key_of(const char *parent, const char *variables)
{
	const char *key = strrchr(place_of(parent, variables), ' ') + 1;
	g_assert_cmpstr(key, !=, "none");
	g_assert_true(g_regex_match_simple("^[A-Za-z0-9.-]+$", key, 0, 0));
	return key;
}

static void assert_place(const char *parent, const char *variables, const char *pattern)
{
	const char *place = place_of(parent, variables);
	if (!g_pattern_match_simple(pattern, place))
		g_error("%s below %s: \"%s\" isn't \"%s\"", variables, parent, place, pattern);
}

static void test_no_key(void)
{
	assert_place("sh", "", "-1 0 0 none");
	assert_place(STEP, "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=4", "-1 0 0 none");
	assert_place("'slurmstepd: [8.batch]'", SLURM "SLURM_JOB_ID=8", "-1 0 0 none");
	assert_place(STEP, SLURM "SLURM_STEP_ID=4294967290", "-1 0 0 none");
	assert_place(STEP, SLURM "SLURM_STEP_ID=-6", "-1 0 0 none");
	assert_place(STEP, SLURM "SLURM_PTY_PORT=9 TERMINAL=1", "-1 0 0 none");
	assert_place(STEP, SLURM "SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0 SLURM_GTIDS=0", "0 1 1 none");
	assert_place("orted", OPEN_MPI "OMPI_COMM_WORLD_RANK=x", "-1 0 0 none");
	assert_place("sh", HYDRA, "2 6 3 none");
}

static void test_slurm(void)
{
	assert_place(STEP, SLURM, "1 4 3 slurm-7.0-*");
	const char *key = key_of(STEP, SLURM);
	g_assert_cmpstr(key, ==, key_of(STEP, SLURM "SLURM_PROCID=3 SLURM_GTIDS=3 SLURM_NODEID=1"));
	g_assert_cmpstr(key, ==, key_of(STEP, SLURM "SLURM_PTY_PORT=9"));
	g_assert_cmpstr(key, ==, key_of(STEP, SLURM "PMI_RANK=1 PMI_SIZE=4"));
	g_assert_cmpstr(key, ==, key_of(STEP, SLURM "PMIX_RANK=1 PMIX_NAMESPACE=slurm.pmix.7.0"));
	g_assert_cmpstr(key, ==, key_of(STEP, SLURM "PALS_RANKID=1 PALS_APID=7.0"));

	g_assert_cmpstr(key, !=, key_of(STEP, SLURM "SLURM_STEP_ID=1"));
	g_assert_cmpstr(key, !=, key_of(STEP, SLURM "SLURM_CLUSTER_NAME=d"));
	g_assert_cmpstr(key, !=, key_of(STEP, SLURM "SLURM_RESTART_COUNT=1"));
	g_assert_cmpstr(key, !=, key_of(STEP, SLURM "SLURM_JOB_START_TIME=5"));
	g_assert_false(g_file_test("store", G_FILE_TEST_EXISTS));

	const char *old = key_of(STEP, SLURM "SLURM_JOB_START_TIME= SLURM_NODEID=0");
	g_assert_cmpstr(old, ==, key_of(STEP, SLURM "SLURM_JOB_START_TIME= SLURM_NODEID=1"));
	g_assert_cmpstr(old, !=, key_of(STEP, SLURM "SLURM_JOB_START_TIME= SLURM_NODEID=1"));
	const char *mixed = key_of(STEP, SLURM "SLURM_JOB_ID=9 SLURM_HET_SIZE=2 SLURM_NODEID=0");
	g_assert_cmpstr(
	        mixed, ==,
	        key_of(STEP, SLURM "SLURM_JOB_ID=9 SLURM_HET_SIZE=2 SLURM_NODEID=1 SLURM_JOB_START_TIME=5"));
}

static void test_open_mpi(void)
{
	assert_place("orted", OPEN_MPI, "5 8 2 ompi-65537-*");
	const char *key = key_of("orted", OPEN_MPI);
	g_assert_cmpstr(key, ==, key_of("mpirun", OPEN_MPI "OMPI_COMM_WORLD_RANK=0"));
	g_assert_cmpstr(key, !=, key_of("orted", OPEN_MPI "OMPI_MCA_orte_precondition_transports=abc-deg"));

	// In a container, version 5's mpirun has the same process id each time.
	const char *five = OPEN_MPI "OMPI_MCA_ess_base_jobid= PMIX_NAMESPACE=prterun-head-12@1";
	assert_place("prterun", five, "5 8 2 ompi-prterun-head-12-1-*");
	g_assert_cmpstr(key_of("prterun", five), !=, key_of("prterun", five));
}

static void test_hydra(void)
{
	const char *first = key_of(PROXY "0", HYDRA);
	g_assert_true(g_str_has_prefix(first, "hydra-head-4000-"));
	g_assert_cmpstr(first, ==, key_of(PROXY "1", HYDRA "PMI_RANK=3"));
	const char *second = key_of(PROXY "1", HYDRA "PMI_RANK=3");
	g_assert_cmpstr(second, !=, first);
	g_assert_cmpstr(second, ==, key_of(PROXY "0", HYDRA));

	const char *intel = key_of("hydra_pmi_proxy", HYDRA "I_MPI_HYDRA_UUID=1");
	g_assert_cmpstr(intel, ==, key_of("hydra_pmi_proxy", HYDRA "I_MPI_HYDRA_UUID=1 PMI_RANK=3"));
	g_assert_cmpstr(intel, !=, key_of("hydra_pmi_proxy", HYDRA "I_MPI_HYDRA_UUID=2"));
}

static void test_other_launchers(void)
{
	assert_place("palsd", "PALS_RANKID=3 PALS_LOCAL_SIZE=2 PALS_APID=ab-cd", "3 0 2 pals-ab-cd-*");
	assert_place("flux-shell", "ALONE=1 FLUX_TASK_RANK=1 FLUX_JOB_SIZE=2 FLUX_JOB_ID=ƒ2x",
	             "1 2 0 flux-*2x-*");
	const char *key = key_of("jsmd", "ALONE=1 PMIX_NAMESPACE=9 PMIX_RANK=0");
	g_assert_cmpstr(key, ==, key_of("jsmd", "ALONE=1 PMIX_NAMESPACE=9 PMIX_RANK=1"));
	g_assert_cmpstr(key, !=, key_of("jsmd", "ALONE=1 PMIX_NAMESPACE=9 PMIX_RANK=1"));
}

static void test_innermost_launcher_wins(void)
{
	g_assert_cmpstr(key_of("orted", SLURM OPEN_MPI), ==, key_of("mpirun", "SLURM_PROCID=0 " OPEN_MPI));
	g_assert_cmpstr(key_of(PROXY "0", SLURM HYDRA), ==, key_of(PROXY "1", HYDRA));
	assert_place(STEP, SLURM OPEN_MPI, "1 4 3 slurm-*");
	assert_place(PROXY "0", OPEN_MPI HYDRA, "2 6 3 hydra-*");
	assert_place("orted", OPEN_MPI HYDRA, "5 8 2 ompi-*");
}

static void test_store_is_out_of_reach(void)
{
	ws_scratch_file("store", "not a folder");
	g_assert_cmpstr(key_of(PROXY "0", HYDRA), !=, key_of(PROXY "0", HYDRA));
}

static int64_t claim(const char *name, const char *place, const char *process, int64_t start_ms)
{
	const struct ws_claim wanted = {
		.name = name, .place = place, .process = process, .start_ms = start_ms
	};
	return ws_generation_claim("store", &wanted);
}

static void test_generations(void)
{
	g_assert_cmpint(claim("n", "a", "1", 1000), ==, 1000);
	g_assert_cmpint(claim("n", "b", "2", 61000), ==, 1000);
	g_assert_cmpint(claim("n", "a", "1", 1001), ==, 1000);
	// At the very same time, and then with a node that the launch before never reached.
	g_assert_cmpint(claim("n", "b", "3", 1000), ==, 1001);
	g_assert_cmpint(claim("n", "c", "4", 1000), ==, 1001);
	int64_t later = 1002 + WS_LAUNCH_SPREAD_MS;
	g_assert_cmpint(claim("n", "d", "5", later), ==, later);
	g_assert_cmpint(claim("n", "a", "6", later + 7), ==, later);
}

static void test_old_generations_are_removed(void)
{
	claim("old", "a", "1", 1000);
	claim("again", "a", "1", 1000);
	int status = -1;
	g_assert_true(g_spawn_command_line_sync("find store -exec touch -h -d '2 days ago' {} +", NULL, NULL,
	                                        &status, NULL));
	g_assert_cmpint(status, ==, 0);

	g_assert_cmpint(claim("again", "a", "2", 2000), ==, 2000);
	g_assert_cmpint(claim("again", "b", "3", 2500), ==, 2000);
	g_assert_false(g_file_test("store/" WS_LAUNCHES_FOLDER "/old", G_FILE_TEST_EXISTS));
	g_assert_false(g_file_test("store/" WS_LAUNCHES_FOLDER "/again/0.claims", G_FILE_TEST_EXISTS));
}

static void run_in_scratch(const void *body)
{
	folder = ws_scratch_enter();
	((void (*)(void))body)();
	ws_scratch_leave();
}

int main(int argc, char **argv)
{
	const char *role = getenv("ROLE");
	if (g_strcmp0(role, "parent") == 0) {
		stand_in(argv[0]);
		return 0;
	}
	if (g_strcmp0(role, "rank") == 0) {
		g_assert_no_errno(setsid());
		if (getenv("TERMINAL"))
			take_terminal();
		print_place();
		return fflush(stdout); // Closing the terminal hangs up on this process.
	}

	g_test_init(&argc, &argv, NULL);
	g_test_add_data_func("/membership/no-key", test_no_key, run_in_scratch);
	g_test_add_data_func("/membership/slurm", test_slurm, run_in_scratch);
	g_test_add_data_func("/membership/open-mpi", test_open_mpi, run_in_scratch);
	g_test_add_data_func("/membership/hydra", test_hydra, run_in_scratch);
	g_test_add_data_func("/membership/others", test_other_launchers, run_in_scratch);
	g_test_add_data_func("/membership/innermost", test_innermost_launcher_wins, run_in_scratch);
	g_test_add_data_func("/membership/no-store", test_store_is_out_of_reach, run_in_scratch);
	g_test_add_data_func("/generations/claims", test_generations, run_in_scratch);
	g_test_add_data_func("/generations/removal", test_old_generations_are_removed, run_in_scratch);
	return g_test_run();
}
