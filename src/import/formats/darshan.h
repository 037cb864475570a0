// import/formats/darshan.h: the header that darshan-parser and darshan-dxt-parser both print.
#pragma once
#include "import/importer.h"
#include "import/io/io.h"

/** Read up to the header's first line. False if that isn't among the first few. */
bool ws_darshan_find_header(ws_input *input);

/** The survey of both formats. */
gboolean ws_darshan_survey(ws_input *input, GPtrArray *clues, GError **error);

/** Read the header, and tell @job what @clue took from it. */
void ws_darshan_begin(ws_input *input, const ws_clue *clue, ws_import_job *job);

/** Take what any comment @line may say: metadata, or that a module is incomplete. Fails at another log's
 * header. */
gboolean ws_darshan_comment(const ws_input *input, const char *line, ws_import_job *job, GError **error);

/** The module that a line of the list of regions names, as new text; else NULL. */
char *ws_darshan_listed_module(const char *line);

/** Parse a rank that the job can have, from @least on. */
gboolean ws_darshan_rank(const ws_input *input, const ws_clue *clue, const char *text, int least, int *rank,
                         GError **error);
