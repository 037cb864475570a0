// analyze/imported/text.h: the summary's lines on an imported run.
#pragma once
#include "analyze/overview.h"
#include "analyze/screen.h"

/** Append a section, with a heading in @tone, for each of I/O, profile and results that the run has. */
void ws_imported_append_text(const ws_overview *overview, enum ws_tone tone, GString *out);

/** The views that have something to show, as new text such as "files, io, ranks". */
char *ws_imported_views(const ws_overview *overview);
