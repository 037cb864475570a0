// Importing a text, and reading the views of the run that it gives.
#pragma once
#include "analyze/views/view.h"
#include "import/importer.h"

/** Each property is tried with the seeds from 1 to this. */
#define WS_SEEDS 60

/** The runs of @text, after asserting that it is recognised as @format and is read without an error. */
GPtrArray *ws_runs_of(const char *format, const char *text);

/** The one run of @text. */
ws_run *ws_run_of(const char *format, const char *text);

/** Assert that @text is refused, with a message that has its @line and @words. */
void ws_assert_refused(const char *format, const char *text, int line, const char *words);

/** Assert that @text can be cut anywhere after @first bytes, and that @amount then never exceeds the whole's.
 */
void ws_assert_survives_cuts(const char *format, const char *text, size_t first,
                             double (*amount)(const ws_run *run));

/** @options may be NULL. */
ws_table *ws_table_of(const ws_run *run, const char *view, const struct ws_view_options *options);

/** NULL or NAN if unknown. */
const char *ws_text_at(const ws_table *table, size_t row, const char *column);
double ws_number_at(const ws_table *table, size_t row, const char *column);

/** The only row whose @column is @text. */
size_t ws_row_with(const ws_table *table, const char *column, const char *text);

double ws_column_sum(const ws_table *table, const char *column);

/** New text that begins with a letter and ends in @number, with some of the @awkward characters between. */
char *ws_random_name(GRand *random, const char *awkward, int number);

/** Any finite number, of any size and sign. */
double ws_random_value(GRand *random);
