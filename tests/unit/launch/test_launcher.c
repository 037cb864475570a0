// The launchers here are files with the right names; tests/e2e runs the real ones.
#include <string.h>
#include <unistd.h>

#include "launch/launcher.h"
#include "scratch.h"

#define BINARY "\177ELF"
#define WHYSLOW "/nowhere/whyslow"
#define WRAPPER WHYSLOW " run --part-of k --"
#define GUARD "/bin/bash --norc -pc 'test -x \"$0\" && exec \"$0\" \"$@\"; shift 4; exec \"$@\"' "
#define ADVICE "put \"whyslow run --\" directly in front of"

static char *options[] = { "--part-of", "k", NULL };

// In @expected, W stands for the wrapper and G for the wrapper behind its guard.
struct example {
	const char *command;
	const char *expected;
	const char *variables;
};

static ws_insertion insert(const struct example *example)
{
	g_auto(GStrv) command = ws_words(example->command);
	g_auto(GStrv) environment = ws_words(example->variables ? example->variables : "");
	environment = g_environ_setenv(environment, "PATH", "tools", FALSE);
	g_autofree char *path =
	        strchr(command[0], '/') ? g_strdup(command[0]) : g_strconcat("bin/", command[0], NULL);
	g_test_message("%s", example->command);
	return ws_launcher_insert(path, command, WHYSLOW, options, environment);
}

static void check_done(const struct example *examples)
{
	for (const struct example *example = examples; example->command; example++) {
		g_auto(ws_insertion) insertion = insert(example);
		g_assert_cmpstr(insertion.problem, ==, NULL);
		g_assert_cmpint(insertion.kind, ==, WS_INSERTION_DONE);

		g_autoptr(GString) text = g_string_new(example->expected);
		g_string_replace(text, " G ", " " GUARD WRAPPER " ", 0);
		g_string_replace(text, " W ", " " WRAPPER " ", 0);
		g_auto(GStrv) expected = ws_words(text->str);
		g_assert_cmpstrv(insertion.command, expected);

		// Open MPI 5's mpirun executes prterun, which is then caught too.
		const struct example again = { .command = text->str, .variables = example->variables };
		g_auto(ws_insertion) second = insert(&again);
		g_assert_cmpint(second.kind, ==, WS_INSERTION_NO_RANKS);
	}
}

// @expected is part of the problem.
static void check_impossible(const struct example *examples)
{
	for (const struct example *example = examples; example->command; example++) {
		g_auto(ws_insertion) insertion = insert(example);
		g_assert_cmpint(insertion.kind, ==, WS_INSERTION_IMPOSSIBLE);
		if (!strstr(insertion.problem, example->expected))
			g_error("\"%s\" is not in: %s", example->expected, insertion.problem);
	}
}

static void check_kind(enum ws_insertion_kind kind, const char *const *commands)
{
	for (; *commands; commands++) {
		g_auto(ws_insertion) insertion = insert(&(struct example){ .command = *commands });
		g_assert_cmpint(insertion.kind, ==, kind);
		g_assert_null(insertion.command);
	}
}

#define ASSERT_DONE(...) check_done((const struct example[]){ __VA_ARGS__, { 0 } })
#define ASSERT_IMPOSSIBLE(...) check_impossible((const struct example[]){ __VA_ARGS__, { 0 } })
#define ASSERT_KIND(kind, ...) check_kind(kind, (const char *const[]){ __VA_ARGS__, NULL })
#define IN_JOB "SLURM_JOB_NAME=job"

static void test_recognition(void)
{
	ws_scratch_file("intel/mpirun", "#!/bin/sh\n");
	ws_scratch_file("intel/mpiexec", BINARY);
	ws_scratch_file("intel/hydra_pmi_proxy", BINARY);
	ws_scratch_file("five/mpirun", BINARY);
	ws_scratch_file("five/ompi_info", BINARY);
	ws_scratch_file("five/prte", BINARY);
	g_assert_no_errno(symlink("prte", "five/prterun"));
	g_assert_no_errno(symlink("../bin/mpiexec.hydra", "five/mpiexec"));
	ws_scratch_file("cray/mpiexec", BINARY);
	ws_scratch_file("cray/aprun", BINARY);
	ws_scratch_file("both/mpirun", BINARY);
	ws_scratch_file("both/orted", BINARY);
	ws_scratch_file("both/hydra_pmi_proxy", BINARY);

	ASSERT_KIND(WS_INSERTION_NO_LAUNCHER, "intel/mpirun ./app", "./app", "five/prte ./app",
	            "absent/srun ./app");
	ASSERT_DONE({ "intel/mpiexec -perhost 2 ./app", "intel/mpiexec -perhost 2 W ./app", NULL },
	            { "five/mpiexec -ppn 2 ./app", "five/mpiexec -ppn 2 W ./app", NULL },
	            { "five/mpirun --map-by=core ./app", "five/mpirun --map-by=core W ./app", NULL },
	            { "five/prterun --prtemca a b ./app", "five/prterun --prtemca a b W ./app", NULL });
	ASSERT_IMPOSSIBLE({ "cray/mpiexec ./app", "cray/mpiexec", NULL },
	                  { "cray/aprun ./app", ADVICE, NULL }, { "both/mpirun ./app", "both/mpirun", NULL });
}

static void test_slurm(void)
{
	ASSERT_DONE(
	        { "srun -n 4 -N2 ./app -n 1", "srun -n 4 -N2 G ./app -n 1", IN_JOB },
	        { "srun -lun4 ./app", "srun -lun4 G ./app", IN_JOB },
	        { "srun -lun 4 ./app", "srun -lun 4 G ./app", IN_JOB },
	        { "srun -K ./app", "srun -K G ./app", IN_JOB },
	        { "srun -lK1 --exclusive ./app", "srun -lK1 --exclusive G ./app", IN_JOB },
	        { "srun --nice=5 --time 5 --mem=1G ./app", "srun --nice=5 --time 5 --mem=1G G ./app",
	          IN_JOB },
	        { "srun --ntasks-per-n 2 --unbuf ./app", "srun --ntasks-per-n 2 --unbuf G ./app", IN_JOB },
	        { "srun -J --pty ./app", "srun -J --pty G ./app", IN_JOB },
	        { "srun --site=x ./app", "srun --site=x G ./app", IN_JOB },
	        { "srun -n 2 -- ./app --pty", "srun -n 2 -- G ./app --pty", IN_JOB },
	        { "srun -n1 ./app a : -n2 tool", "srun -n1 G ./app a : -n2 G tool", IN_JOB },
	        { "srun -n1 : -n2 ./app", "srun -n1 : -n2 G ./app", IN_JOB });
	ASSERT_IMPOSSIBLE({ "srun --site ./app", "--site", NULL }, { "srun --ex 1 ./app", "--ex", NULL },
	                  { "srun -ly ./app", "-ly", NULL }, { "srun --n 2 ./app", "--n", NULL },
	                  { "srun --multi-prog list", "--multi-prog", NULL },
	                  { "srun --multi list", "--multi", NULL }, { "srun --pty tool", "--pty", NULL },
	                  { "srun --bcast=/tmp/x ./app", "--bcast would copy", NULL },
	                  { "srun ./app", "SLURM_BCAST", "SLURM_BCAST=" },
	                  { "srun --container-image=x tool", "container", NULL },
	                  { "srun ./app : --site ./app", "--site", NULL });
	ASSERT_KIND(WS_INSERTION_NO_RANKS, "srun", "srun -n", "srun --version", "srun --test-only ./app",
	            "srun --mpi=list", "srun --nodes=2 orted -mca ess slurm",
	            "srun -N 2 --input none /opt/bin/hydra_pmi_proxy --proxy-id -1");
}

static void test_slurm_job_keeps_its_name(void)
{
	ASSERT_DONE({ "srun -n2 ./app", "srun --job-name=app -n2 G ./app", NULL },
	            { "srun -Jmine ./app", "srun -Jmine G ./app", NULL });
}

static void test_open_mpi(void)
{
	ASSERT_DONE({ "mpirun -np 2 ./app -np 3", "mpirun -np 2 W ./app -np 3", NULL },
	            { "mpirun -mca btl self --oversubscribe -x A=b ./app",
	              "mpirun -mca btl self --oversubscribe -x A=b W ./app", NULL },
	            { "mpirun -bind-to core --n 2 -- ./app", "mpirun -bind-to core --n 2 -- W ./app", NULL },
	            { "mpirun -n 1 ./app '' : -n 2 tool", "mpirun -n 1 W ./app '' : -n 2 W tool", NULL });
	ASSERT_IMPOSSIBLE(
	        { "mpirun --app list", "--app", NULL }, { "mpirun -s ./app", "-s would copy", NULL },
	        { "mpirun --debug ./app", "debugger", NULL }, { "mpirun --new 1 ./app", "--new", NULL },
	        { "mpirun --new=1 ./app", "--new", NULL }, { "mpirun java Main", "class path", NULL });
	ASSERT_KIND(WS_INSERTION_NO_RANKS, "mpirun --version", "mpirun --help all", "mpirun -np 2",
	            "mpirun -mca a");
}

static void test_hydra(void)
{
	ASSERT_DONE({ "mpiexec -n 2 -l ./app", "mpiexec -n 2 -l W ./app", NULL },
	            { "mpiexec -genv A b -env C=d ./app", "mpiexec -genv A b -env C=d W ./app", NULL },
	            { "mpiexec -genv=A b --env=C=d ./app", "mpiexec -genv=A b --env=C=d W ./app", NULL },
	            { "mpiexec --PPN=2 -N 4 ./app : -n 1 tool", "mpiexec --PPN=2 -N 4 W ./app : -n 1 W tool",
	              NULL });
	ASSERT_IMPOSSIBLE({ "mpiexec -configfile list", "-configfile", NULL },
	                  { "mpiexec -gdb ./app", "-gdb", NULL }, { "mpiexec -- ./app", "--", NULL },
	                  { "mpiexec ./app", "I_MPI_GTOOL", "I_MPI_GTOOL=x" });
	ASSERT_KIND(WS_INSERTION_NO_RANKS, "mpiexec -info", "mpiexec -genv A");

	g_autoptr(GString) longest = g_string_new("mpiexec ./app");
	for (int i = 0; i < 997; i++)
		g_string_append(longest, " x");
	ASSERT_IMPOSSIBLE({ longest->str, "too many arguments", NULL });
}

static void test_wrapper_is_there_already(void)
{
	ASSERT_DONE({ "mpirun -H a whyslow run -q -- ./app",
	              "mpirun -H a whyslow run --part-of k -q -- ./app", NULL },
	            { "srun /b/whyslow run ./app : ./app", "srun /b/whyslow run --part-of k ./app : G ./app",
	              IN_JOB });
}

static void test_program_is_the_launchers(void)
{
	ws_scratch_file("work/solver", BINARY);
	ws_scratch_file("twin", BINARY);
	ws_scratch_file("tools/twin", BINARY);
	ws_scratch_file("tools/work/solver", BINARY);

	ASSERT_DONE({ "mpirun app", "mpirun W ./app", NULL }, { "srun app", "srun G ./app", IN_JOB },
	            { "mpirun twin", "mpirun W twin", NULL },
	            { "mpiexec -f list twin", "mpiexec -f list G twin", NULL },
	            { "mpirun -wdir work solver", "mpirun -wdir work W ./solver", NULL },
	            { "srun -Dwork solver", "srun -Dwork G ./solver", IN_JOB },
	            { "mpirun work/solver", "mpirun W work/solver", NULL },
	            { "mpirun -x PATH tool", "mpirun -x PATH W tool", NULL },
	            { "mpirun --path work ./app", "mpirun --path work W ./app", NULL });
	ASSERT_IMPOSSIBLE({ "mpirun --path work solver", "full path", NULL },
	                  { "mpirun -H a twin", "full path", NULL },
	                  { "mpirun --prefix /opt app", "full path", NULL },
	                  { "mpirun -x PATH=work solver", "full path", NULL },
	                  { "mpirun -wdir work solver : app", "full path", NULL },
	                  { "srun work/solver", "full path", NULL },
	                  { "srun ./absent", "no program ./absent on this node", NULL });
	ASSERT_KIND(WS_INSERTION_NO_RANKS, "mpirun absent", "mpiexec app", "mpirun ./work",
	            "mpirun -wdir work ./app", "mpiexec ./app : ./absent");
}

static void test_other_nodes_need_the_guard(void)
{
	ws_scratch_file("quiet/.openmpi/mca-params.conf", "# orte_default_hostfile = list\nbtl = self\n");
	ws_scratch_file("wide/.openmpi/mca-params.conf", "btl = self\norte_default_hostfile = list\n");
	ASSERT_DONE(
	        { "mpirun --host a,b ./app", "mpirun --host a,b G ./app", NULL },
	        { "mpirun ./app : -H a ./app", "mpirun G ./app : -H a G ./app", NULL },
	        { "mpirun --map-by rankfile:file=x ./app", "mpirun --map-by rankfile:file=x G ./app", NULL },
	        { "mpirun --mca orte_default_hostfile x ./app",
	          "mpirun --mca orte_default_hostfile x G ./app", NULL },
	        { "mpirun ./app", "mpirun G ./app", "OMPI_MCA_orte_default_hostfile=list" },
	        { "mpirun ./app", "mpirun G ./app", "PBS_NODEFILE=list" },
	        { "mpirun ./app", "mpirun G ./app", "HOME=wide" },
	        { "mpirun ./app", "mpirun W ./app", "HOME=quiet" },
	        { "mpiexec -hosts a,b ./app", "mpiexec -hosts a,b G ./app", NULL },
	        { "mpiexec ./app", "mpiexec G ./app", "HYDRA_HOST_FILE=list" },
	        { "mpiexec ./app", "mpiexec G ./app", "SLURM_JOB_ID=7" });
}

// What a rank prints, if @whyslow is put in front of @program.
static char *run_guarded(const char *whyslow, const char *program, char **environment)
{
	g_autofree char *text = g_strconcat("mpiexec -f list ", program, NULL);
	g_auto(GStrv) command = ws_words(text);
	g_auto(ws_insertion) insertion =
	        ws_launcher_insert("bin/mpiexec", command, whyslow, options, environment);
	g_assert_cmpint(insertion.kind, ==, WS_INSERTION_DONE);
	char *out = NULL;
	g_autofree char *err = NULL;
	int status = -1;
	g_assert_true(g_spawn_sync(NULL, insertion.command + 3, environment, 0, NULL, NULL, &out, &err,
	                           &status, NULL));
	g_assert_cmpint(status, ==, 0);
	g_assert_cmpstr(err, ==, "");
	return out;
}

static void test_guard_changes_nothing(void)
{
	ws_scratch_file("home/.bashrc", "echo started\n");
	char *environment[] = { "HOME=home",
		                "BASH_ENV=home/.bashrc",
		                "SSH_CLIENT=a 1 2",
		                "odd.name=1",
		                "BASH_FUNC_f%%=() { :; }",
		                "LINES_OF=a\nb",
		                "EMPTY=",
		                NULL };
	const char *printer = "/usr/bin/printf '[%s]' 'a b' '' '*' '$HOME' -- '\"'";

	g_autofree char *alone = run_guarded(WHYSLOW, printer, environment);
	g_assert_cmpstr(alone, ==, "[a b][][*][$HOME][--][\"]");
	g_autofree char *wrapped = run_guarded("/bin/echo", "/bin/true 'a  b'", environment);
	g_assert_cmpstr(wrapped, ==, "run --part-of k -- /bin/true a  b\n");

	g_autofree char *listed = run_guarded(WHYSLOW, "/usr/bin/env -u PWD -u SHLVL -u _", environment);
	size_t length = 0;
	for (char **variable = environment; *variable; variable++) {
		g_autofree char *line = g_strconcat(*variable, "\n", NULL);
		g_assert_nonnull(strstr(listed, line));
		length += strlen(line);
	}
	g_assert_cmpuint(strlen(listed), ==, length);
}

static void test_colon_among_our_options(void)
{
	char *command[] = { "mpirun", "./app", NULL };
	char *colon[] = { "--name", ":", NULL };
	char *environment[] = { NULL };
	g_auto(ws_insertion) insertion =
	        ws_launcher_insert("bin/mpirun", command, WHYSLOW, colon, environment);
	g_assert_cmpint(insertion.kind, ==, WS_INSERTION_IMPOSSIBLE);
}

static void run_in_scratch(const void *body)
{
	ws_scratch_enter();
	static const char *const programs[] = { "bin/srun",   "bin/orterun", "bin/mpiexec.hydra",
		                                "tools/tool", "tools/java",  "app" };
	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++)
		ws_scratch_file(programs[i], BINARY);
	g_assert_no_errno(symlink("orterun", "bin/mpirun"));
	g_assert_no_errno(symlink("mpiexec.hydra", "bin/mpiexec"));
	((void (*)(void))body)();
	ws_scratch_leave();
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_data_func("/launcher/recognition", test_recognition, run_in_scratch);
	g_test_add_data_func("/launcher/slurm", test_slurm, run_in_scratch);
	g_test_add_data_func("/launcher/slurm-job-name", test_slurm_job_keeps_its_name, run_in_scratch);
	g_test_add_data_func("/launcher/open-mpi", test_open_mpi, run_in_scratch);
	g_test_add_data_func("/launcher/hydra", test_hydra, run_in_scratch);
	g_test_add_data_func("/launcher/wrapper-there-already", test_wrapper_is_there_already,
	                     run_in_scratch);
	g_test_add_data_func("/launcher/program", test_program_is_the_launchers, run_in_scratch);
	g_test_add_data_func("/launcher/other-nodes", test_other_nodes_need_the_guard, run_in_scratch);
	g_test_add_data_func("/launcher/guard", test_guard_changes_nothing, run_in_scratch);
	g_test_add_data_func("/launcher/colon", test_colon_among_our_options, run_in_scratch);
	return g_test_run();
}
