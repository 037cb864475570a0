// analyze/io/path_filter.h: the files that a user means by --path.
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct ws_path_filter ws_path_filter;

/**
 * @pattern is a file, a folder with all below it, or a glob for either. A relative one is taken from @folder
 * (which may be NULL), and unless it starts with "." or "..", from any other folder too.
 */
ws_path_filter *ws_path_filter_new(const char *pattern, const char *folder);
void ws_path_filter_free(ws_path_filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_path_filter, ws_path_filter_free)

/** A NULL @filter passes everything. */
bool ws_path_filter_passes(const ws_path_filter *filter, const char *path);
