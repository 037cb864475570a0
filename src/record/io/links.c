#include "record/io/links.h"

#include <stdbool.h>
#include <string.h>

#define MOST_FOLLOWED 40 // As in the kernel.

GHashTable *ws_links_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

// Links in /proc lead elsewhere for each process that reads them.
static const char *target_of(GHashTable *links, const char *folder)
{
	void *target = NULL;
	if (!links || g_str_has_prefix(folder, "/proc/") ||
	    g_hash_table_lookup_extended(links, folder, NULL, &target))
		return target;
	target = g_file_read_link(folder, NULL);
	g_hash_table_insert(links, g_strdup(folder), target);
	return target;
}

static void go_up(GString *path)
{
	if (path->len > 0)
		g_string_truncate(path, strrchr(path->str, '/') - path->str);
}

// The root is the empty @path.
static void walk(GHashTable *links, GString *path, const char *rest, bool is_folder, int *followed)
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

char *ws_links_resolve(GHashTable *links, const char *typed)
{
	GString *path = g_string_sized_new(strlen(typed));
	int followed = 0;
	walk(links, path, typed, false, &followed);
	if (path->len == 0)
		g_string_append_c(path, '/');
	return g_string_free(path, FALSE);
}
