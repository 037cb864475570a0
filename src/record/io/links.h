// record/io/links.h: giving a path that a program typed the form in which the kernel names open files.
#pragma once
#include <glib.h>

/** A memory of which folders are symbolic links. Empty it now and then, since they can change. */
GHashTable *ws_links_new(void);

/**
 * The absolute @typed without "." and "..", and with the links among its folders followed, unless @links is
 * NULL. Its last component stays, as it does for unlink() and lstat().
 */
char *ws_links_resolve(GHashTable *links, const char *typed);
