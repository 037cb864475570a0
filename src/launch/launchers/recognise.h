// launch/launchers/recognise.h: telling which launcher a file is.
#pragma once
#include "launch/launchers/plan.h"

/** Whether @path, which leads to @file, is a launcher's binary. */
bool ws_is_launcher(const char *path, const char *file);

/** Which launcher the binary @file is, or NULL for one whose options we can't read. */
const struct ws_launcher *ws_launcher_of(const char *file);
