#include "record/node/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <unistd.h>

#include "model/model.h"
#include "record/node/text.h"

#define MOST_OPEN_FILES 256
#define LISTING_LIFE (5 * WS_NS_PER_S)
#define EMPTY_LISTING_LIFE (WS_NS_PER_S / 2)
#define MOUNTS_PATH "proc/self/mountinfo"

struct ws_files {
	char *root;
	bool live;
	size_t most_open;
	GHashTable *descriptors; // By path.
	GHashTable *listings;    // Path to struct listing.
	char *buffer;
	size_t capacity;
	GArray *mounts;
	GStringChunk *mount_strings;
};

struct listing {
	GPtrArray *names;
	int error;
	int64_t expires;
};

static void close_descriptor(void *descriptor)
{
	close(GPOINTER_TO_INT(descriptor));
}

static void free_listing(void *data)
{
	struct listing *listing = data;
	g_clear_pointer(&listing->names, g_ptr_array_unref);
	g_free(listing);
}

ws_files *ws_files_new(const char *root)
{
	ws_files *files = g_new0(ws_files, 1);
	files->live = !root || g_str_equal(root, "/");
	files->root = files->live ? g_strdup("/") : g_strconcat(root, "/", NULL);
	// The recorder needs most of its descriptors for perf events.
	files->most_open = MIN(MOST_OPEN_FILES, getdtablesize() / 8);
	files->descriptors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_descriptor);
	files->listings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_listing);
	files->capacity = 16384;
	files->buffer = g_malloc(files->capacity);
	files->mounts = g_array_new(FALSE, FALSE, sizeof(struct ws_mount));
	files->mount_strings = g_string_chunk_new(4096);
	return files;
}

void ws_files_free(ws_files *files)
{
	if (!files)
		return;
	g_free(files->root);
	g_hash_table_unref(files->descriptors);
	g_hash_table_unref(files->listings);
	g_free(files->buffer);
	g_array_unref(files->mounts);
	g_string_chunk_free(files->mount_strings);
	g_free(files);
}

bool ws_files_are_live(const ws_files *files)
{
	return files->live;
}

static int open_under_root(const ws_files *files, const char *path)
{
	g_autofree char *whole = g_strconcat(files->root, path, NULL);
	return open(whole, O_RDONLY | O_CLOEXEC);
}

// The kernel hands out a long file a page at a time, so only an empty read marks its end.
static char *read_whole(ws_files *files, int descriptor)
{
	size_t length = 0;
	for (;;) {
		if (length + 1 == files->capacity) {
			files->capacity *= 2;
			files->buffer = g_realloc(files->buffer, files->capacity);
		}
		ssize_t count =
		        pread(descriptor, files->buffer + length, files->capacity - length - 1, length);
		if (count < 0 && errno == EINTR)
			continue;
		if (count < 0)
			return NULL;
		if (count == 0)
			break;
		length += count;
	}
	files->buffer[length] = '\0';
	return files->buffer;
}

static char *open_and_read(ws_files *files, const char *path, bool keep_open)
{
	int descriptor = open_under_root(files, path);
	if (descriptor < 0)
		return NULL;
	char *text = read_whole(files, descriptor);
	int error = errno;
	if (text && keep_open)
		g_hash_table_insert(files->descriptors, g_strdup(path), GINT_TO_POINTER(descriptor));
	else
		close(descriptor);
	errno = error;
	return text;
}

char *ws_files_read_once(ws_files *files, const char *path)
{
	return open_and_read(files, path, false);
}

char *ws_files_read(ws_files *files, const char *path)
{
	void *descriptor = NULL;
	if (g_hash_table_lookup_extended(files->descriptors, path, NULL, &descriptor)) {
		char *text = read_whole(files, GPOINTER_TO_INT(descriptor));
		if (text)
			return text;
		// The device may have been removed, and another added under its name.
		g_hash_table_remove(files->descriptors, path);
	}
	// An ordinary file, unlike the kernel's, goes on giving its old text after it is replaced.
	bool keep_open = files->live && g_hash_table_size(files->descriptors) < files->most_open;
	return open_and_read(files, path, keep_open);
}

double ws_files_number(ws_files *files, const char *folder, const char *name)
{
	g_autofree char *path = g_strconcat(folder, "/", name, NULL);
	char *text = ws_files_read(files, path);
	if (!text)
		return NAN;
	errno = EINVAL;
	return ws_text_number(&text);
}

GPtrArray *ws_files_list(ws_files *files, const char *path)
{
	g_autofree char *whole = g_strconcat(files->root, path, NULL);
	DIR *folder = opendir(whole);
	if (!folder)
		return NULL;
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (entry->d_name[0] != '.')
			g_ptr_array_add(names, g_strdup(entry->d_name));
	}
	closedir(folder);
	return names;
}

const GPtrArray *ws_files_list_cached(ws_files *files, const char *path, int64_t now)
{
	struct listing *listing = g_hash_table_lookup(files->listings, path);
	if (!listing || now >= listing->expires) {
		listing = g_new0(struct listing, 1);
		listing->names = ws_files_list(files, path);
		listing->error = errno;
		bool empty = !listing->names || listing->names->len == 0;
		listing->expires = now + (empty ? EMPTY_LISTING_LIFE : LISTING_LIFE);
		g_hash_table_insert(files->listings, g_strdup(path), listing);
	}
	errno = listing->error;
	return listing->names;
}

static bool mounts_may_have_changed(const ws_files *files)
{
	void *descriptor = NULL;
	if (!g_hash_table_lookup_extended(files->descriptors, MOUNTS_PATH, NULL, &descriptor))
		return true;
	struct pollfd change = { .fd = GPOINTER_TO_INT(descriptor), .events = POLLPRI };
	return poll(&change, 1, 0) != 0;
}

// Spaces and the like are written as octal escapes.
static const char *keep_unescaped(ws_files *files, const char *word)
{
	g_autofree char *plain = g_strcompress(word);
	return g_string_chunk_insert(files->mount_strings, plain);
}

// ID PARENT DEVICE ROOT POINT OPTIONS [TAG]... - TYPE SOURCE OPTIONS
static void add_mount(ws_files *files, char *line)
{
	char *rest = strstr(line, " - ");
	if (!rest)
		return;
	ws_text_skip(&line, 3);
	const char *root = ws_text_word(&line);
	const char *point = ws_text_word(&line);
	ws_text_skip(&rest, 1);
	const char *type = ws_text_word(&rest);
	ws_text_skip(&rest, 1);
	const char *options = ws_text_word(&rest);
	if (!root || !point || !type)
		return;

	struct ws_mount mount = {
		.root = keep_unescaped(files, root),
		.point = keep_unescaped(files, point),
		.type = keep_unescaped(files, type),
		.options = keep_unescaped(files, options ? options : ""),
	};
	g_array_append_val(files->mounts, mount);
}

const GArray *ws_files_mounts(ws_files *files)
{
	if (!mounts_may_have_changed(files))
		return files->mounts;
	g_array_set_size(files->mounts, 0);
	g_string_chunk_clear(files->mount_strings);
	char *text = ws_files_read(files, MOUNTS_PATH);
	for (char *line; (line = ws_text_line(&text));)
		add_mount(files, line);
	return files->mounts;
}

bool ws_files_has_mount(ws_files *files, const char *type)
{
	const GArray *mounts = ws_files_mounts(files);
	for (guint i = 0; i < mounts->len; i++) {
		if (g_str_equal(g_array_index(mounts, struct ws_mount, i).type, type))
			return true;
	}
	return false;
}
