// bench/figures.h: collecting values, and printing a figure beside its target.
#pragma once
#include <math.h>

#include "measure.h"

#define NO_TARGET NAN

/** An array of doubles. */
GArray *ws_bench_values(void);
void ws_bench_add(GArray *values, double value);

/** A figure that has no interval. */
struct ws_estimate ws_bench_single(double value);

void ws_bench_report(const char *what, struct ws_estimate estimate, double at_most);
