// A folder of the test's own, and files in it.
#pragma once
#include <glib.h>

/** Make a fresh folder the current one. Returns its path, which lives until ws_scratch_leave(). */
const char *ws_scratch_enter(void);
void ws_scratch_leave(void);

/** Write an executable file, with any folders that it needs. */
void ws_scratch_file(const char *path, const char *contents);

/** Split @text as a shell would; it may be empty. */
char **ws_words(const char *text);
