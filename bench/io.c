#include "io.h"

#include <stdbool.h>
#include <stdio.h>

#include "figures.h"

#define WRITES 500000 // For each thread.
#define DARSHAN_LOG "kept/log.darshan"

// Its default limits would have it stop recording after some 50,000 events.
#define DARSHAN_LIMITS "MAX_RECORDS 1000000 DXT_POSIX\nMODMEM 2048\n"
#define DARSHAN                                                                                              \
	"env LD_PRELOAD=\"$DARSHAN_LIB\" DARSHAN_ENABLE_NONMPI=1 DXT_ENABLE_IO_TRACE=1 "                     \
	"DARSHAN_CONFIG_PATH=darshan.conf DARSHAN_LOGFILE=" DARSHAN_LOG

enum {
	BARE,
	CONTROL,
	WHYSLOW,
	DXT,
	VARIANTS,
};

static const char *const names[VARIANTS] = { "bare", "bare again (the control)", "whyslow", "Darshan DXT" };
static const char *const prefixes[VARIANTS] = { "", "", "whyslow run -q --store kept --", DARSHAN };

static int count_variants(void)
{
	const char *library = g_getenv("DARSHAN_LIB");
	g_file_set_contents("darshan.conf", DARSHAN_LIMITS, -1, NULL);
	return library && library[0] ? VARIANTS : DXT;
}

static double run(int variant, const char *job)
{
	g_autofree char *out =
	        ws_bench_shell("rm -rf kept; mkdir kept; %s \"$LOAD\" %s", prefixes[variant], job);
	return ws_bench_number_after(out, "cost=");
}

static double kept_bytes(void)
{
	g_autofree char *size = ws_bench_shell("find kept -type f -exec cat {} + | wc -c");
	return ws_bench_number_after(size, "");
}

// A figure counts only if nothing was dropped for it.
static void check_all_kept(int variant, double events)
{
	bool is_whole = true;
	if (variant == WHYSLOW)
		is_whole = ws_bench_result("kept", "io.calls") >= events &&
		           isnan(ws_bench_result("kept", "io.no_room")) &&
		           isnan(ws_bench_result("kept", "io.over_budget"));
	if (variant == DXT) // Each event has two times, which no compression gets into two bytes.
		is_whole = kept_bytes() > 2 * events;
	if (is_whole)
		return;
	fprintf(stderr, "bench: %s dropped events\n", names[variant]);
	exit(1);
}

static void report(int variant, const char *what, struct ws_estimate estimate, double at_most)
{
	g_autofree char *label = g_strdup_printf("%s: %s", names[variant], what);
	ws_bench_report(label, estimate, variant == WHYSLOW ? at_most : NO_TARGET);
}

static void compare_writes(int rounds, int threads)
{
	int variants = count_variants();
	g_autofree char *job = g_strdup_printf("writes %d %d", WRITES, threads);
	g_autoptr(GArray) recorder = ws_bench_values();
	GArray *values[VARIANTS];
	for (int i = 0; i < VARIANTS; i++)
		values[i] = ws_bench_values();
	for (int round = 0; round < rounds; round++) {
		double costs[VARIANTS] = { 0 };
		for (int step = 0; step < variants; step++) {
			int variant = (round + step) % variants;
			costs[variant] = run(variant, job);
			check_all_kept(variant, (double)WRITES * threads);
			if (variant == WHYSLOW)
				ws_bench_add(recorder, 1e9 * ws_bench_result("kept", "recorder.cpu") /
				                               WRITES / threads);
		}
		for (int i = 0; i < variants; i++)
			ws_bench_add(values[i], i == BARE ? costs[BARE] : costs[i] - costs[BARE]);
	}

	printf("  %d thread%s\n", threads, threads == 1 ? "" : "s");
	for (int i = 0; i < variants; i++)
		report(i, i == BARE ? "ns more than a system call" : "ns more than bare",
		       ws_bench_mean(values[i]), 100);
	if (variants == VARIANTS)
		report(WHYSLOW, "that / DXT's", ws_bench_ratio_of_means(values[WHYSLOW], values[DXT]), 0.5);
	report(WHYSLOW, "besides, the whole recorder, ns a write", ws_bench_mean(recorder), NO_TARGET);
	for (int i = 0; i < VARIANTS; i++)
		g_array_unref(values[i]);
}

void ws_bench_writes(int rounds)
{
	compare_writes(rounds, 1);
	compare_writes(rounds, 2);
}

static void compare_sizes(void)
{
	const int transfers = 200000;
	g_autofree char *job = g_strdup_printf("segments %d", transfers);
	for (int variant = WHYSLOW; variant < count_variants(); variant++) {
		run(variant, job);
		check_all_kept(variant, 2.0 * transfers);
		report(variant, "bytes kept for an event", ws_bench_single(kept_bytes() / (2.0 * transfers)),
		       5);
	}
}

void ws_bench_events(int rounds)
{
	compare_sizes();
	run(WHYSLOW, "writes 10000000 1");
	check_all_kept(WHYSLOW, 1e7);
	report(WHYSLOW, "the recorder, ns an event",
	       ws_bench_single(1e9 * ws_bench_result("kept", "recorder.cpu") / 1e7), NO_TARGET);

	g_autoptr(GArray) seconds = ws_bench_values();
	g_autoptr(GArray) megabytes = ws_bench_values();
	for (int round = 0; round < rounds; round++) {
		g_autofree char *out = ws_bench_shell(
		        "rm -rf kept/index.sqlite kept/runs/*/cache; /usr/bin/time -f 'seconds=%%e KiB=%%M' "
		        "whyslow report files --store kept 2>&1");
		ws_bench_add(seconds, ws_bench_number_after(out, "seconds="));
		ws_bench_add(megabytes, ws_bench_number_after(out, "KiB=") * 1024 / 1e6);
	}
	report(WHYSLOW, "first report files on 10 million, s", ws_bench_mean(seconds), 1);
	report(WHYSLOW, "its peak memory, MB", ws_bench_mean(megabytes), 200);
}
