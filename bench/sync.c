#include "sync.h"

#include <stdio.h>

#include "figures.h"

#define LOAD WS_BUILD_FOLDER "/bench/sync-load"
#define ON_LLVM "sh -c 'LD_PRELOAD=\"$LD_PRELOAD libomp.so.5\" exec " LOAD " llvm-region'"
#define BOUND "OMP_PROC_BIND=true OMP_WAIT_POLICY=active"
// The load has libgomp too, which would answer the standard variable by binding the whole process to one CPU.
#define BOUND_BY_LLVM "KMP_AFFINITY=granularity=thread,compact OMP_WAIT_POLICY=active"

enum {
	BARE,
	CONTROL,
	WHYSLOW,
	EZTRACE,
	VARIANTS,
};

static const char *const names[VARIANTS] = { "bare", "bare again (the control)", "whyslow", "EZTrace" };

struct comparison {
	const char *title;
	const char *setting;
	const char *job;
	const char *peer;  // The command under EZTrace; NULL if it can't trace the job.
	const char *proof; // A metric that a run must have, or NULL.
	double target;
};

static void compare(const struct comparison *comparison, int rounds)
{
	int variants = comparison->peer ? VARIANTS : EZTRACE;
	g_autofree char *recorded = g_strconcat("whyslow run -q --store kept -- ", comparison->job, NULL);
	const char *const commands[VARIANTS] = { comparison->job, comparison->job, recorded,
		                                 comparison->peer };
	GArray *values[VARIANTS];
	for (int i = 0; i < VARIANTS; i++)
		values[i] = ws_bench_values();
	for (int round = 0; round < rounds; round++) {
		double extras[VARIANTS] = { 0 };
		for (int step = 0; step < variants; step++) {
			int variant = (round + step) % variants;
			g_autofree char *out = ws_bench_shell("rm -rf kept; mkdir kept; %s %s 2>&1",
			                                      comparison->setting, commands[variant]);
			extras[variant] = ws_bench_number_after(out, "extra=");
			if (variant == BARE)
				ws_bench_add(values[BARE], ws_bench_number_after(out, "cost="));
			if (variant == WHYSLOW && comparison->proof &&
			    !(ws_bench_result("kept", comparison->proof) > 0)) {
				fprintf(stderr, "bench: whyslow recorded no %s\n", comparison->proof);
				exit(1);
			}
		}
		for (int i = CONTROL; i < variants; i++)
			ws_bench_add(values[i], extras[i] - extras[BARE]);
	}

	printf("  %s\n", comparison->title);
	for (int i = 0; i < variants; i++) {
		g_autofree char *label =
		        g_strdup_printf("%s: %s", names[i], i == BARE ? "ns" : "ns more than bare");
		ws_bench_report(label, ws_bench_mean(values[i]),
		                i == WHYSLOW ? comparison->target : NO_TARGET);
	}
	for (int i = 0; i < VARIANTS; i++)
		g_array_unref(values[i]);
}

void ws_bench_locks(int rounds)
{
	static const struct comparison comparisons[] = {
		{ "with other threads", "", LOAD " mutex", "eztrace -o kept -t pthread " LOAD " mutex", NULL,
		  10 },
		{ "with one thread", "", LOAD " lone-mutex", "eztrace -o kept -t pthread " LOAD " lone-mutex",
		  NULL, 10 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++)
		compare(&comparisons[i], rounds);
}

void ws_bench_regions(int rounds)
{
	static const struct comparison comparisons[] = {
		{ "on GCC's runtime", BOUND, LOAD " region", "eztrace -o kept -t openmp " LOAD " region",
		  "omp_region.calls", NO_TARGET },
		{ "on LLVM's runtime", BOUND_BY_LLVM, ON_LLVM,
		  "LD_PRELOAD=libomp.so.5 eztrace -o kept -t ompt " LOAD " llvm-region", "omp_region.calls",
		  NO_TARGET },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++)
		compare(&comparisons[i], rounds);
}
