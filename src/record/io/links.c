#include "record/io/links.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#define MOST_FOLLOWED 40 // As in the kernel.
#define MOST_FOLDERS 100000

struct ws_links {
	int64_t since;       // Microseconds, UTC.
	GHashTable *folders; // A set of those that are none, so that no file server is asked twice.
	GHashTable *targets;
};

ws_links *ws_links_new(void)
{
	ws_links *links = g_new(ws_links, 1);
	*links = (ws_links){
		.since = g_get_real_time(),
		.folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	return links;
}

void ws_links_free(ws_links *links)
{
	g_hash_table_unref(links->folders);
	g_hash_table_unref(links->targets);
	g_free(links);
}

void ws_links_refresh(ws_links *links)
{
	g_hash_table_remove_all(links->targets);
	if (g_hash_table_size(links->folders) > MOST_FOLDERS)
		g_hash_table_remove_all(links->folders);
}

static char *read_old_link(const ws_links *links, const char *path)
{
	g_autofree char *target = g_file_read_link(path, NULL);
	struct stat status;
	bool is_old = target && lstat(path, &status) == 0 &&
	              status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000 < links->since;
	return is_old ? g_steal_pointer(&target) : NULL;
}

// Links in /proc lead elsewhere for each process that reads them.
static const char *target_of(ws_links *links, const char *folder)
{
	if (!links || g_str_has_prefix(folder, "/proc/") || g_hash_table_contains(links->folders, folder))
		return NULL;
	char *target = g_hash_table_lookup(links->targets, folder);
	if (target)
		return target;
	target = read_old_link(links, folder);
	if (target)
		g_hash_table_insert(links->targets, g_strdup(folder), target);
	else
		g_hash_table_add(links->folders, g_strdup(folder));
	return target;
}

static void go_up(GString *path)
{
	if (path->len > 0)
		g_string_truncate(path, strrchr(path->str, '/') - path->str);
}

// The root is the empty @path.
static void walk(ws_links *links, GString *path, const char *rest, bool is_folder, int *followed)
{
	if (rest[0] == '/')
		g_string_truncate(path, 0);
	for (rest += strspn(rest, "/"); *rest; rest += strspn(rest, "/")) {
		const char *name = rest;
		size_t length = strcspn(name, "/");
		rest += length;
		if (length <= 2 && strncmp(name, "..", length) == 0) {
			if (length == 2)
				go_up(path);
			continue;
		}
		g_string_append_len(g_string_append_c(path, '/'), name, (gssize)length);
		const char *target = *rest || is_folder ? target_of(links, path->str) : NULL;
		if (target && ++*followed <= MOST_FOLLOWED) {
			go_up(path);
			walk(links, path, target, true, followed);
		}
	}
}

char *ws_links_resolve(ws_links *links, const char *typed)
{
	GString *path = g_string_sized_new(strlen(typed));
	int followed = 0;
	walk(links, path, typed, false, &followed);
	if (path->len == 0)
		g_string_append_c(path, '/');
	return g_string_free(path, FALSE);
}
