#include "analyze/io/catalogue.h"

#include "model/names.h"

struct ws_catalogue {
	GHashTable *files;        // By path.
	GHashTable *file_systems; // By mount point.
	GStringChunk *strings;

	// Neighbouring amounts are mostly of one file.
	ws_id latest_id;
	struct ws_file_place latest;
};

/** Every rank of a large job reads the same few hundred files, so a file's ranks are kept as ranges. */
struct range {
	int first;
	int last;
};

static const struct ws_file_system unknown_file_system;

static void free_file(void *data)
{
	struct ws_file *file = data;
	g_array_unref(file->ranks);
	g_free(file);
}

ws_catalogue *ws_catalogue_new(void)
{
	ws_catalogue *catalogue = g_new0(ws_catalogue, 1);
	catalogue->files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_file);
	catalogue->file_systems = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	catalogue->strings = g_string_chunk_new(4096);
	return catalogue;
}

void ws_catalogue_free(ws_catalogue *catalogue)
{
	if (!catalogue)
		return;
	g_hash_table_unref(catalogue->files);
	g_hash_table_unref(catalogue->file_systems);
	g_string_chunk_free(catalogue->strings);
	g_free(catalogue);
}

static const char *keep(ws_catalogue *catalogue, const char *text)
{
	return text ? g_string_chunk_insert_const(catalogue->strings, text) : NULL;
}

static const struct ws_file_system *find_file_system(ws_catalogue *catalogue, const ws_run *node,
                                                     const struct ws_resource *resource)
{
	if (!resource)
		return &unknown_file_system;
	const char *type = ws_run_attribute(node, resource->id, WS_KEY_TYPE);
	const char *device = ws_run_attribute(node, resource->id, WS_KEY_DEVICE);
	struct ws_file_system *entry = g_hash_table_lookup(catalogue->file_systems, resource->name);
	if (!entry) {
		entry = g_new(struct ws_file_system, 1);
		*entry = (struct ws_file_system){
			.mount_point = keep(catalogue, resource->name),
			.type = keep(catalogue, type),
			.device = keep(catalogue, device),
		};
		g_hash_table_insert(catalogue->file_systems, (char *)entry->mount_point, entry);
	}
	if (g_strcmp0(entry->type, type) != 0)
		entry->type = NULL;
	if (g_strcmp0(entry->device, device) != 0)
		entry->device = NULL;
	return entry;
}

struct ws_file_place ws_catalogue_find(ws_catalogue *catalogue, const ws_run *node,
                                       const struct ws_resource *file)
{
	if (file->id == catalogue->latest_id)
		return catalogue->latest;
	const struct ws_file_system *file_system =
	        find_file_system(catalogue, node, ws_file_system_of(node, file));
	struct ws_file *entry = g_hash_table_lookup(catalogue->files, file->name);
	if (!entry) {
		entry = g_new(struct ws_file, 1);
		*entry = (struct ws_file){
			.path = g_string_chunk_insert(catalogue->strings, file->name),
			.file_system = file_system,
			.ranks = g_array_new(FALSE, FALSE, sizeof(struct range)),
		};
		g_hash_table_insert(catalogue->files, (char *)entry->path, entry);
	}
	if (entry->file_system != file_system)
		entry->file_system = &unknown_file_system;
	if (!entry->targets)
		entry->targets = keep(catalogue, ws_run_attribute(node, file->id, WS_KEY_TARGETS));

	catalogue->latest_id = file->id;
	catalogue->latest = (struct ws_file_place){ .file = entry, .file_system = file_system };
	return catalogue->latest;
}

/** The index of the first of @ranges that ends at @rank or later. */
static guint find_range(const GArray *ranges, int rank)
{
	guint low = 0;
	guint high = ranges->len;
	while (low < high) {
		guint middle = low + (high - low) / 2;
		if (g_array_index(ranges, struct range, middle).last < rank)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void add_rank(GArray *ranges, int rank)
{
	guint index = find_range(ranges, rank);
	struct range *before = index > 0 ? &g_array_index(ranges, struct range, index - 1) : NULL;
	struct range *after = index < ranges->len ? &g_array_index(ranges, struct range, index) : NULL;
	if (after && after->first <= rank)
		return;
	bool joins_before = before && before->last == rank - 1;
	bool joins_after = after && after->first - 1 == rank;
	if (joins_before && joins_after) {
		before->last = after->last;
		g_array_remove_index(ranges, index);
	} else if (joins_before) {
		before->last = rank;
	} else if (joins_after) {
		after->first = rank;
	} else {
		struct range alone = { rank, rank };
		g_array_insert_val(ranges, index, alone);
	}
}

void ws_file_add_user(struct ws_file *file, const ws_run *node, const struct ws_io_amount *amount)
{
	const struct ws_process *process = amount->thread->process;
	if (process->rank)
		add_rank(file->ranks, process->rank->number);
	if (process->role == WS_ROLE_ALL_RANKS)
		ws_attribute_integer(node, process->id, WS_KEY_ALL_RANKS, &file->all_ranks);
	if (amount->counter != WS_IO_READ_BYTES && amount->counter != WS_IO_WRITE_BYTES &&
	    amount->counter != WS_IO_MAPPED_BYTES)
		return;
	file->is_shared |= file->mover != WS_RUN && file->mover != process->id;
	file->is_shared |= process->role == WS_ROLE_ALL_RANKS && file->all_ranks != 1;
	file->mover = process->id;
}

char *ws_file_ranks(const struct ws_file *file)
{
	if (file->all_ranks > 0)
		return file->all_ranks > 1 ? g_strdup_printf("0-%" G_GINT64_FORMAT, file->all_ranks - 1)
		                           : g_strdup("0");
	GString *text = g_string_new(NULL);
	for (guint i = 0; i < file->ranks->len; i++) {
		const struct range *range = &g_array_index(file->ranks, struct range, i);
		g_string_append_printf(text, "%s%d", i ? "," : "", range->first);
		if (range->last != range->first)
			g_string_append_printf(text, "-%d", range->last);
	}
	return g_string_free(text, FALSE);
}

bool ws_file_has_sharing(const struct ws_file *file)
{
	return file->mover != WS_RUN && !g_str_equal(file->path, WS_FILE_OTHERS);
}
