#include "analyze/io/path_filter.h"

#include <fnmatch.h>
#include <string.h>

#define GLOB_CHARACTERS "*?[\\"

/** A name may have brackets or stars of its own, so a pattern is tried both ways. */
struct pattern {
	char *literal; // NULL if this pattern isn't used.
	char *glob;    // NULL if it has nothing of a glob.
};

struct ws_path_filter {
	struct pattern absolute;
	struct pattern anywhere;
};

static char *escape_for_glob(const char *text)
{
	GString *escaped = g_string_new(NULL);
	for (; *text; text++) {
		if (strchr(GLOB_CHARACTERS, *text))
			g_string_append_c(escaped, '\\');
		g_string_append_c(escaped, *text);
	}
	return g_string_free(escaped, FALSE);
}

static struct pattern resolve(const char *pattern, const char *folder)
{
	g_autofree char *escaped = escape_for_glob(folder);
	return (struct pattern){
		.literal = g_canonicalize_filename(pattern, folder),
		.glob = strpbrk(pattern, GLOB_CHARACTERS) ? g_canonicalize_filename(pattern, escaped) : NULL,
	};
}

static bool starts_from_folder(const char *pattern)
{
	g_autofree char *first = g_strndup(pattern, strcspn(pattern, "/"));
	return g_str_equal(first, ".") || g_str_equal(first, "..");
}

ws_path_filter *ws_path_filter_new(const char *pattern, const char *folder)
{
	ws_path_filter *filter = g_new0(ws_path_filter, 1);
	if (g_path_is_absolute(pattern)) {
		filter->absolute = resolve(pattern, "/");
		return filter;
	}
	if (folder && g_path_is_absolute(folder))
		filter->absolute = resolve(pattern, folder);
	if (!starts_from_folder(pattern))
		filter->anywhere = resolve(pattern, "/");
	return filter;
}

void ws_path_filter_free(ws_path_filter *filter)
{
	if (!filter)
		return;
	g_free(filter->absolute.literal);
	g_free(filter->absolute.glob);
	g_free(filter->anywhere.literal);
	g_free(filter->anywhere.glob);
	g_free(filter);
}

static bool is_at_or_below(const char *path, const char *top)
{
	if (!g_str_has_prefix(path, top))
		return false;
	char next = path[strlen(top)];
	return next == '\0' || next == '/' || g_str_equal(top, "/");
}

static bool matches(const struct pattern *pattern, const char *path)
{
	if (pattern->literal && is_at_or_below(path, pattern->literal))
		return true;
	return pattern->glob && fnmatch(pattern->glob, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

bool ws_path_filter_passes(const ws_path_filter *filter, const char *path)
{
	if (!filter || matches(&filter->absolute, path))
		return true;
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		if (matches(&filter->anywhere, slash))
			return true;
	}
	return false;
}
