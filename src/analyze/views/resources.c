// The resources view: what imported files declare, with each one's type, attributes and constraints.
#include "analyze/views/columns.h"
#include "model/foreign.h"

static void free_text(void *text)
{
	g_string_free(text, TRUE);
}

/** Each resource that has constraints, to a GString of the names that they lead to. */
static GHashTable *collect_constraints(const ws_run *run)
{
	GHashTable *by_resource = g_hash_table_new_full(NULL, NULL, NULL, free_text);
	g_autoptr(GPtrArray) constraints = ws_run_resources(run, WS_CONSTRAINT);
	for (guint i = 0; i < constraints->len; i++) {
		const struct ws_resource *constraint = constraints->pdata[i];
		const struct ws_resource *target = ws_run_resource(run, constraint->target);
		if (!target)
			continue;
		GString *names = g_hash_table_lookup(by_resource, GSIZE_TO_POINTER(constraint->parent));
		if (names)
			g_string_append_printf(names, ", %s", target->name);
		else
			g_hash_table_insert(by_resource, GSIZE_TO_POINTER(constraint->parent),
			                    g_string_new(target->name));
	}
	return by_resource;
}

static GString *join_attributes(const ws_run *run, ws_id resource)
{
	GString *text = g_string_new(NULL);
	g_autoptr(GPtrArray) attributes = ws_run_attributes(run, resource);
	for (guint i = 0; i < attributes->len; i++) {
		const struct ws_attribute *attribute = attributes->pdata[i];
		if (!g_str_equal(attribute->key, WS_KEY_IMPLIED))
			g_string_append_printf(text, "%s%s=%s", text->len ? "; " : "", attribute->key,
			                       attribute->value);
	}
	return text;
}

static void add_row(ws_table *table, const ws_run *run, const struct ws_resource *resource,
                    const GString *constraints)
{
	const char *type = ws_declared_type(resource);
	const struct ws_resource *parent = ws_run_resource(run, resource->parent);
	g_autoptr(GString) attributes = join_attributes(run, resource->id);
	const struct ws_cell cells[] = {
		ws_text(resource->name),
		ws_text(*type ? type : NULL),
		ws_text(parent ? parent->name : NULL),
		ws_integer(!ws_run_attribute(run, resource->id, WS_KEY_IMPLIED)),
		ws_text(constraints ? constraints->str : NULL),
		ws_text(attributes->len ? attributes->str : NULL),
	};
	WS_ADD_CELLS(table, cells);
}

static ws_table *build(const struct ws_view_request *request, G_GNUC_UNUSED GError **error)
{
	static const char *const order[] = { "type", NULL };
	static const struct ws_column columns[] = {
		{ .name = "name", .type = WS_TEXT, .keep_tail = true },
		{ .name = "type", .type = WS_TEXT, .keep_tail = true },
		{ .name = "parent", .type = WS_TEXT, .data_only = true },
		{ .name = "declared", .type = WS_INTEGER, .data_only = true },
		{ .name = "constraints", .type = WS_TEXT },
		{ .name = "attributes", .type = WS_TEXT },
	};
	ws_table *table = ws_table_new();
	WS_ADD_COLUMNS(table, columns);
	g_autoptr(GHashTable) constraints = collect_constraints(request->run);
	g_autoptr(GPtrArray) resources = ws_run_resources(request->run, NULL);
	for (guint i = 0; i < resources->len; i++) {
		const struct ws_resource *resource = resources->pdata[i];
		if (ws_declared_type(resource))
			add_row(table, request->run, resource,
			        g_hash_table_lookup(constraints, GSIZE_TO_POINTER(resource->id)));
	}
	ws_table_sort(table, order);
	if (ws_table_rows(table) == 0)
		ws_table_add_note(table, "The run has no resources that an imported file declares.");
	return table;
}

const struct ws_view ws_view_resources = {
	.name = "resources",
	.summary = "what imported PTdf declares: each resource's type, constraints and attributes",
	.build = build,
};
