#include "measure.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

char *ws_bench_shell(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *command = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	const char *words[] = { "/bin/sh", "-c", command, NULL };
	char *out = NULL;
	g_autofree char *err = NULL;
	int status = 1;
	g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, &out, &err,
	             &status, NULL);
	if (status != 0) {
		fprintf(stderr, "bench: this failed: %s\n%s", command, err ? err : "");
		exit(1);
	}
	return out;
}

double ws_bench_number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);
	if (!found) {
		fprintf(stderr, "bench: no \"%s\" in:\n%s", label, text);
		exit(1);
	}
	return g_ascii_strtod(found + strlen(label), NULL);
}

double ws_bench_result(const char *store, const char *metric)
{
	g_autofree char *text = ws_bench_shell("whyslow report results --store %s --format json", store);
	json_t *rows = json_loads(text, 0, NULL);
	double sum = 0;
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i);
		if (g_strcmp0(json_string_value(json_object_get(row, "metric")), metric) == 0)
			sum += json_number_value(json_object_get(row, "value"));
	}
	json_decref(rows);
	return sum > 0 ? sum : NAN;
}

// The 97.5th percentile of Student's t, by its expansion around the normal one: within 1% from 4 degrees on.
static double t_quantile(double degrees)
{
	const double z = 1.959964;
	double first = (pow(z, 3) + z) / 4;
	double second = (5 * pow(z, 5) + 16 * pow(z, 3) + 3 * z) / 96;
	double third = (3 * pow(z, 7) + 19 * pow(z, 5) + 17 * pow(z, 3) - 15 * z) / 384;
	return z + first / degrees + second / pow(degrees, 2) + third / pow(degrees, 3);
}

struct ws_estimate ws_bench_mean(const GArray *values)
{
	double count = values->len;
	double mean = 0;
	for (guint i = 0; i < values->len; i++)
		mean += g_array_index(values, double, i) / count;
	double squares = 0;
	for (guint i = 0; i < values->len; i++)
		squares += pow(g_array_index(values, double, i) - mean, 2);
	double margin = t_quantile(count - 1) * sqrt(squares / (count - 1) / count);
	return (struct ws_estimate){ mean, mean - margin, mean + margin };
}

struct ws_estimate ws_bench_ratio(const GArray *numerators, const GArray *denominators)
{
	g_autoptr(GArray) logarithms = g_array_new(FALSE, FALSE, sizeof(double));
	for (guint i = 0; i < numerators->len; i++) {
		double logarithm =
		        log(g_array_index(numerators, double, i) / g_array_index(denominators, double, i));
		g_array_append_val(logarithms, logarithm);
	}
	struct ws_estimate mean = ws_bench_mean(logarithms);
	return (struct ws_estimate){ exp(mean.value), exp(mean.low), exp(mean.high) };
}

struct ws_estimate ws_bench_ratio_of_means(const GArray *numerators, const GArray *denominators)
{
	double base = ws_bench_mean(denominators).value;
	double ratio = ws_bench_mean(numerators).value / base;
	g_autoptr(GArray) linear = g_array_new(FALSE, FALSE, sizeof(double));
	for (guint i = 0; i < numerators->len; i++) {
		double residual =
		        g_array_index(numerators, double, i) - ratio * g_array_index(denominators, double, i);
		double value = ratio + residual / base;
		g_array_append_val(linear, value);
	}
	return ws_bench_mean(linear);
}
