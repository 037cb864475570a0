// The types view: the hierarchies of resource types that imported files declare.
#include "analyze/views/columns.h"
#include "model/foreign.h"

/** Each type to how many resources were declared with it. */
static GHashTable *count_resources(const ws_run *run)
{
	GHashTable *counts = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) resources = ws_run_resources(run, NULL);
	for (guint i = 0; i < resources->len; i++) {
		const struct ws_resource *resource = resources->pdata[i];
		const char *type = ws_declared_type(resource);
		if (!type || ws_run_attribute(run, resource->id, WS_KEY_IMPLIED))
			continue;
		guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, type));
		g_hash_table_insert(counts, (char *)type, GUINT_TO_POINTER(count + 1));
	}
	return counts;
}

static ws_table *build(const struct ws_view_request *request, G_GNUC_UNUSED GError **error)
{
	static const char *const order[] = { "type", NULL };
	static const struct ws_column columns[] = {
		{ .name = "type", .type = WS_TEXT },
		{ .name = "parent", .type = WS_TEXT, .data_only = true },
		{ .name = "resources", .type = WS_INTEGER },
	};
	ws_table *table = ws_table_new();
	WS_ADD_COLUMNS(table, columns);
	g_autoptr(GHashTable) counts = count_resources(request->run);
	g_autoptr(GPtrArray) types = ws_run_resources(request->run, WS_DECLARED_TYPE);
	for (guint i = 0; i < types->len; i++) {
		const struct ws_resource *type = types->pdata[i];
		const struct ws_resource *parent = ws_run_resource(request->run, type->parent);
		const struct ws_cell cells[] = {
			ws_text(type->name),
			ws_text(parent ? parent->name : NULL),
			ws_integer(GPOINTER_TO_UINT(g_hash_table_lookup(counts, type->name))),
		};
		WS_ADD_CELLS(table, cells);
	}
	ws_table_sort(table, order);
	if (types->len == 0)
		ws_table_add_note(table, "The run has no resource types that an imported file declares.");
	return table;
}

const struct ws_view ws_view_types = {
	.name = "types",
	.summary = "the types of those resources, and how many each has",
	.whole_in_text = true,
	.build = build,
};
