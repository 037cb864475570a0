#include "analyze/rates.h"

#include <math.h>

struct differ {
	const ws_run *run;
	struct ws_selection window;
	GHashTable *latest; // The latest point of each counter.
	void (*visit)(const struct ws_rate *rate, void *data);
	void *data;
};

// The points in the table name their metric by the run's own string, so its address will do.
static guint hash_series(const void *key)
{
	const struct ws_point *point = key;
	return (guint)point->resource ^ g_direct_hash(point->metric);
}

static gboolean same_series(const void *left, const void *right)
{
	const struct ws_point *a = left;
	const struct ws_point *b = right;
	return a->resource == b->resource && a->metric == b->metric;
}

double ws_rate_between(const struct ws_point *earlier, const struct ws_point *later)
{
	double growth = later->value - earlier->value;
	if (!(growth >= 0) || later->time <= earlier->time)
		return NAN;
	return growth / ws_seconds(later->time - earlier->time);
}

static bool reaches_into(const struct ws_selection *window, const struct ws_rate *rate)
{
	if (rate->start == rate->end)
		return rate->end >= window->from && (!window->to || rate->end <= window->to);
	return rate->end > window->from && (!window->to || rate->start < window->to);
}

// Returns false if @point ends no interval.
static bool take_difference(struct differ *differ, const struct ws_point *point, struct ws_rate *rate)
{
	struct ws_point current = *point;
	current.metric = rate->metric->name;
	struct ws_point *earlier = g_hash_table_lookup(differ->latest, &current);
	if (!earlier) {
		g_hash_table_add(differ->latest, g_memdup2(&current, sizeof(current)));
		return false;
	}
	rate->start = earlier->time;
	rate->value = ws_rate_between(earlier, &current);
	*earlier = current;
	return rate->end > rate->start;
}

static void take_point(const struct ws_point *point, void *data)
{
	struct differ *differ = data;
	struct ws_rate rate = {
		.resource = point->resource,
		.metric = ws_run_metric(differ->run, point->metric),
		.start = point->time,
		.end = point->time,
		.value = point->value,
	};
	if (!rate.metric || (rate.metric->kind == WS_COUNTER && !take_difference(differ, point, &rate)))
		return;
	if (reaches_into(&differ->window, &rate))
		differ->visit(&rate, differ->data);
}

gboolean ws_rates_visit(const ws_run *run, const struct ws_selection *selection,
                        void (*visit)(const struct ws_rate *rate, void *data), void *data, GError **error)
{
	g_autoptr(GHashTable) latest = g_hash_table_new_full(hash_series, same_series, g_free, NULL);
	struct differ differ = { .run = run, .latest = latest, .visit = visit, .data = data };
	if (selection)
		differ.window = *selection;

	// The rates at the window's edges need points that lie outside it, at any distance.
	struct ws_selection whole_series = { .prefix = differ.window.prefix };
	struct ws_visitor visitor = { .point = take_point, .data = &differ };
	return ws_run_visit(run, &whole_series, &visitor, error);
}
