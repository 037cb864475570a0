// symbols/debug_file.h: finding separate debug files on local disks.
#pragma once
#include "symbols/file.h"

/** The debug file of @file, by build id or by debug link, and checked to be its own; or NULL. */
ws_file *ws_debug_file_find(struct ws_file_pool *pool, ws_file *file);

/** The file with @build_id that dwz moved part of @file's DWARF to, and that @file calls @name; or NULL. */
ws_file *ws_debug_file_find_shared(struct ws_file_pool *pool, const ws_file *file, const char *name,
                                   const char *build_id);
