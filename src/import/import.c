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
	ws_transfers *transfers;
	GPtrArray *transferred; // ws_transfer
	GPtrArray *imported;    // The ws_entry of each run that is to become the newest.
} importing;

static void clear_importing(importing *import)
{
	g_ptr_array_unref(import->parcels);
	g_ptr_array_unref(import->groups);
	g_ptr_array_unref(import->files);
	g_ptr_array_unref(import->stored_files);
	g_ptr_array_unref(import->notes);
	g_ptr_array_unref(import->imported);
	ws_transfers_free(import->transfers);
	g_clear_pointer(&import->transferred, g_ptr_array_unref);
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

static gboolean gather(importing *import, GPtrArray *warnings, GError **error)
{
	const struct ws_import_request *request = import->request;
	struct ws_gathering gathering = { .folder = request->folder,
		                          .store = request->store,
		                          .progress = &request->progress,
		                          .files = import->files,
		                          .notes = import->notes,
		                          .warnings = warnings,
		                          .transfers = import->transfers };
	if (!ws_gather(&gathering, request->paths, error))
		return FALSE;
	import->transferred = ws_transfers_plan(import->transfers, request->store, import->catalog->entries,
	                                        request->name, error);
	if (import->transferred && import->transferred->len > 0 && request->into)
		return ws_fail(error, WS_ERROR_USAGE,
		               "a bundle belongs to its own run; import it without --into");
	return import->transferred != NULL;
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
	bool has_any = import->transferred->len > 0;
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

/** What became of one run. */
struct outcome {
	const char *key;
	guint files;
	bool is_new;
	bool has_changed;
	const char *formats; // NULL for those that the run names.
};

static void add_row(ws_table *report, const ws_entry *entry, const struct outcome *outcome)
{
	const char *change = outcome->is_new ? "imported" : "added to";
	const char *formats =
	        outcome->formats ? outcome->formats : g_hash_table_lookup(entry->attributes, WS_KEY_IMPORTED);
	const struct ws_cell cells[] = {
		entry->number ? ws_integer(entry->number) : WS_UNKNOWN,
		ws_text(g_hash_table_lookup(entry->attributes, WS_KEY_NAME)),
		ws_text(g_hash_table_lookup(entry->attributes, WS_KEY_JOB_ID)),
		entry->ranks ? ws_integer(entry->ranks) : WS_UNKNOWN,
		entry->end ? ws_number(ws_seconds(entry->end - entry->start)) : WS_UNKNOWN,
		ws_integer(outcome->files),
		ws_text(outcome->has_changed ? change : "already there"),
		ws_text(formats ? formats : g_hash_table_lookup(entry->attributes, WS_KEY_IMPORT_ADDED)),
	};
	ws_table_add_cells(report, cells, G_N_ELEMENTS(cells));
}

static gboolean conclude_run(const importing *import, const ws_catalog *catalog,
                             const struct outcome *outcome, ws_table *report, GError **error)
{
	g_autofree char *reference = g_strconcat("key:", outcome->key, NULL);
	const ws_entry *entry = ws_store_find(import->store, catalog, reference, error);
	const char *const *tags = import->request->tags;
	if (!entry || (tags && !ws_store_tag(import->store, reference, tags, error)))
		return FALSE;
	add_row(report, entry, outcome);
	if (!import->recorded)
		g_ptr_array_add(import->imported, (ws_entry *)entry);
	return TRUE;
}

static int compare_numbers(const void *left, const void *right)
{
	const ws_entry *a = *(const ws_entry *const *)left;
	const ws_entry *b = *(const ws_entry *const *)right;
	return (a->number > b->number) - (a->number < b->number);
}

static bool are_newest(const GPtrArray *entries, const ws_catalog *catalog)
{
	for (guint i = 0; i < entries->len; i++) {
		if (entries->pdata[entries->len - 1 - i] != catalog->entries->pdata[i])
			return false;
	}
	return true;
}

/** The runs are in the store by now, so a failure is only worth a note. */
static void make_newest(const importing *import, const ws_catalog *catalog, bool has_changed)
{
	g_ptr_array_sort(import->imported, compare_numbers);
	if (!has_changed && are_newest(import->imported, catalog))
		return;
	g_autoptr(GError) error = NULL;
	if (!ws_store_note_import(import->store, import->imported, &error))
		g_ptr_array_add(import->notes,
		                g_strdup_printf("\"last\" may mean another run: %s.", error->message));
}

static gboolean deliver(const importing *import, GError **error)
{
	g_autoptr(GPtrArray) parcels = g_ptr_array_new();
	g_ptr_array_extend(parcels, import->parcels, NULL, NULL);
	for (guint i = 0; i < import->transferred->len; i++)
		g_ptr_array_add(parcels, ((ws_transfer *)import->transferred->pdata[i])->parcel);
	return ws_deliver_parcels(import->request->store, parcels, error);
}

static gboolean conclude(importing *import, ws_table *report, GError **error)
{
	g_autoptr(ws_catalog) catalog = ws_store_catalog(import->store, error);
	if (!catalog)
		return FALSE;
	bool has_changed = false;
	for (guint i = 0; i < import->groups->len; i++) {
		const ws_group *group = import->groups->pdata[i];
		const ws_parcel *parcel = import->parcels->pdata[i];
		if (!group->is_mentioned)
			continue;
		struct outcome outcome = { .key = parcel ? parcel->key : group->entry->folder,
			                   .files = g_hash_table_size(group->tokens),
			                   .is_new = !group->entry,
			                   .has_changed = parcel };
		has_changed |= outcome.has_changed;
		if (!conclude_run(import, catalog, &outcome, report, error))
			return FALSE;
	}
	for (guint i = 0; i < import->transferred->len; i++) {
		const ws_transfer *transfer = import->transferred->pdata[i];
		struct outcome outcome = { .key = transfer->key,
			                   .files = transfer->bundles,
			                   .is_new = transfer->is_new,
			                   .has_changed = transfer->parcel,
			                   .formats = "bundle" };
		has_changed |= outcome.has_changed;
		if (!conclude_run(import, catalog, &outcome, report, error))
			return FALSE;
	}
	ws_table_sort(report, (const char *const[]){ "id", NULL });
	make_newest(import, catalog, has_changed);
	return TRUE;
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
	return gather(import, warnings, error) && group_files(import, error) &&
	       make_runs(import, warnings, error) && deliver(import, error) &&
	       conclude(import, report, error);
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
		.imported = g_ptr_array_new(),
		.transfers = ws_transfers_new(request->folder, warnings),
	};
	ws_table_add_columns(report, columns, G_N_ELEMENTS(columns));
	gboolean is_done = perform(&import, report, warnings, error);
	for (guint i = 0; i < import.notes->len; i++)
		ws_table_add_note(report, "%s", (const char *)import.notes->pdata[i]);
	return is_done;
}
