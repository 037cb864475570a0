// The attributes view: the circumstances of the run, its hosts and the modules that it loaded.
#include <string.h>

#include "analyze/views/columns.h"
#include "analyze/words.h"
#include "model/foreign.h"
#include "model/names.h"

#define MOST_IMPORTED_IN_TEXT 200

static void add_row(ws_table *table, const char *prefix, const char *key, const char *value)
{
	g_autofree char *full_key = g_strconcat(prefix, key, NULL);
	ws_add_cell(table, ws_text(full_key));
	ws_add_cell(table, ws_text(value));
}

static void add_all(ws_table *table, const ws_run *run, ws_id owner, const char *prefix)
{
	g_autoptr(GPtrArray) attributes = ws_run_attributes(run, owner);
	for (guint i = 0; i < attributes->len; i++) {
		const struct ws_attribute *attribute = attributes->pdata[i];
		const struct ws_resource *linked = ws_run_resource(run, attribute->link);
		if (owner == WS_RUN || !g_str_equal(attribute->key, WS_KEY_IMPLIED))
			add_row(table, prefix, attribute->key, linked ? linked->name : attribute->value);
	}
}

/** Whether one row under the plain key can stand for @attribute on all hosts. */
static bool is_common(const ws_run *run, const GPtrArray *hosts, const struct ws_attribute *attribute)
{
	const char *of_run = ws_run_attribute(run, WS_RUN, attribute->key);
	if (of_run && !g_str_equal(of_run, attribute->value))
		return false;
	for (guint i = 0; i < hosts->len; i++) {
		const struct ws_resource *host = hosts->pdata[i];
		if (g_strcmp0(ws_run_attribute(run, host->id, attribute->key), attribute->value) != 0)
			return false;
	}
	return true;
}

static void add_hosts(ws_table *table, const ws_run *run)
{
	g_autoptr(GPtrArray) hosts = ws_run_resources(run, WS_HOST);
	g_autoptr(GHashTable) common = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < hosts->len; i++) {
		const struct ws_resource *host = hosts->pdata[i];
		g_autofree char *prefix = g_strdup_printf("host.%s.", host->name);
		g_autoptr(GPtrArray) attributes = ws_run_attributes(run, host->id);
		for (guint j = 0; j < attributes->len; j++) {
			const struct ws_attribute *attribute = attributes->pdata[j];
			if (g_str_equal(attribute->key, WS_KEY_HAS_RANKS))
				continue;
			if (i == 0 && is_common(run, hosts, attribute)) {
				g_hash_table_add(common, (char *)attribute->key);
				if (!ws_run_attribute(run, WS_RUN, attribute->key))
					add_row(table, "", attribute->key, attribute->value);
			} else if (!g_hash_table_contains(common, attribute->key)) {
				add_row(table, prefix, attribute->key, attribute->value);
			}
		}
	}
}

static int compare_modules(const void *left, const void *right)
{
	const struct ws_resource *const *a = left;
	const struct ws_resource *const *b = right;
	return strcmp(ws_base_name((*a)->name), ws_base_name((*b)->name));
}

static void add_modules(ws_table *table, const ws_run *run)
{
	g_autoptr(GPtrArray) modules = ws_run_resources(run, WS_MODULE);
	g_ptr_array_sort(modules, compare_modules);
	guint nth_of_name = 0;
	for (guint i = 0; i < modules->len; i++) {
		const struct ws_resource *module = modules->pdata[i];
		bool repeated = i > 0 && compare_modules(&modules->pdata[i - 1], &modules->pdata[i]) == 0;
		nth_of_name = repeated ? nth_of_name + 1 : 1;
		const char *name = ws_base_name(module->name);
		g_autofree char *prefix = repeated ? g_strdup_printf("library.%s#%u.", name, nth_of_name)
		                                   : g_strdup_printf("library.%s.", name);
		add_row(table, prefix, "path", module->name);
		const struct ws_resource *build = ws_run_resource(run, module->target);
		if (build && !ws_run_attribute(run, module->id, WS_KEY_BUILD_ID))
			add_row(table, prefix, WS_KEY_BUILD_ID, build->name);
		add_all(table, run, module->id, prefix);
	}
}

static void add_declared(ws_table *table, const ws_run *run)
{
	g_autoptr(GPtrArray) resources = ws_run_resources(run, NULL);
	for (guint i = 0; i < resources->len; i++) {
		const struct ws_resource *resource = resources->pdata[i];
		if (!ws_declared_type(resource))
			continue;
		g_autofree char *prefix = g_strdup_printf("resource.%s.", resource->name);
		add_all(table, run, resource->id, prefix);
	}
}

static gboolean add_metadata(const struct ws_view_request *request, void *table, G_GNUC_UNUSED GError **error)
{
	for (guint i = 0; i < request->job->threads->len; i++) {
		const struct ws_thread *thread = request->job->threads->pdata[i];
		if (!thread->process->rank)
			continue;
		g_autofree char *prefix = g_strdup_printf("rank.%d.", thread->process->rank->number);
		g_autoptr(GPtrArray) attributes = ws_run_attributes(request->job->run, thread->id);
		for (guint j = 0; j < attributes->len; j++) {
			const struct ws_attribute *attribute = attributes->pdata[j];
			if (g_str_has_prefix(attribute->key, WS_KEY_METADATA_PREFIX))
				add_row(table, prefix, attribute->key + strlen(WS_KEY_METADATA_PREFIX),
				        attribute->value);
		}
	}
	return TRUE;
}

/** A machine's description has tens of thousands, so text shows them only if they are few. */
static gboolean add_imported(ws_table *table, const struct ws_view_request *request, GError **error)
{
	size_t before = ws_table_rows(table);
	add_declared(table, request->run);
	if (!ws_view_each_node(request, WS_TOTALS, add_metadata, table, error))
		return FALSE;
	size_t added = ws_table_rows(table) - before;
	if (!request->options->for_text || request->options->top || added <= MOST_IMPORTED_IN_TEXT)
		return TRUE;
	ws_table_truncate(table, before);
	table->left_out = 0;
	ws_table_add_note(table, "%zu more are of single resources or threads; CSV and JSON have all.",
	                  added);
	return TRUE;
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	static const struct ws_column columns[] = {
		{ .name = "key", .type = WS_TEXT },
		{ .name = "value", .type = WS_TEXT },
	};
	g_autoptr(ws_table) table = ws_table_new();
	WS_ADD_COLUMNS(table, columns);
	add_all(table, request->run, WS_RUN, "");
	add_hosts(table, request->run);
	add_modules(table, request->run);
	bool has_imports = ws_run_is_imported(request->run) ||
	                   ws_run_attribute(request->run, WS_RUN, WS_KEY_IMPORT_ADDED);
	if (has_imports && !add_imported(table, request, error))
		return NULL;
	return g_steal_pointer(&table);
}

const struct ws_view ws_view_attributes = {
	.name = "attributes",
	.summary = "the run's circumstances: command, machine, environment, libraries",
	.whole_in_text = true,
	.build = build,
};
