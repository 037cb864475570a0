// The results view: every stored result, summed over its intervals.
#include <string.h>

#include "analyze/profile.h"
#include "analyze/sums.h"
#include "analyze/views/columns.h"
#include "model/names.h"

struct sum {
	const char *metric; // Both strings are interned, so equal ones are the same pointer.
	const char *tool;
	double value;
	size_t focus_size;
	const ws_id *focus;
};

struct reading {
	const ws_run *run;
	GStringChunk *strings;
	GHashTable *index;
	GPtrArray *sums;
};

static guint hash_sum(const void *data)
{
	const struct sum *sum = data;
	guint hash = g_direct_hash(sum->metric);
	for (size_t i = 0; i < sum->focus_size; i++)
		hash = hash * 31 + (guint)sum->focus[i];
	return hash;
}

static gboolean sums_equal(const void *left, const void *right)
{
	const struct sum *a = left;
	const struct sum *b = right;
	if (a->metric != b->metric || a->tool != b->tool || a->focus_size != b->focus_size)
		return FALSE;
	return a->focus_size == 0 || memcmp(a->focus, b->focus, a->focus_size * sizeof(ws_id)) == 0;
}

static void free_sum(void *data)
{
	struct sum *sum = data;
	g_free((void *)sum->focus);
	g_free(sum);
}

static void add_sum(struct reading *reading, const struct ws_result *result)
{
	struct sum wanted = {
		.metric = g_string_chunk_insert_const(reading->strings, result->metric),
		.tool = result->tool ? g_string_chunk_insert_const(reading->strings, result->tool) : NULL,
		.focus_size = result->focus_size,
		.focus = result->focus,
	};
	struct sum *sum = g_hash_table_lookup(reading->index, &wanted);
	if (!sum) {
		sum = g_memdup2(&wanted, sizeof(wanted));
		sum->focus = g_memdup2(result->focus, result->focus_size * sizeof(ws_id));
		g_hash_table_add(reading->index, sum);
		g_ptr_array_add(reading->sums, sum);
	}
	sum->value += result->value;
}

static void add_result(const struct ws_result *result, void *data)
{
	struct reading *reading = data;
	bool is_wall = !result->tool && g_str_equal(result->metric, WS_METRIC_WALL);
	if (!is_wall && !(result->focus_size && ws_is_own(reading->run, result->focus[0])))
		add_sum(reading, result);
}

static int compare_sums(const void *left, const void *right)
{
	const struct sum *const *a = left;
	const struct sum *const *b = right;
	int by_metric = strcmp((*a)->metric, (*b)->metric);
	return by_metric ? by_metric : ws_compare_descending((*a)->value, (*b)->value);
}

static void describe(GString *out, const ws_run *run, ws_id id)
{
	const struct ws_resource *resource = ws_run_resource(run, id);
	if (!resource) {
		g_string_append(out, "unknown");
		return;
	}
	const struct ws_resource *parent = ws_run_resource(run, resource->parent);
	const char *tid = ws_run_attribute(run, id, WS_KEY_TID);
	const char *number = tid ? tid : ws_run_attribute(run, id, WS_KEY_PID);
	const char *name = ws_run_attribute(run, id, WS_KEY_NAME);
	if (g_str_equal(resource->type, WS_FRAME)) {
		g_autofree char *path = ws_frame_path(run, id);
		g_string_append_printf(out, "path %s", path);
	} else if (g_str_equal(resource->type, WS_LINE) && parent) {
		g_string_append_printf(out, "line %s:%s", parent->name, resource->name);
	} else {
		g_string_append_printf(out, "%s %s", resource->type, number ? number : resource->name);
		if (name)
			g_string_append_printf(out, " (%s)", name);
	}
}

/** The host that @id is on, or NULL. No resource is more than a few levels below its host. */
static const char *host_of(const ws_run *run, ws_id id)
{
	const int most_levels = 8;
	const struct ws_resource *resource = ws_run_resource(run, id);
	for (int level = 0; resource && level < most_levels; level++) {
		if (g_str_equal(resource->type, WS_HOST))
			return resource->name;
		resource = ws_run_resource(run, resource->parent);
	}
	return NULL;
}

static void add_row(ws_table *table, const ws_run *run, const struct sum *sum)
{
	g_autoptr(GString) context = g_string_new(sum->focus_size ? "" : "run");
	for (size_t i = 0; i < sum->focus_size; i++) {
		if (i > 0)
			g_string_append(context, ", ");
		describe(context, run, sum->focus[i]);
	}
	const struct ws_metric *metric = ws_run_metric(run, sum->metric);
	const struct ws_cell cells[] = {
		ws_text(sum->metric),
		ws_text(sum->focus_size ? host_of(run, sum->focus[0]) : NULL),
		ws_text(context->str),
		ws_number(sum->value),
		ws_text(metric ? metric->unit : NULL),
		ws_text(sum->tool),
	};
	WS_ADD_CELLS(table, cells);
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	g_autoptr(GStringChunk) strings = g_string_chunk_new(1024);
	g_autoptr(GHashTable) index = g_hash_table_new(hash_sum, sums_equal);
	g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func(free_sum);
	struct reading reading = { .run = request->run, .strings = strings, .index = index, .sums = sums };
	struct ws_selection selection = { .prefix = request->options->metric };
	struct ws_visitor visitor = { .result = add_result, .data = &reading };
	if (!ws_run_visit(request->run, &selection, &visitor, error))
		return NULL;
	struct ws_result wall = { .metric = WS_METRIC_WALL,
		                  .value =
		                          ws_seconds(ws_run_end(request->run) - ws_run_start(request->run)) };
	if (wall.value > 0 && (!selection.prefix || g_str_has_prefix(wall.metric, selection.prefix)))
		add_sum(&reading, &wall);
	g_ptr_array_sort(sums, compare_sums);

	const struct ws_column columns[] = {
		{ .name = "metric", .type = WS_TEXT },
		ws_host_column(request->run),
		{ .name = "context", .type = WS_TEXT },
		{ .name = "value", .type = WS_NUMBER },
		{ .name = "unit", .type = WS_TEXT },
		{ .name = "tool", .type = WS_TEXT, .data_only = true },
	};
	ws_table *table = ws_table_new();
	WS_ADD_COLUMNS(table, columns);
	for (guint i = 0; i < sums->len; i++)
		add_row(table, request->run, sums->pdata[i]);
	if (sums->len == 0 && selection.prefix)
		ws_table_add_note(table, "No result has a metric that begins with '%s'.", selection.prefix);
	return table;
}

const struct ws_view ws_view_results = {
	.name = "results",
	.summary = "every stored result, summed over the run",
	.options = WS_OPTION_METRIC,
	.build = build,
};
