#include "model/parts.h"

#include "model/error.h"
#include "model/names.h"

// No resource is further below its host, whereas a frame may be far below the run.
#define MOST_LEVELS 4

static bool is_wanted(const struct ws_part *part, GHashTable *wanted)
{
	const GArray *ranks = part->roster->ranks;
	for (guint i = 0; wanted && i < ranks->len; i++) {
		if (g_hash_table_contains(wanted, GINT_TO_POINTER(g_array_index(ranks, int, i))))
			return true;
	}
	return !wanted;
}

static bool have_detail(const GPtrArray *parts, GHashTable *ranks)
{
	for (guint i = 0; parts && i < parts->len; i++) {
		const struct ws_part *part = parts->pdata[i];
		if (!part->has_detail && is_wanted(part, ranks))
			return false;
	}
	return true;
}

bool ws_run_has_detail(const ws_run *run)
{
	return have_detail(ws_run_detail(run)->parts, NULL);
}

static gboolean visit_part(const ws_run *part, const struct ws_part_query *query, GError **error)
{
	g_autoptr(ws_job) job = ws_job_new(part);
	return query->visit(job, query->data, error);
}

gboolean ws_run_each_part(const ws_run *run, const struct ws_part_query *query, GError **error)
{
	const struct ws_detail *detail = ws_run_detail(run);
	if (!detail->parts)
		return visit_part(run, query, error);
	if (query->depth == WS_DETAIL && !have_detail(detail->parts, query->ranks))
		return ws_fail(
		        error, WS_ERROR_NOT_FOUND,
		        "this needs the run's detail, which was removed by \"whyslow runs rm --detail\".\n"
		        "Kept for the whole run: the summary, the diagnosis, time, ranks, processes, and the "
		        "views of code without --by or --rank.");

	for (guint i = 0; i < detail->parts->len; i++) {
		if (!is_wanted(detail->parts->pdata[i], query->ranks))
			continue;
		g_autoptr(ws_run) part =
		        detail->open(detail->keeper, detail->parts->pdata[i], query->depth, error);
		if (!part || !visit_part(part, query, error))
			return FALSE;
	}
	return TRUE;
}

bool ws_run_is_local(const ws_run *run, ws_id id)
{
	const struct ws_resource *resource = ws_run_resource(run, id);
	for (int level = 0; resource && level < MOST_LEVELS; level++) {
		if (g_str_equal(resource->type, WS_HOST))
			return level > 0;
		if (g_str_equal(resource->type, WS_PROCESS) || g_str_equal(resource->type, WS_THREAD))
			return true;
		resource = ws_run_resource(run, resource->parent);
	}
	return false;
}
