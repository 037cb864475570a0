// model/table.h: the one type that is shown to a person: typed columns with units.
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum ws_column_type {
	WS_TEXT,
	WS_INTEGER,
	WS_NUMBER,
	WS_SECONDS,
	WS_BYTES,
	WS_SHARE, // A fraction of 1; a percentage in text.
	WS_TIME,  // UTC nanoseconds; seconds since 1970 in CSV and JSON.
	WS_LIST,  // Of integers; an array in JSON, ranges such as "0-3,8" elsewhere.
};

struct ws_column {
	const char *name;
	enum ws_column_type type;
	bool bar;       // In text, draw a bar beside a WS_SHARE.
	bool data_only; // Leave it out of text, which has one screen's width.
	bool keep_tail; // In text, shorten a long value from its start rather than its end.
};

/** The zero value is "unknown", which is never shown as 0. */
struct ws_cell {
	bool known;
	union {
		const char *text; // WS_TEXT; WS_LIST, as ranges.
		int64_t integer;  // WS_INTEGER, WS_TIME
		double number;    // WS_NUMBER, WS_SECONDS, WS_BYTES, WS_SHARE
	};
};

#define WS_UNKNOWN ((struct ws_cell){ .known = false })

/** Unknown if NULL. */
static inline struct ws_cell ws_text(const char *text)
{
	return (struct ws_cell){ .known = text != NULL, .text = text };
}

static inline struct ws_cell ws_integer(int64_t integer)
{
	return (struct ws_cell){ .known = true, .integer = integer };
}

/** Unknown unless finite. */
static inline struct ws_cell ws_number(double number)
{
	return (struct ws_cell){ .known = __builtin_isfinite(number), .number = number };
}

/** The arrays are for renderers to read; use the functions to fill them. */
typedef struct ws_table {
	GArray *columns;  // struct ws_column
	GArray *cells;    // struct ws_cell, row by row
	GPtrArray *notes; // char *: what a reader must know, such as what is missing
	size_t left_out;  // Rows beyond these, which text only counts.
	size_t passed_on; // Rows before these, which have been rendered and forgotten.
	GStringChunk *names;
	GStringChunk *strings;
} ws_table;

ws_table *ws_table_new(void);
void ws_table_free(ws_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_table, ws_table_free)

/** Add columns, before the first row. Names are copied. */
void ws_table_add_columns(ws_table *table, const struct ws_column *columns, size_t count);

/** Add the next @count cells; a row ends when it has one for each column. Text is copied. */
void ws_table_add_cells(ws_table *table, const struct ws_cell *cells, size_t count);

void ws_table_add_note(ws_table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

size_t ws_table_rows(const ws_table *table);

/** The index of the column called @name, or -1. */
int ws_table_find_column(const ws_table *table, const char *name);

const struct ws_cell *ws_table_cell(const ws_table *table, size_t row, size_t column);

/** Replace a cell that holds no text. */
void ws_table_set_cell(ws_table *table, size_t row, size_t column, struct ws_cell cell);

/** Free the rows so far, and count them as passed on. */
void ws_table_forget_rows(ws_table *table);

/**
 * Sort by the @columns named, ending with NULL: ascending, or descending after a "-". Unknown goes last, and
 * equal rows keep their order. Columns that the table doesn't have are passed over.
 */
void ws_table_sort(ws_table *table, const char *const *columns);

/** Keep only the first @rows, and count the others as left out. */
void ws_table_truncate(ws_table *table, size_t rows);

/** Have text show @column, or not. */
void ws_table_show_column(ws_table *table, const char *column, bool shown);
