// import/archive.h: the files in a tar or zip archive.
#pragma once
#include "import/input.h"
#include "import/progress.h"

bool ws_is_archive(const char *head, size_t size);

/**
 * Call @take for each plain file in @packed, named "ARCHIVE/PATH". Its input, which is under @watch, lives
 * for the call. An archive that is only cut short is no failure, but sets @was_cut.
 */
gboolean ws_each_member(ws_input *packed, const struct ws_watch *watch,
                        gboolean (*take)(ws_input *member, void *data, GError **error), void *data,
                        bool *was_cut, GError **error);
