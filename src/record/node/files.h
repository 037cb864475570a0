// record/node/files.h: reading /proc and /sys, under a root that can be replaced.
//
// Paths are relative to the root: "proc/stat".
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct ws_files ws_files;

/** @root is NULL for "/". */
ws_files *ws_files_new(const char *root);
void ws_files_free(ws_files *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_files, ws_files_free)

/** Whether the files describe the running kernel, so that system calls may stand in for them. */
bool ws_files_are_live(const ws_files *files);

/**
 * The text of @path, or NULL with errno set. The caller may change it; it lasts until the next read.
 * The descriptor stays open, so use this for files that are read again and again.
 */
char *ws_files_read(ws_files *files, const char *path);

/** The same, keeping nothing open. */
char *ws_files_read_once(ws_files *files, const char *path);

/** The number that the file @name in @folder starts with, or NAN with errno set. Keeps it open. */
double ws_files_number(ws_files *files, const char *folder, const char *name);

/** The names in the folder @path, or NULL with errno set. Free the array. */
GPtrArray *ws_files_list(ws_files *files, const char *path);

/**
 * The same for a folder that seldom changes: the answer may be a few seconds older than @now. It belongs to
 * @files, and lasts until that folder is asked for again.
 */
const GPtrArray *ws_files_list_cached(ws_files *files, const char *path, int64_t now);

struct ws_mount {
	const char *root; // The folder of the file system that is seen at the mount point.
	const char *point;
	const char *type;
	const char *options; // The file system's own, separated by commas.
};

/** What is mounted now, as struct ws_mount. It belongs to @files, and lasts until the next call. */
const GArray *ws_files_mounts(ws_files *files);

bool ws_files_has_mount(ws_files *files, const char *type);
