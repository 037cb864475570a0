#include "import/import.h"

#include <inttypes.h>

#include "import/gather.h"
#include "import/grouping.h"
#include "import/making.h"
#include "import/stored.h"
#include "model/error.h"
#include "model/names.h"
#include "store/catalog.h"
#include "store/store.h"

static const struct ws_column columns[] = {
	{ .name = "id", .type = WS_INTEGER },     { .name = "name", .type = WS_TEXT },
	{ .name = "job", .type = WS_TEXT },       { .name = "ranks", .type = WS_INTEGER },
	{ .name = "wall_s", .type = WS_SECONDS }, { .name = "files", .type = WS_INTEGER },
	{ .name = "outcome", .type = WS_TEXT },   { .name = "formats", .type = WS_TEXT },
};

typedef struct {
	const struct ws_import_request *request;
	ws_store *store;
	ws_catalog *catalog;
	ws_run *recorded;
	GPtrArray *files;
	GPtrArray *stored_files;
	GPtrArray *groups;
	GPtrArray *parcels; // By group; NULL where nothing changes.
	GPtrArray *notes;
} importing;

static void clear_importing(importing *import)
{
	g_ptr_array_unref(import->parcels);
	g_ptr_array_unref(import->groups);
	g_ptr_array_unref(import->files);
	g_ptr_array_unref(import->stored_files);
	g_ptr_array_unref(import->notes);
	ws_run_free(import->recorded);
	ws_catalog_free(import->catalog);
	ws_store_close(import->store);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(importing, clear_importing)

static gboolean add_stored(importing *import, const ws_entry *entry, GError **error)
{
	ws_group *group = ws_stored_group(import->request->store, entry, import->stored_files, error);
	if (group)
		g_ptr_array_add(import->groups, group);
	return group != NULL;
}

static gboolean find_target(importing *import, GError **error)
{
	const ws_entry *entry = ws_store_find(import->store, import->catalog, import->request->into, error);
	if (!entry || !add_stored(import, entry, error))
		return FALSE;
	const ws_group *group = import->groups->pdata[0];
	if (!group->is_recorded)
		return TRUE;
	g_autofree char *reference = g_strconcat("key:", entry->folder, NULL);
	import->recorded = ws_store_load(import->store, reference, error);
	return import->recorded != NULL;
}

static gboolean gather(importing *import, GError **error)
{
	const struct ws_import_request *request = import->request;
	struct ws_gathering gathering = { .folder = request->folder,
		                          .store = request->store,
		                          .progress = &request->progress,
		                          .files = import->files,
		                          .notes = import->notes };
	for (const char *const *path = request->paths; *path; path++) {
		if (!ws_gather(&gathering, *path, error))
			return FALSE;
	}
	return TRUE;
}

static gboolean group_files(importing *import, GError **error)
{
	struct ws_grouping grouping = { .files = import->files,
		                        .groups = import->groups,
		                        .notes = import->notes,
		                        .progress = &import->request->progress };
	if (import->request->into)
		return ws_group_files_into(&grouping, error);

	// The oldest first.
	for (guint i = import->catalog->entries->len; i > 0; i--) {
		const ws_entry *entry = import->catalog->entries->pdata[i - 1];
		if (ws_stored_is_related(import->request->store, entry, import->files) &&
		    !add_stored(import, entry, error))
			return FALSE;
	}
	ws_group_files(&grouping);
	return TRUE;
}

static gboolean make_runs(importing *import, GPtrArray *warnings, GError **error)
{
	const struct ws_import_request *request = import->request;
	struct ws_making making = { request->folder, import->recorded, &request->progress, warnings };
	g_ptr_array_set_size(import->parcels, (int)import->groups->len);
	bool has_any = false;
	for (guint i = 0; i < import->groups->len; i++) {
		ws_group *group = import->groups->pdata[i];
		g_clear_pointer(&group->trial, ws_import_job_free);
		has_any |= group->is_mentioned;
		bool is_renamed = request->name && g_strcmp0(request->name, group->given_name) != 0;
		if (!group->is_mentioned || (!group->has_news && !is_renamed))
			continue;
		if (group->lacks_detail)
			return ws_fail(error, WS_ERROR_FAILED,
			               "run %" PRId64
			               " can't be changed, since its detail was removed; remove the "
			               "run, and import all of its files again",
			               group->entry->number);
		if (is_renamed) {
			g_free(group->given_name);
			group->given_name = g_strdup(request->name);
		}
		import->parcels->pdata[i] = ws_make_run(group, &making, error);
		if (!import->parcels->pdata[i])
			return FALSE;
	}
	return has_any || ws_fail(error, WS_ERROR_NOT_FOUND, "there is nothing to import");
}

static void add_row(ws_table *report, const ws_entry *entry, const ws_group *group, bool has_changed)
{
	const char *outcome = group->entry ? "added to" : "imported";
	const char *formats = g_hash_table_lookup(entry->attributes, WS_KEY_IMPORTED);
	const struct ws_cell cells[] = {
		entry->number ? ws_integer(entry->number) : WS_UNKNOWN,
		ws_text(g_hash_table_lookup(entry->attributes, WS_KEY_NAME)),
		ws_text(g_hash_table_lookup(entry->attributes, WS_KEY_JOB_ID)),
		entry->ranks ? ws_integer(entry->ranks) : WS_UNKNOWN,
		entry->start ? ws_number(ws_seconds(entry->end - entry->start)) : WS_UNKNOWN,
		ws_integer(g_hash_table_size(group->tokens)),
		ws_text(has_changed ? outcome : "already there"),
		ws_text(formats ? formats : g_hash_table_lookup(entry->attributes, WS_KEY_IMPORT_ADDED)),
	};
	ws_table_add_cells(report, cells, G_N_ELEMENTS(cells));
}

static gboolean conclude(importing *import, ws_table *report, GError **error)
{
	g_autoptr(ws_catalog) catalog = ws_store_catalog(import->store, error);
	for (guint i = 0; catalog && i < import->groups->len; i++) {
		const ws_group *group = import->groups->pdata[i];
		const ws_parcel *parcel = import->parcels->pdata[i];
		if (!group->is_mentioned)
			continue;
		g_autofree char *reference =
		        g_strconcat("key:", parcel ? parcel->key : group->entry->folder, NULL);
		const ws_entry *entry = ws_store_find(import->store, catalog, reference, error);
		const char *const *tags = import->request->tags;
		if (!entry || (tags && !ws_store_tag(import->store, reference, tags, error)))
			return FALSE;
		add_row(report, entry, group, parcel);
	}
	ws_table_sort(report, (const char *const[]){ "id", NULL });
	return catalog != NULL;
}

static gboolean perform(importing *import, ws_table *report, GPtrArray *warnings, GError **error)
{
	const struct ws_import_request *request = import->request;
	for (const char *const *tag = request->tags; tag && *tag; tag++) {
		if (!ws_store_check_tag(*tag, error))
			return FALSE;
	}
	import->store = ws_store_open(request->store, error);
	import->catalog = import->store ? ws_store_catalog(import->store, error) : NULL;
	if (!import->catalog || (request->into && !find_target(import, error)))
		return FALSE;
	return gather(import, error) && group_files(import, error) && make_runs(import, warnings, error) &&
	       ws_deliver_parcels(request->store, import->parcels, error) && conclude(import, report, error);
}

gboolean ws_import(const struct ws_import_request *request, ws_table *report, GPtrArray *warnings,
                   GError **error)
{
	g_auto(importing) import = {
		.request = request,
		.files = g_ptr_array_new_with_free_func((GDestroyNotify)ws_source_file_free),
		.stored_files = g_ptr_array_new_with_free_func((GDestroyNotify)ws_source_file_free),
		.groups = g_ptr_array_new_with_free_func((GDestroyNotify)ws_group_free),
		.parcels = g_ptr_array_new_with_free_func((GDestroyNotify)ws_parcel_free),
		.notes = g_ptr_array_new_with_free_func(g_free),
	};
	ws_table_add_columns(report, columns, G_N_ELEMENTS(columns));
	gboolean is_done = perform(&import, report, warnings, error);
	for (guint i = 0; i < import.notes->len; i++)
		ws_table_add_note(report, "%s", (const char *)import.notes->pdata[i]);
	return is_done;
}
