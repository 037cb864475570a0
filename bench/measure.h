// bench/measure.h: running commands, and the statistics of their times.
#pragma once
#include <glib.h>

/** Run a shell command and return its output. The benchmark ends if it fails. */
char *ws_bench_shell(const char *format, ...) G_GNUC_PRINTF(1, 2);

/** The number that follows @label in @text. The benchmark ends if there is none. */
double ws_bench_number_after(const char *text, const char *label);

/** The sum of a metric's results in the latest run of @store. */
double ws_bench_result(const char *store, const char *metric);

struct ws_estimate {
	double value;
	double low; // The 95% confidence interval.
	double high;
};

/** The mean of an array of doubles, by Student's t. */
struct ws_estimate ws_bench_mean(const GArray *values);

/** The geometric mean of the ratios of pairs, likewise. */
struct ws_estimate ws_bench_ratio(const GArray *numerators, const GArray *denominators);

/** The ratio of two means of pairs, for values that may be near 0. Its interval is by the delta method. */
struct ws_estimate ws_bench_ratio_of_means(const GArray *numerators, const GArray *denominators);
