// analyze/views/io_sums.h: the views of I/O whose rows are sums over files.
#pragma once
#include "analyze/sums.h"
#include "analyze/views/io_listing.h"

struct ws_io_row {
	struct ws_key key;
	struct ws_io_label label;
	double counters[WS_IO_READ_SIZES]; // All but the sizes. In add_cells(), NAN if not measured.
	guint files;
	double shared_bytes;  // Read and written in files that several processes of the run use,
	double private_bytes; // and in those of one.
};

struct ws_io_rules {
	enum ws_split
	        subject; // WS_BY_FILE or WS_BY_FILE_SYSTEM: --by splits each further. Else a row a group.
	bool with_access;
	bool with_sharing;

	const struct ws_column *columns; // After those of --by. Rows are ordered by the one called io_s.
	size_t column_count;
	void (*add_cells)(ws_table *table, const struct ws_io_row *row);

	/** If set, adds the cells of a row for bytes that no wrapper saw. */
	void (*add_unattributed)(ws_table *table, double read, double written);
};

/** Fill @listing's table, and put it in order. */
gboolean ws_io_sums_read(ws_io_listing *listing, const struct ws_io_rules *rules, GError **error);

/** A count as a whole number, which a part of an interval need not be. */
struct ws_cell ws_io_count_cell(const struct ws_io_row *row, enum ws_io_counter counter);
struct ws_cell ws_io_bytes_cell(const struct ws_io_row *row, enum ws_io_counter counter);

/** For adding to others. */
double ws_io_or_zero(const struct ws_io_row *row, enum ws_io_counter counter);

/** The time in all of the row's calls. */
double ws_io_row_seconds(const struct ws_io_row *row);

/** "shared", "per-process", "mixed" if the row's bytes are well divided between the two, or unknown. */
struct ws_cell ws_io_sharing_cell(const struct ws_io_row *row);
