// model/render.h: a table as text, CSV or JSON. Look at ferror() afterwards to learn of a failed write.
#pragma once
#include <stdio.h>

#include "model/table.h"

/** The zero value shows everything, plainly. */
struct ws_text_style {
	size_t rows; // Show only this many, and say how many are left out; 0 for all.
	int width;   // Shorten text to fit this many columns; 0 for no limit.
	bool colour;
};

/** What suits @stream: a terminal gets colour (unless NO_COLOR is set) and its width. COLUMNS overrides it.
 */
struct ws_text_style ws_text_style_for(FILE *stream);

/** For people: with units and bars, and the notes underneath. */
void ws_render_text(const ws_table *table, const struct ws_text_style *style, FILE *stream);

/** A header, unless rows were passed on, and every row. Text that a spreadsheet would take for a formula gets
 * a leading apostrophe. */
void ws_render_csv(const ws_table *table, FILE *stream);

/** An array with an object for every row. */
void ws_render_json(const ws_table *table, FILE *stream);

/** The same without the array's end, for a table that will forget these rows and get more. */
void ws_render_json_piece(const ws_table *table, FILE *stream);

/** The table's notes alone, one a line. */
void ws_render_notes(const ws_table *table, FILE *stream);

/** Whether @number is best written in full, as an integer. */
static inline bool ws_render_is_whole(double number)
{
	return __builtin_fabs(number) < 0x1p63 && number == __builtin_trunc(number);
}

/** Append a known @cell that holds no text, as CSV and JSON have it. */
void ws_render_number(GString *out, const struct ws_cell *cell, enum ws_column_type type);

/** Write and empty @out, once it is worth a write or @is_last. */
void ws_render_flush(GString *out, bool is_last, FILE *stream);
