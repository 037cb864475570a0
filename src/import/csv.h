// import/csv.h: CSV as programs write it and as people save it.
//
// Commas, semicolons or tabs; quotes; blanks around fields; title lines before the header; blank rows; and
// decimal commas where the separator is something else.
#pragma once
#include "import/input.h"

typedef struct ws_csv ws_csv;

/**
 * Read up to the first row that @is_first accepts with some separator, and stay on it. That is usually the
 * header. NULL if there is none among the first 30 lines. @input must outlive the reader.
 */
ws_csv *ws_csv_open(ws_input *input, bool (*is_first)(const ws_csv *csv));
void ws_csv_free(ws_csv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_csv, ws_csv_free)

/** Go to the next row that isn't blank or the first row again. False at the end, or with @error set. */
bool ws_csv_next(ws_csv *csv, GError **error);

/** How many fields the current row has. */
int ws_csv_size(const ws_csv *csv);

/** The same, without the empty ones at its end. */
int ws_csv_filled_size(const ws_csv *csv);

/** A field of the current row; "" if the row has no such column, or @column is -1. */
const char *ws_csv_field(const ws_csv *csv, int column);

/** The same for a field that names something, without the ".0" that some programs give a whole number. */
const char *ws_csv_name(const ws_csv *csv, int column);

/** The first column of the current row that holds @name, in any letter case and perhaps after "#"; or -1. */
int ws_csv_find(const ws_csv *csv, const char *name);

/** A field as a number: see import/words.h. The error names the line, the column's heading and the value. */
gboolean ws_csv_number(const ws_csv *csv, int column, double *value, GError **error);
gboolean ws_csv_integer(const ws_csv *csv, int column, int64_t *value, GError **error);
gboolean ws_csv_seconds(const ws_csv *csv, int column, int64_t *nanoseconds, GError **error);

/** A number where only whole ones are due, so that "8.000" or "8,000" is refused as having a thousands
 * separator. */
gboolean ws_csv_count(const ws_csv *csv, int column, double *value, GError **error);

/** A time of day, in seconds since 1970. One that a spreadsheet has rounded to a few digits is refused. */
gboolean ws_csv_time(const ws_csv *csv, int column, int64_t *time, GError **error);
