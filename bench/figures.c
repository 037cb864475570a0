#include "figures.h"

#include <stdbool.h>
#include <stdio.h>

void ws_bench_report(const char *what, struct ws_estimate estimate, double at_most)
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

struct ws_estimate ws_bench_single(double value)
{
	return (struct ws_estimate){ value, NAN, NAN };
}

GArray *ws_bench_values(void)
{
	return g_array_new(FALSE, FALSE, sizeof(double));
}

void ws_bench_add(GArray *values, double value)
{
	g_array_append_val(values, value);
}
