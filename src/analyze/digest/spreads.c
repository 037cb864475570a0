#include "analyze/digest/spreads.h"

#include <math.h>

#define SPREAD_TYPE "(tttdddui)"

struct series {
	char *metric;
	enum ws_owner owner;
	char *cut;
	ws_sums *rows;
};

static void free_series(void *data)
{
	struct series *series = data;
	g_free(series->metric);
	g_free(series->cut);
	ws_sums_free(series->rows);
	g_free(series);
}

ws_spreads *ws_spreads_new(void)
{
	ws_spreads *spreads = g_new0(ws_spreads, 1);
	spreads->series = g_ptr_array_new_with_free_func(free_series);
	return spreads;
}

void ws_spreads_free(ws_spreads *spreads)
{
	if (!spreads)
		return;
	g_ptr_array_unref(spreads->series);
	g_free(spreads);
}

ws_sums *ws_spreads_rows(ws_spreads *spreads, const char *metric, enum ws_owner owner, const char *cut)
{
	for (guint i = 0; i < spreads->series->len; i++) {
		struct series *series = spreads->series->pdata[i];
		if (series->owner == owner && g_str_equal(series->metric, metric) &&
		    g_str_equal(series->cut, cut))
			return series->rows;
	}
	struct series *series = g_new(struct series, 1);
	*series = (struct series){
		.metric = g_strdup(metric),
		.owner = owner,
		.cut = g_strdup(cut),
		.rows = ws_sums_new(sizeof(struct ws_spread)),
	};
	g_ptr_array_add(spreads->series, series);
	return series->rows;
}

void ws_spread_add(ws_sums *rows, const struct ws_spread *other)
{
	struct ws_spread *row = ws_sums_row(rows, other->key);
	row->sum += other->sum;
	if (other->count == 0)
		return;
	// Ties go to the lowest rank, so that the order in which nodes arrive changes nothing.
	bool wins_tie = other->most == row->most && other->most_rank < row->most_rank;
	if (row->count == 0 || other->most > row->most || wins_tie) {
		row->most = other->most;
		row->most_rank = other->most_rank;
	}
	row->least = row->count ? MIN(row->least, other->least) : other->least;
	row->count += other->count;
}

double ws_spreads_total(ws_spreads *spreads, const char *metric, enum ws_owner owner)
{
	const GPtrArray *rows = ws_spreads_rows(spreads, metric, owner, WS_UNCUT)->rows;
	double total = rows->len ? 0 : NAN;
	for (guint i = 0; i < rows->len; i++)
		total += ((const struct ws_spread *)rows->pdata[i])->sum;
	return total;
}

static GVariant *pack_rows(const GPtrArray *rows)
{
	g_autofree struct ws_spread *all = g_new(struct ws_spread, rows->len);
	for (guint i = 0; i < rows->len; i++)
		all[i] = *(const struct ws_spread *)rows->pdata[i];
	return g_variant_new_fixed_array(G_VARIANT_TYPE(SPREAD_TYPE), all, rows->len, sizeof(*all));
}

GVariant *ws_spreads_pack(const ws_spreads *spreads)
{
	GVariantBuilder all;
	g_variant_builder_init(&all, G_VARIANT_TYPE("a(ayysa" SPREAD_TYPE ")"));
	for (guint i = 0; i < spreads->series->len; i++) {
		const struct series *series = spreads->series->pdata[i];
		if (series->rows->rows->len)
			g_variant_builder_add(&all, "(^ayys@a" SPREAD_TYPE ")", series->metric,
			                      (guchar)series->owner, series->cut,
			                      pack_rows(series->rows->rows));
	}
	return g_variant_new(WS_SPREADS_TYPE, spreads->ranks, &all);
}

void ws_spreads_add_packed(ws_spreads *spreads, GVariant *packed)
{
	guint ranks;
	g_autoptr(GVariantIter) all = NULL;
	g_variant_get(packed, WS_SPREADS_TYPE, &ranks, &all);
	spreads->ranks += ranks;

	const char *metric;
	guchar owner;
	const char *cut;
	GVariant *packed_rows;
	while (g_variant_iter_next(all, "(^&ayy&s@a" SPREAD_TYPE ")", &metric, &owner, &cut, &packed_rows)) {
		size_t count;
		const struct ws_spread *others =
		        g_variant_get_fixed_array(packed_rows, &count, sizeof(*others));
		ws_sums *rows = ws_spreads_rows(spreads, metric, owner, cut);
		for (size_t i = 0; i < count; i++)
			ws_spread_add(rows, &others[i]);
		g_variant_unref(packed_rows);
	}
}
