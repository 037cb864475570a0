#include "launch/launcher.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "launch/launchers/plan.h"
#include "launch/launchers/program.h"
#include "launch/launchers/recognise.h"

// What an MPI's launcher has srun start on each node. Their children are the ranks.
#define DAEMONS "orted prted hydra_pmi_proxy hydra_bstrap_proxy pmi_proxy mpispawn"

// They hand a script to a scheduler, which starts it later and elsewhere.
#define SUBMITTERS "sbatch qsub bsub"

// For a node that lacks whyslow. dash would drop exported functions, and without these two options bash
// would read $BASH_ENV or, below sshd, ~/.bashrc.
static const char *const guard_shell[] = { "/bin/bash", "--norc", "-pc" };
#define GUARD_SCRIPT "test -x \"$0\" && exec \"$0\" \"$@\"; shift %u; exec \"$@\""
#define GUARD_WORDS ((int)G_N_ELEMENTS(guard_shell) + 1)

struct wrapper {
	const char *whyslow;
	char *const *options;
	bool needs_guard;
};

static bool is_on_network(const char *path)
{
	static const uint32_t network_file_systems[] = {
		0x00006969, // NFS
		0x0bd00bd0, // Lustre
		0x47504653, // GPFS
		0x19830326, // BeeGFS
		0x00c36400, // Ceph
		0xaad7aaea, // PanFS
		0x5346414f, // AFS
		0xff534d42, // CIFS
		0xfe534d42, // SMB2
	};
	struct statfs system;
	if (statfs(path, &system) != 0)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(network_file_systems); i++) {
		if ((uint32_t)system.f_type == network_file_systems[i])
			return true;
	}
	return false;
}

static void add(GPtrArray *words, const char *word)
{
	g_ptr_array_add(words, g_strdup(word));
}

static void add_range(GPtrArray *words, char *const *source, int start, int end)
{
	for (int i = start; i < end; i++)
		add(words, source[i]);
}

static int count(char *const *words)
{
	return (int)g_strv_length((char **)words);
}

static bool is_whyslow_run(const struct wrapper *wrapper, char *const *words)
{
	g_autofree char *name = g_path_get_basename(words[0]);
	return (g_str_equal(name, "whyslow") || ws_is_same_file(words[0], wrapper->whyslow)) &&
	       g_strcmp0(words[1], "run") == 0;
}

// A launcher may execute another with the same arguments, as Open MPI 5's mpirun does prterun.
static bool is_inserted(const struct wrapper *wrapper, char *const *words)
{
	if (g_str_equal(words[0], guard_shell[0]) && count(words) > GUARD_WORDS)
		words += GUARD_WORDS;
	if (!is_whyslow_run(wrapper, words))
		return false;
	for (int i = 0; wrapper->options[i]; i++) {
		if (g_strcmp0(words[2 + i], wrapper->options[i]) != 0)
			return false;
	}
	return true;
}

static bool has_ranks_to_wrap(const ws_plan *plan, const struct wrapper *wrapper)
{
	bool has_some = false;
	bool has_program = false;
	for (guint i = 0; i < plan->segments->len; i++) {
		const struct ws_segment *segment = ws_plan_segment(plan, i);
		if (segment->program == segment->end)
			continue;
		char *const *words = plan->command + segment->program;
		g_autofree char *name = g_path_get_basename(words[0]);
		has_program = true;
		has_some |= !ws_is_among(name, DAEMONS) && !is_inserted(wrapper, words);
	}
	// An obstacle may be what hides the program.
	return !plan->starts_nothing && (has_program ? has_some : plan->obstacle != NULL);
}

static void add_wrapper(GPtrArray *words, const struct wrapper *wrapper)
{
	if (wrapper->needs_guard) {
		for (size_t i = 0; i < G_N_ELEMENTS(guard_shell); i++)
			add(words, guard_shell[i]);
		unsigned own_words = count(wrapper->options) + 2; // With "run" and "--".
		g_ptr_array_add(words, g_strdup_printf(GUARD_SCRIPT, own_words));
	}
	add(words, wrapper->whyslow);
	add(words, "run");
	add_range(words, wrapper->options, 0, count(wrapper->options));
	add(words, "--");
}

// Otherwise the job would be called after the wrapper.
static void keep_job_name(GPtrArray *words, const ws_plan *plan, const struct ws_segment *segment)
{
	const struct ws_launcher *launcher = plan->launcher;
	if (!launcher->job_name_option || segment->has_job_name ||
	    ws_plan_variable(plan, launcher->job_name_variable))
		return;
	g_autofree char *name = g_path_get_basename(plan->command[segment->program]);
	g_ptr_array_add(words, g_strconcat(launcher->job_name_option, "=", name, NULL));
}

static void add_segment(GPtrArray *words, ws_plan *plan, const struct ws_segment *segment,
                        const struct wrapper *wrapper)
{
	char *const *command = plan->command;
	if (segment->program == segment->end || is_inserted(wrapper, command + segment->program)) {
		add_range(words, command, segment->start, segment->end);
		return;
	}
	if (is_whyslow_run(wrapper, command + segment->program)) {
		add_range(words, command, segment->start, segment->program + 2);
		add_range(words, wrapper->options, 0, count(wrapper->options));
		add_range(words, command, segment->program + 2, segment->end);
		return;
	}

	g_autofree char *program = ws_program_name(plan, segment);
	if (!program)
		return;
	keep_job_name(words, plan, segment);
	add_range(words, command, segment->start, segment->program);
	guint before = words->len;
	add_wrapper(words, wrapper);
	add(words, program);
	add_range(words, command, segment->program + 1, segment->end);
	if (plan->launcher->most_words && (int)(words->len - before) > plan->launcher->most_words)
		ws_plan_refuse(plan, "%s has too many arguments for more to be added", program);
}

static char **wrapped_command(ws_plan *plan, const struct wrapper *wrapper)
{
	if (g_strv_contains((const char *const *)wrapper->options, ":"))
		ws_plan_refuse(plan, "a lone \":\" among whyslow's options would split the command");

	GPtrArray *words = g_ptr_array_new();
	add(words, plan->command[0]);
	for (guint i = 0; i < plan->segments->len; i++) {
		if (i > 0)
			add(words, ":");
		add_segment(words, plan, ws_plan_segment(plan, i), wrapper);
	}
	g_ptr_array_add(words, NULL);
	return (char **)g_ptr_array_free(words, FALSE);
}

static ws_insertion impossible(const char *obstacle, const char *advice)
{
	if (!advice)
		advice = "put \"whyslow run --\" directly in front of the ranks' program";
	return (ws_insertion){
		.kind = WS_INSERTION_IMPOSSIBLE,
		.problem = g_strdup_printf("%s; %s", obstacle, advice),
	};
}

// The probe is kept out of the environment, since none of the ranks descends from this command.
static ws_insertion out_of_reach(const char *obstacle, const char *advice)
{
	ws_insertion insertion = impossible(obstacle, advice);
	insertion.may_lack_whyslow = true;
	return insertion;
}

ws_insertion ws_launcher_insert(const char *path, char *const *command, const char *whyslow,
                                char *const *options, char *const *environment)
{
	g_autofree char *name = g_path_get_basename(path);
	if (ws_is_among(name, SUBMITTERS)) {
		g_autofree char *obstacle = g_strdup_printf("%s only submits the job", name);
		return out_of_reach(obstacle, "put \"whyslow run --\" into the job's script");
	}

	g_autofree char *file = realpath(path, NULL);
	if (!file || !command[0] || !ws_is_launcher(path, file))
		return (ws_insertion){ .kind = WS_INSERTION_NO_LAUNCHER };
	const struct ws_launcher *launcher = ws_launcher_of(file);
	if (!launcher) {
		g_autofree char *obstacle = g_strdup_printf("whyslow doesn't know the options of %s", file);
		return impossible(obstacle, NULL);
	}

	g_auto(ws_plan) plan = ws_plan_read(launcher, file, command, environment);
	const struct wrapper wrapper = {
		.whyslow = whyslow,
		.options = options,
		.needs_guard = plan.has_other_files || (plan.leaves_node && !is_on_network(whyslow)),
	};
	if (!has_ranks_to_wrap(&plan, &wrapper))
		return (ws_insertion){ .kind = WS_INSERTION_NO_RANKS };

	g_auto(GStrv) wrapped = wrapped_command(&plan, &wrapper);
	if (plan.obstacle && launcher == &ws_slurm)
		return out_of_reach(plan.obstacle, plan.advice);
	if (plan.obstacle)
		return impossible(plan.obstacle, plan.advice);
	if (plan.starts_nothing)
		return (ws_insertion){ .kind = WS_INSERTION_NO_RANKS };
	return (ws_insertion){
		.kind = WS_INSERTION_DONE,
		.command = g_steal_pointer(&wrapped),
		.may_lack_whyslow = wrapper.needs_guard,
	};
}

void ws_insertion_clear(ws_insertion *insertion)
{
	g_clear_pointer(&insertion->command, g_strfreev);
	g_clear_pointer(&insertion->problem, g_free);
}
