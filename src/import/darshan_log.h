// import/darshan_log.h: a binary Darshan log, as the text that Darshan's own two parsers make of it.
#pragma once
#include "import/input.h"

bool ws_is_darshan_log(const char *head, size_t size);
bool ws_darshan_parsers_exist(void);

/** Call @take with each parser's output, which has the name of @log. @folder is for temporary files. */
gboolean ws_each_darshan_text(ws_input *log, const char *folder,
                              gboolean (*take)(ws_input *text, void *data, GError **error), void *data,
                              GError **error);
