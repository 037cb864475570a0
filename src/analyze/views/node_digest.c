#include "analyze/views/node_digest.h"

#include <math.h>
#include <string.h>

#include "model/format.h"
#include "model/names.h"

// The kernel counts in ticks, so the rate over a shorter stretch can be far above anything that happened.
#define SHORTEST_PEAK_SECONDS 0.25

#define ROWS_FOR_A_METRIC 3
#define ROWS_FOR_OTHER_CPU 8

static const struct ws_column columns[] = {
	{ .name = "host", .type = WS_TEXT },   { .name = "resource", .type = WS_TEXT },
	{ .name = "metric", .type = WS_TEXT }, { .name = "mean", .type = WS_TEXT },
	{ .name = "peak", .type = WS_TEXT },
};

// The likeliest causes of a slow run first; the rest follow by name.
static const char *const family_order[] = {
	"other.", "cpu.",  "thermal.", "cgroup.", "pressure.", "tasks.", "memory.",
	"vm.",    "disk.", "lustre.",  "nfs.",    "net.",      "ib.",
};

void ws_node_digest_add(struct ws_node_series *series, const struct ws_rate *rate)
{
	if (isnan(rate->value))
		return;
	double weight = series->is_rate ? ws_seconds(rate->end - rate->start) : 1;
	series->sum += rate->value * weight;
	series->weight += weight;
	series->stretch_sum += rate->value * weight;
	series->stretch_seconds += weight;
	if (series->stretch_seconds >= SHORTEST_PEAK_SECONDS) {
		series->peak = fmax(series->peak, series->stretch_sum / series->stretch_seconds);
		series->stretch_sum = 0;
		series->stretch_seconds = 0;
	}
}

static double mean_of(const struct ws_node_series *series)
{
	return series->sum / fmax(series->weight, series->span);
}

static size_t family_of(const struct ws_node_series *series)
{
	size_t family = 0;
	while (family < G_N_ELEMENTS(family_order) &&
	       !g_str_has_prefix(series->metric->name, family_order[family]))
		family++;
	return family;
}

// Series that are equal here compete for the same few rows.
static int compare_groups(const struct ws_node_series *a, const struct ws_node_series *b)
{
	if (family_of(a) != family_of(b))
		return family_of(a) < family_of(b) ? -1 : 1;
	if (a->metric != b->metric)
		return strcmp(a->metric->name, b->metric->name);
	int hosts_first = g_str_equal(b->type, WS_HOST) - g_str_equal(a->type, WS_HOST);
	return hosts_first ? hosts_first : strcmp(a->type, b->type);
}

static int compare_series(const void *left, const void *right)
{
	const struct ws_node_series *a = *(struct ws_node_series *const *)left;
	const struct ws_node_series *b = *(struct ws_node_series *const *)right;
	int by_group = compare_groups(a, b);
	return by_group ? by_group : (mean_of(a) < mean_of(b)) - (mean_of(a) > mean_of(b));
}

static char *format_value(const struct ws_node_series *series, double value)
{
	const char *unit = series->metric->unit;
	const char *each_second = series->is_rate ? "/s" : "";
	if (g_str_equal(unit, "s") && series->is_rate)
		return value < 0.0005 ? g_strdup("<0.1%") : g_strdup_printf("%.1f%%", 100 * value);
	if (g_str_equal(unit, "Hz"))
		return g_strdup_printf("%.2f GHz", value / 1e9);
	if (g_str_equal(unit, "bytes")) {
		g_autofree char *bytes = ws_format_bytes(value);
		return g_strconcat(bytes, each_second, NULL);
	}
	g_autofree char *number =
	        value >= 100 ? g_strdup_printf("%.0f", value) : g_strdup_printf("%.3g", value);
	return g_strconcat(number, *unit ? " " : "", unit, each_second, NULL);
}

static void add_row(ws_table *table, const struct ws_node_series *series)
{
	g_autofree char *mean = format_value(series, mean_of(series));
	g_autofree char *peak = format_value(series, fmax(series->peak, series->sum / series->weight));
	struct ws_cell cells[] = {
		ws_text(series->host),
		ws_text(series->resource),
		ws_text(series->metric->name),
		ws_text(mean),
		ws_text(peak),
	};
	ws_table_add_cells(table, cells, G_N_ELEMENTS(cells));
}

void ws_node_digest_trim(GPtrArray *all)
{
	for (guint i = all->len; i > 0; i--) {
		const struct ws_node_series *series = all->pdata[i - 1];
		if (series->sum == 0)
			g_ptr_array_remove_index(all, i - 1);
	}
	g_ptr_array_sort(all, compare_series);
	for (guint i = all->len; i > 0; i--) {
		const struct ws_node_series *series = all->pdata[i - 1];
		bool is_other_cpu = g_str_equal(series->metric->name, WS_METRIC_OTHER_CPU);
		guint rows = is_other_cpu ? ROWS_FOR_OTHER_CPU : ROWS_FOR_A_METRIC;
		if (i > rows && compare_groups(all->pdata[i - 1 - rows], series) == 0)
			g_ptr_array_remove_index(all, i - 1);
	}
}

void ws_node_digest_fill(ws_table *table, const GPtrArray *series, guint seen)
{
	ws_table_add_columns(table, columns, G_N_ELEMENTS(columns));
	for (guint i = 0; i < series->len; i++)
		add_row(table, series->pdata[i]);
	if (series->len == 0)
		return;
	ws_table_add_note(
	        table, "Times are shares of the time that passed: 100%% is one CPU, or one request waiting.");
	ws_table_add_note(table,
	                  "Shown: %zu of %u series, the largest of each metric and none that stayed 0. "
	                  "--format csv gives every reading.",
	                  ws_table_rows(table), seen);
}
