// analyze/views/io_listing.h: what the views of I/O share: choosing files, naming rows, and the notes.
#pragma once
#include "analyze/io/catalogue.h"
#include "analyze/io/io_gaps.h"
#include "analyze/views/columns.h"

#define WS_IO_OPTIONS (WS_OPTION_RANK | WS_OPTION_WINDOW | WS_OPTION_PATH | WS_OPTION_LAYER)
#define WS_IO_SPLITS (WS_OPTION_BY | WS_OPTION_BY_FILE | WS_OPTION_BY_FILE_SYSTEM)

typedef struct ws_io_listing {
	const struct ws_view_request *request;
	ws_table *table;
	ws_path_filter *paths; // NULL for all.
	ws_catalogue *catalogue;
	struct ws_io_gaps gaps;
	struct ws_io_estimates estimates;
	bool has_all_ranks; // Some sums are of all ranks together.
} ws_io_listing;

/** With a table that has no columns yet. */
ws_io_listing *ws_io_listing_new(const struct ws_view_request *request);
void ws_io_listing_free(ws_io_listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_io_listing, ws_io_listing_free)

/** As ws_view_each_node(), adding up the gaps as it goes. Only the POSIX layer has any. */
gboolean ws_io_listing_read(ws_io_listing *listing, enum ws_depth depth, ws_node_visitor visit, void *data,
                            GError **error);

/** The options' choice on the node of @request, as yet without functions. */
struct ws_io_query ws_io_listing_query(const ws_io_listing *listing, const struct ws_view_request *request);

/** Whom and what a row is of. */
struct ws_io_label {
	const struct ws_thread *thread; // One of the group. It lives as long as its node.
	struct ws_file_place place;     // Likewise one of the row's.
};

struct ws_io_label ws_io_listing_label(ws_io_listing *listing, const ws_job *job,
                                       const struct ws_thread *thread, const struct ws_resource *file);

/** The same for all labels that @by puts in one row. Unless it splits threads, that holds across nodes. */
uint64_t ws_io_group_of(enum ws_split by, const struct ws_io_label *label);

/** What names a group of --by, be it of threads or of files. Nothing without --by. */
void ws_io_add_group_columns(ws_table *table, const struct ws_view_request *request);
void ws_io_add_group_cells(ws_table *table, const struct ws_view_request *request,
                           const struct ws_io_label *label);

/** What a view's rows are made of, and so what dropped events take from it. */
enum ws_io_basis {
	WS_FROM_TOTALS,
	WS_FROM_ACCESS,
	WS_FROM_EVENTS,
};

/** Say why there are no rows or what they lack, and hand over the table. */
ws_table *ws_io_listing_finish(ws_io_listing *listing, enum ws_io_basis basis);
