// Open MPI 4's orterun, and version 5's mpirun and prterun. Any option may have one dash or two.
#include <string.h>

#include "launch/launchers/plan.h"

#define DEBUGGER "hands the ranks to a debugger"

// Left out, since the versions disagree on whether they take a value: display-topo, dvm and soft.
static const struct ws_options options[] = {
	{ .names =
	          "d p q v allow-run-as-root bind-to-core bind-to-socket bycore bynode byslot continuous "
	          "debug-daemons debug-daemons-file debug-devel disable-recovery display-allocation display-comm "
	          "display-comm-finalize display-devel-allocation display-devel-map display-diffable-map "
	          "display-map do-not-resolve enable-instant-on-support enable-recovery fwd-mpirun-port "
	          "get-stack-traces leave-session-attached merge-stderr-to-stdout no-aggregate-help nolocal "
	          "nooversubscribe noprefix novm oversubscribe parsable parseable pernode quiet report-bindings "
	          "report-child-jobs-separately report-state-on-timeout set-sid show-progress tag-output "
	          "timestamp-output use-hwthread-cpus use-regexp verbose xml" },
	{ .names = "fwd-environment output-proctable", .arity = WS_TAKES_ATTACHED },
	{ .names =
	          "N c n np arch bind-to cartofile cf cpu-list cpu-set cpus-per-proc cpus-per-rank display "
	          "forward-signals initial-errhandler keepalive launch-agent max-restarts max-vm-size "
	          "memory-alloc-kinds npernode npersocket ompi-server output output-directory output-filename "
	          "personality ppr preload-files pset rank-by report-events report-pid report-uri runtime-options "
	          "spawn-timeout stdin stream-buffering timeout tmpdir with-ft xml-file",
	  .arity = WS_TAKES_ONE },
	{ .names =
	          "H add-host add-hostfile am amca default-hostfile hnp host hostfile machinefile rankfile rf tune",
	  .arity = WS_TAKES_ONE,
	  .effect = WS_EFFECT_HOSTS },
	{ .names = "map-by", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_SETTING },
	{ .names = "gmca gomca gpmixmca mca omca pmixmca prtemca",
	  .arity = WS_TAKES_TWO,
	  .effect = WS_EFFECT_SETTING },
	{ .names = "wd wdir", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_FOLDER },
	{ .names = "set-cwd-to-session-dir", .effect = WS_EFFECT_FOLDER },
	{ .names = "x", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_VARIABLE },
	{ .names = "prefix", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_PATH },
	{ .names = "path", .arity = WS_TAKES_ONE, .effect = WS_EFFECT_SEARCH },
	{ .names = "V h do-not-launch help version", .effect = WS_EFFECT_NO_RANKS },
	{ "app", WS_TAKES_ONE, WS_EFFECT_REFUSED, "takes the programs from a file" },
	{ .names = "s preload-binary", .effect = WS_EFFECT_COPY },
	{ "index-argv-by-rank", WS_TAKES_NOTHING, WS_EFFECT_REFUSED, "renames the program for each rank" },
	{ "xterm", WS_TAKES_ONE, WS_EFFECT_REFUSED, "starts ranks in windows of their own" },
	{ "debug stop-in-app stop-in-init stop-on-exec tv", WS_TAKES_NOTHING, WS_EFFECT_REFUSED, DEBUGGER },
	{ "debugger", WS_TAKES_ONE, WS_EFFECT_REFUSED, DEBUGGER },
	{ 0 },
};

static int read_option(ws_plan *plan, char *const *words)
{
	const char *text = words[0] + (words[0][1] == '-' ? 2 : 1);
	const char *equals = strchr(text, '=');
	g_autofree char *name = g_strndup(text, strcspn(text, "="));
	const struct ws_options *option = ws_plan_option(plan, name);
	return option ? ws_plan_take(plan, option, words, equals ? equals + 1 : NULL) : 0;
}

// Whether a line of the file, other than a comment, matches the regular expression @pattern.
static bool file_has(const char *folder, const char *name, const char *pattern)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *text = NULL;
	g_autofree char *line = g_strconcat("^[^#\n]*", pattern, NULL);
	return g_file_get_contents(path, &text, NULL, NULL) &&
	       g_regex_match_simple(line, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static bool folder_names_hosts(const char *folder)
{
	static const char *const host_files[] = { "openmpi-default-hostfile", "prte-default-hostfile" };
	static const char *const setting_files[] = { "openmpi-mca-params.conf", "prte-mca-params.conf",
		                                     "mca-params.conf" };
	bool found = false;
	for (size_t i = 0; i < G_N_ELEMENTS(host_files); i++)
		found |= file_has(folder, host_files[i], "\\w");
	for (size_t i = 0; i < G_N_ELEMENTS(setting_files); i++)
		found |= file_has(folder, setting_files[i], "(hostfile|dash_host|rank_?file)");
	return found;
}

static bool defaults_name_hosts(const ws_plan *plan)
{
	for (char *const *variable = plan->environment; *variable; variable++) {
		bool is_setting =
		        g_str_has_prefix(*variable, "OMPI_MCA_") || g_str_has_prefix(*variable, "PRTE_MCA_");
		if (is_setting && ws_speaks_of_hosts(*variable))
			return true;
	}
	const char *home = ws_plan_variable(plan, "HOME");
	g_autofree char *own = g_build_filename(home ? home : "/", ".openmpi", NULL);
	g_autofree char *own_prte = g_build_filename(home ? home : "/", ".prte", NULL);
	g_autofree char *installed = g_canonicalize_filename("../../etc", plan->file);
	return folder_names_hosts(own) || folder_names_hosts(own_prte) || folder_names_hosts(installed) ||
	       folder_names_hosts("/etc/openmpi");
}

static void read_surroundings(ws_plan *plan)
{
	plan->leaves_node |= defaults_name_hosts(plan);
	for (guint i = 0; i < plan->segments->len; i++) {
		const struct ws_segment *segment = ws_plan_segment(plan, i);
		if (segment->program == segment->end)
			continue;
		g_autofree char *name = g_path_get_basename(plan->command[segment->program]);
		if (g_str_equal(name, "java"))
			ws_plan_refuse(plan,
			               "Open MPI adds its class path only if java is the program itself");
	}
}

const struct ws_launcher ws_open_mpi = {
	.options = options,
	.read_option = read_option,
	.read_surroundings = read_surroundings,
	.ends_options_at_dashes = true,
	.looks_in_folder = true,
};
