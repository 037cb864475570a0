#include "record/io/files.h"

#include <string.h>

#include "record/io/lustre.h"

void ws_io_files_init(struct ws_io_files *files)
{
	files->by_hash = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	files->others = NULL;
}

void ws_io_files_clear(struct ws_io_files *files)
{
	g_hash_table_unref(files->by_hash);
	g_free(files->others);
}

struct ws_io_file *ws_io_files_others(struct ws_io_files *files)
{
	if (!files->others) {
		files->others = g_new0(struct ws_io_file, 1);
		files->others->id = ws_batch_resource(files->batch, files->host, WS_FILE, WS_FILE_OTHERS);
		files->others->is_others = true;
	}
	return files->others;
}

static bool is_full(const struct ws_io_files *files)
{
	return g_hash_table_size(files->by_hash) >= files->budget;
}

struct ws_io_file *ws_io_files_find(struct ws_io_files *files, uint64_t hash)
{
	struct ws_io_file *file = g_hash_table_lookup(files->by_hash, &hash);
	if (!file && (hash < WS_IO_SPECIAL_FILES || is_full(files)))
		return ws_io_files_others(files);
	return file;
}

static struct ws_io_file *add(struct ws_io_files *files, uint64_t hash, const char *path,
                              const struct ws_io_text *text)
{
	struct ws_io_file *file = ws_io_files_find(files, hash);
	if (file && (file->is_others || text->block_size == 0 || text->block_size == file->block_size))
		return file;
	ws_id parent = ws_mounts_parent(files->mounts, path, text->device, text->block_size);
	if (!file) {
		file = g_new0(struct ws_io_file, 1);
		file->hash = hash;
		file->id = ws_batch_resource(files->batch, parent, WS_FILE, path);
		g_hash_table_add(files->by_hash, file);
	}
	file->block_size = text->block_size;
	return file;
}

struct ws_io_file *ws_io_files_learn(struct ws_io_files *files, enum ws_io_text_kind kind,
                                     const struct ws_io_text *text, const uint8_t *body)
{
	if (kind == WS_IO_TEXT_LAYOUT) {
		struct ws_io_file *file = ws_io_files_find(files, text->file);
		if (file && !file->is_others)
			ws_lustre_describe(files->batch, file->id, body, text->size);
		return file;
	}
	g_autofree char *path = g_strndup((const char *)body, text->size);
	if (kind == WS_IO_TEXT_NAME)
		return add(files, text->file, path, text);
	if (path[0] != '/')
		return ws_io_files_others(files);
	g_autofree char *resolved = ws_links_resolve(files->links, path);
	return add(files, ws_io_hash(resolved, strlen(resolved)), resolved, text);
}
