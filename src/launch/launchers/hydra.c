// Hydra, the mpiexec of MPICH, MVAPICH and Intel MPI. It ignores an option's case and its number of dashes.
#include <string.h>

#include "launch/launchers/plan.h"

#define DEBUGGER "hands the ranks to a debugger"
#define OTHER_TOOL "starts the ranks under another tool"

static const struct ws_options options[] = {
	{ .names =
	          "l v dac debug disable-auto-cleanup disable-hostname-propagation disable-x enable-auto-cleanup "
	          "enable-hostname-propagation enable-x envall genvall pmi-port prepend-rank print-all-exitcodes "
	          "profile skip-launch-node verbose" },
	{ .names =
	          "g n np bind-to binding bootstrap bootstrap-exec demux errfile errfile-pattern gpus-per-proc "
	          "iface launcher launcher-exec localhost map-by membind nameserver order-nodes outfile "
	          "outfile-pattern output-from ppn prepend-pattern topolib usize",
	  .arity = WS_TAKES_ONE },
	{ .names = "f host hostfile hostlist hosts machine machinefile machinelist machines rmk",
	  .arity = WS_TAKES_ONE,
	  .effect = WS_EFFECT_HOSTS },
	{ .names = "wdir", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_FOLDER },
	{ .names = "env genv", .arity = WS_TAKES_VARIABLE, .effect = WS_EFFECT_VARIABLE },
	{ .names = "envlist genvlist", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_PATH },
	{ .names = "envnone genvnone", .effect = WS_EFFECT_PATH },
	{ .names = "h help info version", .effect = WS_EFFECT_NO_RANKS },
	{ "configfile", WS_TAKES_ONE, WS_EFFECT_REFUSED, "takes the programs from a file" },

	// Intel MPI's own.
	{ .names = "nolocal ordered-output prepend-timestamp print-rank-map prot rr silent-abort" },
	{ .names = "s bootstrap-exec-args branch-count cpu-bind grr perhost tree-width tune",
	  .arity = WS_TAKES_ONE },
	{ .names = "hosts-group", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_HOSTS },
	{ .names = "gwdir", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_FOLDER },
	{ .names = "envexcl genvexcl", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_PATH },
	{ .names = "gpath path", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_SEARCH },
	{ "gdb", WS_TAKES_NOTHING, WS_EFFECT_REFUSED, DEBUGGER },
	{ "gdb-args gdba", WS_TAKES_ONE, WS_EFFECT_REFUSED, DEBUGGER },
	{ "aps mps", WS_TAKES_NOTHING, WS_EFFECT_REFUSED, OTHER_TOOL },
	{ "gtool gtoolfile", WS_TAKES_ONE, WS_EFFECT_REFUSED, OTHER_TOOL },
	{ 0 },
};

static int read_option(ws_plan *plan, char *const *words)
{
	const char *text = words[0] + strspn(words[0], "-");
	const char *equals = strchr(text, '=');
	g_autofree char *name = g_ascii_strdown(text, (gssize)strcspn(text, "="));
	const struct ws_options *option = ws_plan_option(plan, name);
	return option ? ws_plan_take(plan, option, words, equals ? equals + 1 : NULL) : 0;
}

static bool has_file(const char *folder, const char *name)
{
	g_autofree char *path = g_canonicalize_filename(name, folder);
	return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void read_surroundings(ws_plan *plan)
{
	if (ws_plan_variable(plan, "I_MPI_GTOOL"))
		ws_plan_refuse(plan, "I_MPI_GTOOL " OTHER_TOOL);

	// A file of further options may name hosts.
	const char *home = ws_plan_variable(plan, "HOME");
	plan->leaves_node |=
	        ws_plan_has_variable(plan, "HYDRA_HOST_FILE I_MPI_HYDRA_HOST_FILE HYDRA_CONFIG_FILE") ||
	        (home && home[0] == '/' && has_file(home, ".mpiexec.hydra.conf")) ||
	        has_file(plan->file, "../../etc/mpiexec.hydra.conf") ||
	        has_file("/etc", "mpich/mpiexec.hydra.conf");
}

const struct ws_launcher ws_hydra = {
	.options = options,
	.read_option = read_option,
	.read_surroundings = read_surroundings,
	.most_words = 999,
};
