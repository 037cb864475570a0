#include "store/arrivals.h"

#include "store/bundle.h"

static void free_node(void *data)
{
	struct ws_node_bundles *node = data;
	g_string_free(node->listing, TRUE);
	g_array_unref(node->bundles);
	g_free(node);
}

void ws_arrivals_free(ws_arrivals *arrivals)
{
	if (!arrivals)
		return;
	g_ptr_array_unref(arrivals->nodes);
	g_ptr_array_unref(arrivals->repeated);
	g_ptr_array_unref(arrivals->too_late);
	g_free(arrivals);
}

/** Each writer in @kept, to the struct ws_stored_part that has it. */
static GHashTable *kept_writers(const ws_summary *kept)
{
	GHashTable *writers = g_hash_table_new(NULL, NULL);
	for (guint i = 0; kept && i < kept->parts->len; i++) {
		struct ws_stored_part *stored = kept->parts->pdata[i];
		for (guint j = 0; j < stored->bundles->len; j++) {
			uint64_t writer = g_array_index(stored->bundles, struct ws_part_bundle, j).writer;
			if (writer != 0)
				g_hash_table_insert(writers, GSIZE_TO_POINTER(writer), stored);
		}
	}
	return writers;
}

static bool was_counted(const struct ws_stored_part *stored, const struct ws_part_bundle *bundle)
{
	for (guint i = 0; i < stored->bundles->len; i++) {
		const struct ws_part_bundle *counted =
		        &g_array_index(stored->bundles, struct ws_part_bundle, i);
		if (counted->writer == bundle->writer && counted->number == bundle->number &&
		    counted->size >= bundle->size)
			return true;
	}
	return false;
}

static struct ws_node_bundles *node_of(ws_arrivals *arrivals, GHashTable *by_host,
                                       const struct ws_block_place *place)
{
	struct ws_node_bundles *node = g_hash_table_lookup(by_host, GSIZE_TO_POINTER(place->host));
	if (!node) {
		node = g_new(struct ws_node_bundles, 1);
		node->begun = place->begun;
		node->listing = g_string_new(NULL);
		node->bundles = g_array_new(FALSE, FALSE, sizeof(struct ws_part_bundle));
		g_hash_table_insert(by_host, GSIZE_TO_POINTER(place->host), node);
		g_ptr_array_add(arrivals->nodes, node);
	}
	node->begun = MIN(node->begun, place->begun);
	return node;
}

static int compare_nodes(const void *left, const void *right)
{
	const struct ws_node_bundles *const *a = left;
	const struct ws_node_bundles *const *b = right;
	return ((*a)->begun > (*b)->begun) - ((*a)->begun < (*b)->begun);
}

ws_arrivals *ws_arrivals_read(const ws_folder *folder, const ws_summary *kept, GError **error)
{
	g_autoptr(ws_arrivals) arrivals = g_new(ws_arrivals, 1);
	*arrivals = (ws_arrivals){
		.nodes = g_ptr_array_new_with_free_func(free_node),
		.repeated = g_ptr_array_new(),
		.too_late = g_ptr_array_new(),
	};
	g_autoptr(GHashTable) writers = kept_writers(kept);
	g_autoptr(GHashTable) by_host = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < folder->bundles->len; i++) {
		const struct ws_folder_file *file = &g_array_index(folder->bundles, struct ws_folder_file, i);
		g_autofree char *path = g_build_filename(folder->path, file->name, NULL);
		struct ws_block_place place;
		if (!ws_bundle_peek(path, &place, error))
			return NULL;
		struct ws_part_bundle bundle = {
			.name = file->name, .writer = place.writer, .number = place.number, .size = file->size
		};
		const struct ws_stored_part *stored =
		        g_hash_table_lookup(writers, GSIZE_TO_POINTER(place.writer));
		if (stored) {
			g_ptr_array_add(was_counted(stored, &bundle) ? arrivals->repeated
			                                             : arrivals->too_late,
			                file->name);
			continue;
		}
		struct ws_node_bundles *node = node_of(arrivals, by_host, &place);
		g_array_append_val(node->bundles, bundle);
		ws_folder_file_describe(file, node->listing);
	}
	g_ptr_array_sort(arrivals->nodes, compare_nodes);
	return g_steal_pointer(&arrivals);
}
