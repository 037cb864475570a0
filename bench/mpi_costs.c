#include "mpi_costs.h"

#include <stdbool.h>
#include <stdio.h>

#include "figures.h"
#include "turns.h"

#define CALLS 450000
#define GROMACS                                                                                              \
	"mpirun.openmpi -np 2 gmx_mpi -nobackup mdrun -s water.tpr -nsteps 1000 -ntomp 1 -reprod -noconfout"

enum {
	BARE,
	WHYSLOW,
	TRACED,
	EZTRACE,
	VARIANTS,
};

static const struct {
	const char *name;
	const char *prefix; // Whatever it keeps goes under "kept".
	double at_most;
} variants[VARIANTS] = {
	[BARE] = { "bare (the control)", "", NO_TARGET },
	[WHYSLOW] = { "whyslow", "whyslow run -q --store kept --", 60 },
	[TRACED] = { "whyslow, tracing", "whyslow run -q --store kept --collect mpi:trace --", 150 },
	[EZTRACE] = { "EZTrace", "eztrace -o kept -t openmpi", NO_TARGET },
};

struct costs {
	GArray *nanoseconds;
	GArray *recorder; // These two are for each call.
	GArray *bytes;
};

static void run(int variant, const char *calls, struct costs *costs)
{
	g_autofree char *out = ws_bench_shell(
	        "rm -rf kept; mkdir kept; mpirun.openmpi -np 1 --bind-to none %s \"$MPI_LOAD\" %s %d",
	        variants[variant].prefix, calls, CALLS);
	g_autofree char *size = ws_bench_shell("find kept -type f -exec cat {} + | wc -c");
	ws_bench_add(costs->nanoseconds, ws_bench_number_after(out, "cost="));
	ws_bench_add(costs->bytes, ws_bench_number_after(size, "") / CALLS);
	if (variant != WHYSLOW && variant != TRACED)
		return;
	// A figure counts only if nothing was dropped for it.
	if (!(ws_bench_result("kept", "mpi.calls") >= CALLS) ||
	    !isnan(ws_bench_result("kept", "mpi.untraced"))) {
		fprintf(stderr, "bench: %s dropped calls\n", variants[variant].name);
		exit(1);
	}
	ws_bench_add(costs->recorder, 1e9 * ws_bench_result("kept", "recorder.cpu") / CALLS);
}

static void report(int variant, const char *what, const GArray *values, double at_most)
{
	g_autofree char *label = g_strdup_printf("%s: %s", variants[variant].name, what);
	ws_bench_report(label, ws_bench_mean(values), at_most);
}

static void compare_calls(int rounds, const char *calls)
{
	struct costs costs[VARIANTS];
	for (int i = 0; i < VARIANTS; i++)
		costs[i] = (struct costs){ ws_bench_values(), ws_bench_values(), ws_bench_values() };
	for (int round = 0; round < rounds; round++) {
		for (int step = 0; step < VARIANTS; step++) {
			int variant = (round + step) % VARIANTS;
			run(variant, calls, &costs[variant]);
		}
	}
	printf("  %s\n", calls);
	for (int i = 0; i < VARIANTS; i++)
		report(i, "ns added to a call", costs[i].nanoseconds, variants[i].at_most);
	report(TRACED, "besides, the recorder, ns a call", costs[TRACED].recorder, NO_TARGET);
	for (int i = TRACED; i < VARIANTS; i++)
		report(i, "bytes kept for a call", costs[i].bytes, NO_TARGET);
	for (int i = 0; i < VARIANTS; i++) {
		g_array_unref(costs[i].nanoseconds);
		g_array_unref(costs[i].recorder);
		g_array_unref(costs[i].bytes);
	}
}

void ws_bench_mpi_calls(int rounds)
{
	compare_calls(rounds, "messages");
	compare_calls(rounds, "collectives");
}

void ws_bench_gromacs(int rounds)
{
	static const struct ws_bench_loop loop = { .begins = "starting mdrun", .ends = "Core t (s)" };
	char *const commands[] = { GROMACS " -deffnm bare 2>&1", GROMACS " -deffnm control 2>&1",
		                   "whyslow run -q --store kept -- " GROMACS " -deffnm recorded 2>&1" };
	g_autoptr(GArray) bare = ws_bench_values();
	g_autoptr(GArray) control = ws_bench_values();
	g_autoptr(GArray) recorded = ws_bench_values();
	g_free(ws_bench_shell("\"$WATER\" 2>&1"));
	for (int round = 0; round < rounds; round++) {
		double seconds[G_N_ELEMENTS(commands)];
		g_free(ws_bench_shell("rm -rf kept"));
		ws_bench_take_turns(&loop, commands, G_N_ELEMENTS(commands), seconds);
		ws_bench_add(bare, seconds[0]);
		ws_bench_add(control, seconds[1]);
		ws_bench_add(recorded, seconds[2]);
	}
	ws_bench_report("bare: loop time, s", ws_bench_mean(bare), NO_TARGET);
	ws_bench_report("bare again (the control): loop time / bare", ws_bench_ratio(control, bare),
	                NO_TARGET);
	ws_bench_report("whyslow: loop time / bare", ws_bench_ratio(recorded, bare), 1.02);
}
