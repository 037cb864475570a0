// import/formats/benchmark.h: the figures that benchmarks print, under names that they all share.
#pragma once
#include "import/importer.h"

#define WS_MIB 1048576.0

/** Where figures go. */
struct ws_benchmark {
	ws_import_job *job;
	const char *tool;
	ws_id focus;        // A WS_BENCHMARK_TEST, or a WS_BENCHMARK_ITERATION of one.
	const char *prefix; // Of its metrics.
};

/** The tests that follow are of the launch that @identity tells from others. One that comes again counts
 * once. */
void ws_benchmark_begin_launch(ws_import_job *job, const char *identity);

/** The test of @tool's that @name tells from its others in the launch. */
struct ws_benchmark ws_benchmark_test(ws_import_job *job, const char *tool, const char *name);
struct ws_benchmark ws_benchmark_iteration(const struct ws_benchmark *test, int64_t number);

/** Write a result such as benchmark.write_time, for @phase "write" and @figure "time". A repeat is dropped.
 */
void ws_benchmark_figure(const struct ws_benchmark *benchmark, const char *phase, const char *figure,
                         const char *unit, double value);

/** Take the job script's elapsed time, if @line gives it. */
void ws_benchmark_script_line(const ws_input *input, const char *line, ws_import_job *job);

/** Take one of the fields that both of IOR's forms have into @clue. */
void ws_ior_field(const char *key, const char *value, ws_clue *clue);

/** Tell @job what IOR's @clue says of it. */
void ws_ior_describe(const ws_clue *clue, ws_import_job *job);

/** A figure of an iteration or of the summary: where the text has it, and what JSON calls it. */
struct ws_ior_figure {
	int field;
	const char *key;
	const char *figure; // NULL ends a list.
	const char *unit;
	double scale;
};

extern const struct ws_ior_figure ws_ior_iteration_figures[];
extern const struct ws_ior_figure ws_ior_summary_figures[];
