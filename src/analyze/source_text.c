#include "analyze/source_text.h"

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "model/error.h"

#define MAX_SOURCE_BYTES (32 << 20)

/** Where @map puts @path, or NULL if it doesn't apply. */
static char *apply_map(const char *map, const char *path)
{
	const char *equals = strchr(map, '=');
	size_t length = equals - map;
	while (length > 0 && map[length - 1] == '/')
		length--;
	if (strncmp(path, map, length) != 0 || (path[length] != '/' && path[length] != '\0'))
		return NULL;
	return g_build_filename(equals + 1, path + length, NULL);
}

static gboolean check_file(const char *path, GError **error)
{
	// A run may come from anywhere, and reading a FIFO or a device might never end.
	struct stat status;
	if (stat(path, &status) != 0)
		return ws_fail_errno(error, "%s", path);
	if (!S_ISREG(status.st_mode) || status.st_size == 0)
		return ws_fail(error, WS_ERROR_FORMAT, "%s is empty or not a regular file", path);
	if (status.st_size > MAX_SOURCE_BYTES)
		return ws_fail(error, WS_ERROR_FORMAT, "%s is too large to be source code", path);
	return TRUE;
}

static char **split_lines(const char *text, size_t size)
{
	GPtrArray *lines = g_ptr_array_new();
	const char *end = text + size;
	while (text < end) {
		const char *newline = memchr(text, '\n', end - text);
		size_t length = (newline ? newline : end) - text;
		bool carriage_return = length > 0 && text[length - 1] == '\r';
		g_ptr_array_add(lines, g_strndup(text, length - carriage_return));
		text += length + 1;
	}
	g_ptr_array_add(lines, NULL);
	return (char **)g_ptr_array_free(lines, FALSE);
}

static char **read_lines(const char *path, const char *sha256, GError **error)
{
	g_autofree char *text = NULL;
	size_t size;
	if (!check_file(path, error) || !g_file_get_contents(path, &text, &size, error))
		return NULL;
	g_autofree char *found = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text, size);
	if (sha256 && g_ascii_strcasecmp(found, sha256) != 0) {
		ws_fail(error, WS_ERROR_FORMAT, "%s has changed since the run (its SHA-256 differs)", path);
		return NULL;
	}
	return split_lines(text, size);
}

char **ws_source_text(const char *path, const char *sha256, const char *const *maps, GError **error)
{
	g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
	for (; maps && *maps; maps++) {
		char *place = apply_map(*maps, path);
		if (place)
			g_ptr_array_add(places, place);
	}
	g_ptr_array_add(places, g_strdup(path));

	g_autoptr(GError) first_error = NULL;
	for (guint i = 0; i < places->len; i++) {
		char **lines = read_lines(places->pdata[i], sha256, i == 0 ? &first_error : NULL);
		if (lines)
			return lines;
	}
	g_propagate_error(error, g_steal_pointer(&first_error));
	return NULL;
}
