// srun, with the options of Slurm 22.05 to 24.11. It reads them with getopt_long() and stops at the program.
#include <string.h>

#include "launch/launchers/plan.h"

#define IN_CONTAINER "runs the program in a container, which may lack whyslow"
#define IN_FILE "takes the programs from a file"

static const struct ws_options options[] = {
	{ .names = "E H O Q X Z l s u v contiguous disable-status exact hold label no-allocate overcommit "
	           "oversubscribe preserve-env quiet quit-on-interrupt reboot spread-job stepmgr unbuffered "
	           "use-min-nodes verbose whole" },
	{ .names = "I K k compress exclusive immediate kill-on-bad-exit nice no-kill oom-kill-step overlap "
	           "propagate resv-ports send-libs x11",
	  .arity = WS_TAKES_ATTACHED },
	{ .names =
	          "A B C F G L M N S T W b c d e i m n o p q r t w x accel-bind account acctg-freq bb bbf "
	          "bcast-exclude begin cluster cluster-constraint clusters comment constraint context core-spec "
	          "cores-per-socket cpu-bind cpu_bind cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot "
	          "dependency distribution epilog error exclude extra extra-node-info gid gpu-bind gpu-freq gpus "
	          "gpus-per-node gpus-per-socket gpus-per-task gres gres-flags het-group hint input jobid "
	          "licenses mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus mpi "
	          "msg-timeout network nodefile nodelist nodes ntasks ntasks-per-core ntasks-per-gpu "
	          "ntasks-per-node ntasks-per-socket ntasks-per-tres open-mode output pack-group partition power "
	          "prefer priority profile prolog qos relative reservation segment signal slurmd-debug "
	          "sockets-per-node switches task-epilog tasks-per-node thread-spec threads threads-per-core "
	          "time time-min tmp treewidth tres-bind tres-per-task wait wckey",
	  .arity = WS_TAKES_ONE },
	{ .names = "J job-name", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_JOB_NAME },
	{ .names = "D chdir", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_FOLDER },
	{ .names = "export task-prolog", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_PATH },
	{ .names = "V h help test-only usage version", .effect = WS_EFFECT_NO_RANKS },
	{ .names = "autocomplete", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_NO_RANKS },
	{ .names = "external-launcher", .arity = WS_TAKES_ATTACHED, .effect = WS_EFFECT_NO_RANKS },
	{ "multi-prog", WS_TAKES_NOTHING, WS_EFFECT_REFUSED, IN_FILE },
	{ .names = "bcast", .arity = WS_TAKES_ATTACHED, .effect = WS_EFFECT_COPY },
	{ "pty interactive", WS_TAKES_ATTACHED, WS_EFFECT_REFUSED, "starts an interactive session" },
	{ "debugger-test", WS_TAKES_NOTHING, WS_EFFECT_REFUSED, "hands the tasks to a debugger" },
	{ "uid", WS_TAKES_ONE, WS_EFFECT_REFUSED, "runs the program as another user" },
	// The last three come from the plugins for Pyxis and Shifter.
	{ "container container-id container-image container-name image", WS_TAKES_ONE, WS_EFFECT_REFUSED,
	  IN_CONTAINER },
	{ 0 },
};

// The row of the options that begin with @prefix, or NULL if there is none or more than one.
static const struct ws_options *find_abbreviated(const char *prefix)
{
	g_autofree char *start = g_strconcat(" ", prefix, NULL);
	const struct ws_options *found = NULL;
	for (const struct ws_options *row = options; row->names; row++) {
		g_autofree char *names = g_strconcat(" ", row->names, NULL);
		if (!strstr(names, start))
			continue;
		if (found)
			return NULL;
		found = row;
	}
	return found;
}

static int read_long_option(ws_plan *plan, char *const *words)
{
	const char *text = words[0] + strlen("--");
	const char *equals = strchr(text, '=');
	g_autofree char *name = g_strndup(text, strcspn(text, "="));
	if (strlen(name) < 2)
		return 0; // It would be taken for the short option of that letter.

	const struct ws_options *option = ws_plan_option(plan, name);
	if (!option)
		option = find_abbreviated(name);
	if (option)
		return ws_plan_take(plan, option, words, equals ? equals + 1 : NULL);
	if (!equals)
		return 0;

	// A site's plugin. Its value is in this word, but it may change what the tasks see.
	plan->has_other_files = true;
	plan->changes_path = true;
	return 1;
}

static int read_short_options(ws_plan *plan, char *const *words)
{
	int taken = 0;
	for (const char *letter = words[0] + 1; *letter; letter++) {
		const char name[] = { *letter, '\0' };
		const struct ws_options *option = ws_plan_option(plan, name);
		if (!option)
			return 0;
		if (option->arity != WS_TAKES_NOTHING)
			return ws_plan_take(plan, option, words, letter[1] ? letter + 1 : NULL);
		taken = ws_plan_take(plan, option, words, NULL);
	}
	return taken;
}

static int read_option(ws_plan *plan, char *const *words)
{
	return words[0][1] == '-' ? read_long_option(plan, words) : read_short_options(plan, words);
}

static void read_surroundings(ws_plan *plan)
{
	static const struct {
		const char *variable;
		const char *reason;
	} refused[] = {
		{ "SLURM_SRUN_MULTI", IN_FILE },
		{ "SLURM_CONTAINER", IN_CONTAINER },
		{ "SRUN_CONTAINER", IN_CONTAINER },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
		if (g_environ_getenv((char **)plan->environment, refused[i].variable))
			ws_plan_refuse(plan, "%s %s", refused[i].variable, refused[i].reason);
	}
	if (g_environ_getenv((char **)plan->environment, "SLURM_BCAST"))
		ws_plan_refuse_copy(plan, "SLURM_BCAST");
	plan->leaves_node = true;
	plan->changes_folder |= ws_plan_has_variable(plan, "SLURM_REMOTE_CWD SLURM_WORKING_DIR");
	plan->changes_path |=
	        ws_plan_has_variable(plan, "SLURM_EXPORT_ENV SRUN_EXPORT_ENV SLURM_TASK_PROLOG");
}

const struct ws_launcher ws_slurm = {
	.options = options,
	.read_option = read_option,
	.read_surroundings = read_surroundings,
	.ends_options_at_dashes = true,
	.looks_in_folder = true,
	.searches_relative_path = true,
	.job_name_option = "--job-name",
	.job_name_variable = "SLURM_JOB_NAME",
};
