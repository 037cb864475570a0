// analyze/io/io_text.h: the summary's lines on I/O.
#pragma once
#include "analyze/io/io_facts.h"
#include "analyze/screen.h"

/** Whether there was more I/O than starting a program takes. */
bool ws_io_is_notable(const ws_io_facts *facts);

/** Append a heading in @tone, and the costliest files if their time matters. @working counts all working
 * threads. */
void ws_io_append_text(const ws_io_facts *facts, guint working, enum ws_tone tone, GString *out);

/** Append one file's line. */
void ws_io_append_file(const struct ws_costly_file *file, GString *out);

/** Add new strings to @lines for the summary's list of what wasn't measured. */
void ws_io_add_gap_lines(const ws_io_facts *facts, GPtrArray *lines);
