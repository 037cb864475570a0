// What whyslow costs, beside perf and the bare job. docs/performance.md describes each figure.
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure.h"
#include "model/names.h"

#define LAMMPS "mpirun.openmpi -np 2 lmp -in \"$INPUT\" -log none"
#define NO_TARGET NAN

#define BYSTANDERS 2500
#define SAMPLES_IN_AN_HOUR (2 * 199 * 3600)
#define FAST_RATE 10000

static int rounds = 20;

static double utc_now(void)
{
	return (double)g_get_real_time() / 1e6;
}

static void report(const char *what, struct ws_estimate estimate, double at_most)
{
	g_autofree char *interval = isnan(estimate.low)
	                                    ? g_strdup("")
	                                    : g_strdup_printf("%.4g to %.4g", estimate.low, estimate.high);
	printf("  %-56s %9.4g  %-22s", what, estimate.value, interval);
	if (!isnan(at_most)) {
		const char *verdict = estimate.value <= at_most ? "met" : "MISSED";
		bool is_open = estimate.low <= at_most && estimate.high > at_most;
		printf("at most %g: %s%s", at_most, verdict, is_open ? ", within the noise" : "");
	}
	putchar('\n');
	fflush(stdout);
}

static struct ws_estimate single(double value)
{
	return (struct ws_estimate){ value, NAN, NAN };
}

static GArray *new_values(void)
{
	return g_array_new(FALSE, FALSE, sizeof(double));
}

static void add_value(GArray *values, double value)
{
	g_array_append_val(values, value);
}

enum {
	BARE,
	CONTROL,
	WHYSLOW,
	TIMER,
	PERF,
	VARIANTS
};

static struct variant {
	const char *name;
	const char *prefix; // Whatever it keeps goes under "kept".
	GArray *loop_s;
	GArray *whole_s;
	GArray *after_ms;
	GArray *bytes;
} variants[VARIANTS] = {
	[BARE] = { .name = "bare", .prefix = "" },
	[CONTROL] = { .name = "bare again (the control)", .prefix = "" },
	[WHYSLOW] = { .name = "whyslow", .prefix = "whyslow run --store kept --" },
	[TIMER] = { .name = "whyslow --sampler timer",
	            .prefix = "whyslow run --store kept --sampler timer --" },
	[PERF] = { .name = "perf record",
	           .prefix = "perf record -q -N -F 199 --call-graph dwarf,16384 -o kept/perf.data --" },
};

static void run_variant(struct variant *variant)
{
	g_free(ws_bench_shell("rm -rf kept; mkdir kept; sync"));
	double start = utc_now();
	g_autofree char *out =
	        ws_bench_shell("%s sh -c '" LAMMPS " && date +ended=%%s.%%N'", variant->prefix);
	double end = utc_now();
	g_autofree char *size = ws_bench_shell("find kept -type f -exec cat {} + | wc -c");
	add_value(variant->loop_s, ws_bench_number_after(out, "Loop time of "));
	add_value(variant->whole_s, end - start);
	add_value(variant->after_ms, (end - ws_bench_number_after(out, "ended=")) * 1000);
	add_value(variant->bytes, ws_bench_number_after(size, ""));
}

// In a new order each round, so that neither drift nor what ran before favours any of them.
static void run_round(void)
{
	int order[VARIANTS] = { 0 };
	for (int i = 0; i < VARIANTS; i++) {
		int place = g_random_int_range(0, i + 1);
		order[i] = order[place];
		order[place] = i;
	}
	for (int i = 0; i < VARIANTS; i++)
		run_variant(&variants[order[i]]);
}

static void report_variant(const char *what, int variant, struct ws_estimate estimate, double at_most)
{
	g_autofree char *label = g_strdup_printf("%s: %s", variants[variant].name, what);
	report(label, estimate, variant == WHYSLOW || variant == TIMER ? at_most : NO_TARGET);
}

static void bench_lammps(void)
{
	for (int i = 0; i < VARIANTS; i++) {
		variants[i].loop_s = new_values();
		variants[i].whole_s = new_values();
		variants[i].after_ms = new_values();
		variants[i].bytes = new_values();
	}
	g_free(ws_bench_shell(LAMMPS)); // Fills the page cache.
	for (int round = 0; round < rounds; round++)
		run_round();

	const struct variant *bare = &variants[BARE];
	report_variant("loop time, s", BARE, ws_bench_mean(bare->loop_s), NO_TARGET);
	for (int i = CONTROL; i < VARIANTS; i++)
		report_variant("loop time / bare", i, ws_bench_ratio(variants[i].loop_s, bare->loop_s), 1.02);
	for (int i = CONTROL; i < VARIANTS; i++)
		report_variant("whole command / bare", i, ws_bench_ratio(variants[i].whole_s, bare->whole_s),
		               NO_TARGET);
	for (int i = WHYSLOW; i < VARIANTS; i++)
		report_variant("ms after the job's end", i, ws_bench_mean(variants[i].after_ms), 300);
	for (int i = WHYSLOW; i < VARIANTS; i++)
		report_variant("bytes kept", i, ws_bench_mean(variants[i].bytes), NO_TARGET);
	for (int i = WHYSLOW; i < PERF; i++)
		report_variant("bytes / perf's", i, ws_bench_ratio(variants[i].bytes, variants[PERF].bytes),
		               1.0 / 50);
}

static double milliseconds_of(const char *command)
{
	// The kernel turns its perf hooks off after an idle second, and turning them on is the slow case.
	g_usleep(G_USEC_PER_SEC * 3 / 2);
	double start = utc_now();
	g_free(ws_bench_shell("%s", command));
	return (utc_now() - start) * 1000;
}

static void bench_start(void)
{
	g_autoptr(GArray) ours = new_values();
	g_autoptr(GArray) perfs = new_values();
	for (int round = 0; round < rounds; round++) {
		add_value(ours, milliseconds_of("whyslow run --store brief -- true"));
		add_value(perfs,
		          milliseconds_of(
		                  "perf record -q -N -F 199 --call-graph dwarf,16384 -o brief.data -- true"));
	}
	report("whyslow run -- true, ms", ws_bench_mean(ours), 100);
	report("that / perf record's", ws_bench_ratio(ours, perfs), NO_TARGET);
}

static void bench_telemetry(void)
{
	static pid_t bystanders[BYSTANDERS];
	int count = 0;
	for (; count < BYSTANDERS && (bystanders[count] = fork()) >= 0; count++) {
		if (bystanders[count] == 0) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			pause();
			_exit(0);
		}
	}
	g_free(ws_bench_shell("whyslow run --store crowded -- " LAMMPS " -var steps 8000"));
	for (int i = 0; i < count; i++) {
		kill(bystanders[i], SIGKILL);
		waitpid(bystanders[i], NULL, 0);
	}

	double wall = ws_bench_result("crowded", WS_METRIC_WALL);
	double samples = ws_bench_result("crowded", WS_METRIC_SAMPLES);
	report("idle processes beside it", single(count), NO_TARGET);
	report("seconds that the job ran", single(wall), NO_TARGET);
	report("telemetry, % of one core",
	       single(100 * ws_bench_result("crowded", WS_METRIC_RECORDER_NODE) / wall), 0.2);
	report("the whole recorder, % of one core",
	       single(100 * ws_bench_result("crowded", WS_METRIC_RECORDER_CPU) / wall), NO_TARGET);
	report("the whole recorder, us a sample",
	       single(1e6 * ws_bench_result("crowded", WS_METRIC_RECORDER_CPU) / samples), NO_TARGET);
}

static void bench_hour(void)
{
	g_autofree char *trial = ws_bench_shell(LAMMPS " -var steps 500");
	double seconds = 1.1 * SAMPLES_IN_AN_HOUR / 2 / FAST_RATE;
	int steps = (int)(500 * seconds / ws_bench_number_after(trial, "Loop time of "));
	g_free(ws_bench_shell("whyslow run --store hour --rate %d --interval 0.02 -- " LAMMPS
	                      " -var steps %d",
	                      FAST_RATE, steps));

	double samples = ws_bench_result("hour", WS_METRIC_SAMPLES);
	report("samples / an hour's at 199 Hz", single(samples / SAMPLES_IN_AN_HOUR), NO_TARGET);
	report("the whole recorder, us a sample",
	       single(1e6 * ws_bench_result("hour", WS_METRIC_RECORDER_CPU) / samples), 5);
	report("of that, unwinding and naming",
	       single(1e6 * ws_bench_result("hour", WS_METRIC_RECORDER_SAMPLING) / samples), NO_TARGET);
	report("the recorder's peak memory, MB",
	       single(ws_bench_result("hour", WS_METRIC_RECORDER_PEAK) / 1e6), 50);
}

static const struct {
	const char *name;
	const char *title;
	void (*run)(void);
} parts[] = {
	{ "lammps", "LAMMPS on 2 ranks, interleaved", bench_lammps },
	{ "start", "Starting and ending", bench_start },
	{ "telemetry", "LAMMPS on a crowded node, at the default rates", bench_telemetry },
	{ "hour", "An hour of LAMMPS's samples and telemetry, 50 times as fast", bench_hour },
};

static void set_environment(void)
{
	g_autofree char *path = g_strconcat(WS_BUILD_FOLDER ":", g_getenv("PATH"), NULL);
	g_setenv("PATH", path, TRUE);
	g_setenv("INPUT", WS_SOURCE_FOLDER "/examples/in.melt", TRUE);
	g_setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", TRUE);
	g_setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", TRUE);
}

int main(int argc, char **argv)
{
	g_autofree char *only = NULL;
	const GOptionEntry entries[] = {
		{ "rounds", 0, 0, G_OPTION_ARG_INT, &rounds, "Pairs for each ratio, from 5 (default: 20)",
		  "N" },
		{ "only", 0, 0, G_OPTION_ARG_STRING, &only, "lammps, start, telemetry or hour", "PART" },
		{ 0 },
	};
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, NULL) || rounds < 5) {
		fputs("bench: see --help\n", stderr);
		return 2;
	}

	set_environment();
	g_autofree char *folder = g_dir_make_tmp("whyslow-bench-XXXXXX", NULL);
	if (!folder || chdir(folder) != 0)
		return 1;
	printf("Means of %d rounds, with 95%% intervals.\n", rounds);
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		if (only && !g_str_equal(only, parts[i].name))
			continue;
		printf("\n%s\n", parts[i].title);
		fflush(stdout);
		parts[i].run();
	}
	g_autofree char *quoted = g_shell_quote(folder);
	g_free(ws_bench_shell("rm -rf %s", quoted));
	return 0;
}
