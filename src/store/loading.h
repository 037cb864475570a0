// store/loading.h: a run from its folder: its summary in memory, and its nodes as parts to be opened.
#pragma once
#include "store/summarise.h"

/** The run in @folder, with its current tags and without a number. @reducer may be NULL. */
ws_run *ws_folder_load(const ws_folder *folder, const struct ws_reducer *reducer, enum ws_saving saving,
                       GError **error);
