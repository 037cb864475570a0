// analyze/diagnose/yardstick.h: what is ordinary among like measurements, however far out a few of them lie.
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct ws_yardstick {
	double typical; // The median.
	double spread;  // A standard deviation, estimated from the quartiles.
};

/** Sort @values, of which there is at least one, and give the highest that @share of them reach. */
double ws_quantile(double *values, size_t count, double share);

/** Of @values, which are sorted on the way. An upper group that stands well apart is left out. */
struct ws_yardstick ws_yardstick_of(double *values, size_t count);

/** The same, but of a lower group of a quarter or more alone, if all the rest took three times as long. */
struct ws_yardstick ws_yardstick_of_times(double *values, size_t count);

/** Whether @value is an outlier, and at least @ratio times the typical one. */
bool ws_stands_out(struct ws_yardstick yardstick, double value, double ratio);

/** How many spreads @value lies above the typical one. */
double ws_spreads_above(struct ws_yardstick yardstick, double value);
