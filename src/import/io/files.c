#include <inttypes.h>
#include <string.h>

#include "import/io/parts.h"
#include "model/format.h"
#include "model/names.h"

#define NOT_KNOWN "UNKNOWN"

void ws_import_file_free(void *data)
{
	ws_import_file *file = data;
	g_free(file->path);
	g_free(file->mount_point);
	g_free(file->type);
	g_clear_pointer(&file->resources, g_hash_table_unref);
	ws_stripes_clear(&file->stripes);
	g_free(file->listed_targets);
	g_free(file);
}

ws_import_file *ws_import_file_at(ws_import_job *job, const char *path)
{
	static const char *const streams[] = { "<STDIN>", "<STDOUT>", "<STDERR>", WS_STREAM_UNKNOWN, NULL };
	struct ws_import_io *io = ws_import_io_of(job);
	ws_import_file *file = g_hash_table_lookup(io->files_by_path, path);
	if (file)
		return file;
	file = g_new0(ws_import_file, 1);
	file->path = g_strdup(path);
	file->is_stream = g_strv_contains(streams, path);
	g_ptr_array_add(io->files, file);
	g_hash_table_insert(io->files_by_path, file->path, file);
	g_clear_pointer(&io->files_by_base, g_hash_table_unref);
	return file;
}

static const char *base_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

static GHashTable *index_by_base(const GPtrArray *files)
{
	GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < files->len; i++) {
		ws_import_file *file = files->pdata[i];
		const char *base = base_of(file->path);
		g_hash_table_insert(index, (char *)base, g_hash_table_contains(index, base) ? NULL : file);
	}
	return index;
}

ws_import_file *ws_import_file_find(ws_import_job *job, const char *path)
{
	struct ws_import_io *io = job->io;
	if (!io)
		return NULL;
	ws_import_file *file = g_hash_table_lookup(io->files_by_path, path);
	if (file)
		return file;
	g_autofree char *rooted = g_canonicalize_filename(path, "/");
	if (g_path_is_absolute(path))
		return g_hash_table_lookup(io->files_by_path, rooted);
	if (!io->files_by_base)
		io->files_by_base = index_by_base(io->files);
	file = g_hash_table_lookup(io->files_by_base, base_of(rooted));
	return file && g_str_has_suffix(file->path, rooted) ? file : NULL;
}

void ws_import_file_mount(ws_import_file *file, const char *mount_point, const char *type)
{
	if (file->resource || g_str_equal(mount_point, NOT_KNOWN))
		return;
	ws_import_offer(&file->mount_point, mount_point);
	ws_import_offer(&file->type, g_str_equal(type, NOT_KNOWN) ? NULL : type);
}

static ws_id write_file(ws_batch *batch, const ws_import_file *file, ws_id host)
{
	if (file->is_stream)
		return ws_batch_resource(batch, host, WS_STREAM, file->path);
	ws_id parent =
	        file->mount_point ? ws_batch_resource(batch, host, WS_FILE_SYSTEM, file->mount_point) : host;
	if (file->mount_point && file->type)
		ws_batch_attribute(batch, parent, WS_KEY_TYPE, file->type);
	return ws_batch_resource(batch, parent, WS_FILE, file->path);
}

ws_id ws_import_file_resource(ws_import_job *job, ws_import_file *file, int rank)
{
	ws_id host = ws_import_rank_host(job, rank);
	if (!file->resource) {
		file->host = host;
		file->resource = write_file(job->batch, file, host);
	}
	if (host == file->host)
		return file->resource;
	if (!file->resources)
		file->resources = g_hash_table_new(NULL, NULL);
	ws_id id = GPOINTER_TO_SIZE(g_hash_table_lookup(file->resources, GSIZE_TO_POINTER(host)));
	if (!id) {
		id = write_file(job->batch, file, host);
		g_hash_table_insert(file->resources, GSIZE_TO_POINTER(host), GSIZE_TO_POINTER(id));
	}
	return id;
}

void ws_stripes_clear(ws_stripes *stripes)
{
	if (stripes->layout)
		g_string_free(stripes->layout, TRUE);
	g_clear_pointer(&stripes->targets, g_array_unref);
	g_free(stripes->component);
	*stripes = (ws_stripes){ 0 };
}

void ws_stripes_component(ws_stripes *stripes, int64_t start, int64_t stripe_size)
{
	g_free(stripes->component);
	stripes->component = g_strdup_printf("%" PRId64 ":%" PRId64 ":", start, stripe_size);
}

/** Keeps @targets ascending, each once. */
static void insert_target(GArray *targets, int target)
{
	guint low = 0;
	for (guint high = targets->len; low < high;) {
		guint middle = (low + high) / 2;
		if (g_array_index(targets, int, middle) < target)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == targets->len || g_array_index(targets, int, low) != target)
		g_array_insert_val(targets, low, target);
}

void ws_stripes_target(ws_stripes *stripes, int64_t target)
{
	if (target < 0 || target > G_MAXUINT16)
		return;
	if (!stripes->targets)
		stripes->targets = g_array_new(FALSE, FALSE, sizeof(int));
	insert_target(stripes->targets, (int)target);
	if (stripes->component) {
		stripes->layout =
		        stripes->layout ? g_string_append_c(stripes->layout, ';') : g_string_new(NULL);
		g_string_append_printf(stripes->layout, "%s%d", stripes->component, (int)target);
		g_clear_pointer(&stripes->component, g_free);
	} else if (stripes->layout) {
		g_string_append_printf(stripes->layout, ",%d", (int)target);
	}
}

static char *ranges_of(const GArray *targets)
{
	return ws_format_ranges((const int *)targets->data, targets->len);
}

static void take_stripes(ws_import_file *file, ws_stripes *stripes, enum ws_stripes_origin origin)
{
	if (origin == WS_STRIPES_LISTED && !file->listed_targets)
		file->listed_targets = ranges_of(stripes->targets);
	if (origin > file->origin) {
		ws_stripes earlier = file->stripes;
		file->stripes = *stripes;
		file->origin = origin;
		*stripes = earlier;
	} else if (origin == file->origin && origin == WS_STRIPES_TOUCHED) {
		for (guint i = 0; i < stripes->targets->len; i++)
			insert_target(file->stripes.targets, g_array_index(stripes->targets, int, i));
	}
}

void ws_import_file_stripes(ws_import_file *file, ws_stripes *stripes, enum ws_stripes_origin origin)
{
	if (file && stripes->targets)
		take_stripes(file, stripes, origin);
	ws_stripes_clear(stripes);
}

static void describe(ws_batch *batch, const ws_import_file *file, ws_id resource)
{
	g_autofree char *targets = ranges_of(file->stripes.targets);
	ws_batch_attribute(batch, resource, WS_KEY_TARGETS, targets);
	if (file->stripes.layout)
		ws_batch_attribute(batch, resource, WS_KEY_LAYOUT, file->stripes.layout->str);
	if (file->listed_targets && !g_str_equal(file->listed_targets, targets))
		ws_batch_attribute(batch, resource, WS_KEY_LISTED_TARGETS, file->listed_targets);
}

void ws_import_files_finish(ws_import_job *job)
{
	for (guint i = 0; i < job->io->files->len; i++) {
		const ws_import_file *file = job->io->files->pdata[i];
		if (!file->origin || !file->resource)
			continue;
		describe(job->batch, file, file->resource);
		g_autoptr(GList) others = file->resources ? g_hash_table_get_values(file->resources) : NULL;
		for (const GList *other = others; other; other = other->next)
			describe(job->batch, file, GPOINTER_TO_SIZE(other->data));
		ws_import_flush(job);
	}
}
