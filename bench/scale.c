// How the store and the reports bear a run of many nodes. The nodes are simulated; the commands are the real
// ones.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "measure.h"
#include "model/model.h"
#include "simulation.h"
#include "store/files.h"

#define RUN_FOLDER "store/runs/" WS_SIMULATED_KEY
#define OUTPUT "output"

#define MOST_INDEXING_SECONDS 60
#define MOST_INDEXING_MB 1000
#define MOST_SUMMARY_SECONDS 2

static int nodes = 1000;

static G_NORETURN void fail(const char *what)
{
	fprintf(stderr, "bench-scale: %s\n", what);
	exit(1);
}

static struct rusage await(pid_t child, const char *what)
{
	int status;
	struct rusage usage;
	if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0)
		fail(g_strconcat("this failed: ", what, NULL));
	return usage;
}

/** In a process of its own, since a command's peak memory starts from that of its parent. */
static void simulate(int first, int end)
{
	fflush(stdout);
	pid_t child = fork();
	if (child != 0) {
		await(child, "the simulation");
		return;
	}
	g_autofree char *store = g_canonicalize_filename("store", NULL);
	g_autoptr(GError) error = NULL;
	for (int node = first; node < end; node++) {
		if (!ws_simulate_node(store, ".", node, nodes, &error))
			fail(error->message);
	}
	_exit(0);
}

struct cost {
	double seconds;
	double megabytes;
};

/** Run whyslow with @arguments, and print what that took. */
static struct cost measure(const char *arguments, const char *remark)
{
	g_autofree char *command =
	        g_strdup_printf("exec " WS_BUILD_FOLDER "/whyslow %s --store store >" OUTPUT, arguments);
	fflush(stdout);
	int64_t start = ws_now();
	pid_t child = fork();
	if (child == 0) {
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	struct rusage usage = await(child, command);
	struct cost cost = { .seconds = ws_seconds(ws_now() - start),
		             .megabytes = usage.ru_maxrss * 1024 / 1e6 };
	printf("  %-46s %7.2f s %6.0f MB  %s\n", arguments, cost.seconds, cost.megabytes, remark);
	return cost;
}

static void judge(const char *what, double value, double most)
{
	printf("    %s at most %g: %s\n", what, most, value <= most ? "met" : "MISSED");
}

static char *latest_output(void)
{
	char *text = NULL;
	if (!g_file_get_contents(OUTPUT, &text, NULL, NULL))
		fail("the output is gone");
	return text;
}

/** A quick answer counts only if it is the one that was built in. */
static void check_summary(void)
{
	g_autofree char *summary = latest_output();
	g_autofree char *size = g_strdup_printf("%d ranks on %d node", nodes * WS_SIMULATED_RANKS, nodes);
	g_autofree char *victim = g_strdup_printf("rank %d had to share its CPU",
	                                          nodes / 2 * WS_SIMULATED_RANKS + WS_DISTURBED_CPU);
	double lost = ws_bench_number_after(summary, "About ");
	double expected = WS_DISTURBED_SHARE * WS_SIMULATED_SECONDS / 3;
	if (!strstr(summary, size) || !strstr(summary, victim) || !strstr(summary, "backup (pid 4411)") ||
	    strstr(summary, "incomplete") || fabs(lost - expected) > 0.05 * expected)
		fail(g_strconcat("the summary is wrong:\n", summary, NULL));
}

static void print_size(const char *what, const char *path)
{
	printf("  %s: %.0f MB\n", what, (double)ws_tree_size(path) / 1e6);
}

static void bench_indexing(void)
{
	g_free(ws_bench_shell("rm -rf store/index.sqlite " RUN_FOLDER "/cache"));
	print_size("bundles", RUN_FOLDER);
	struct cost indexing = measure("runs", "indexes and summarises every node");
	judge("seconds", indexing.seconds, MOST_INDEXING_SECONDS);
	judge("MB", indexing.megabytes, MOST_INDEXING_MB);
	print_size("summaries", RUN_FOLDER "/cache");
	struct cost summary = measure("report", "");
	check_summary();
	judge("seconds", summary.seconds, MOST_SUMMARY_SECONDS);
}

static void bench_views(void)
{
	static const char *const commands[] = {
		"diagnose",
		"report functions --spread",
		"report paths --spread",
		"report lines --spread",
		"report callers --spread --function compute_399",
		"report functions --rank 5",
		"report ranks",
		"report time",
		"report timeline",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		measure(commands[i], "");
}

static void bench_upkeep(void)
{
	g_free(ws_bench_shell("rm " RUN_FOLDER "/n0.*"));
	simulate(0, 1);
	measure("runs", "after one node's bundles have changed");
	g_free(ws_bench_shell("rm store/index.sqlite"));
	measure("runs", "after the index was lost");
	measure("runs rm --detail last", "");
	print_size("what is kept", RUN_FOLDER);
	g_free(ws_bench_shell("rm store/index.sqlite"));
	measure("report", "without detail or index");
	check_summary();
}

int main(int argc, char **argv)
{
	g_autofree char *kept = NULL;
	const GOptionEntry entries[] = {
		{ "nodes", 0, 0, G_OPTION_ARG_INT, &nodes, "How many to simulate (default: 1000)", "N" },
		{ "keep", 0, 0, G_OPTION_ARG_FILENAME, &kept,
		  "Only write the run, to FOLDER/store; or measure the one that is there", "FOLDER" },
		{ 0 },
	};
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, NULL) || nodes < 1) {
		fputs("bench-scale: see --help\n", stderr);
		return 2;
	}
	g_autofree char *folder =
	        kept ? g_canonicalize_filename(kept, NULL) : g_dir_make_tmp("whyslow-bench-XXXXXX", NULL);
	if (!folder || g_mkdir_with_parents(folder, 0700) != 0 || chdir(folder) != 0)
		fail("can't make a folder to work in");

	printf("%d simulated nodes of %d ranks, %d call paths a rank, %d s\n", nodes, WS_SIMULATED_RANKS,
	       WS_SIMULATED_PATHS, WS_SIMULATED_SECONDS);
	if (!g_file_test(RUN_FOLDER, G_FILE_TEST_IS_DIR)) {
		simulate(0, nodes);
		if (kept)
			return 0;
	}
	bench_indexing();
	bench_views();
	bench_upkeep();
	return kept || ws_remove_tree(folder, NULL) ? 0 : 1;
}
