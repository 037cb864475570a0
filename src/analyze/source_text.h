// analyze/source_text.h: the text of a source file that a run refers to.
#pragma once
#include <glib.h>

/**
 * The lines of the file that was at @path when the program was built, without their line ends.
 *
 * Tries each of @maps ("OLD=NEW", ending with NULL; may be NULL) whose OLD is a folder above @path or the
 * path itself, and then @path. Takes the first regular file of a sane size whose text has the hash @sha256,
 * or any text if that is NULL. If there is none, @error says what is wrong with the first place tried.
 */
char **ws_source_text(const char *path, const char *sha256, const char *const *maps, GError **error);
