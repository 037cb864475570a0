// The sizes view: a histogram of the sizes of reads and writes.
#include <math.h>

#include "analyze/sums.h"
#include "analyze/views/io_listing.h"
#include "model/format.h"

static const char *const order[] = { "-requests", "rank",        "host",      "tid",
	                             "path",      "file_system", "min_bytes", NULL };

struct counts {
	struct ws_key key; // The group, and in a bin its least and most bytes.
	struct ws_io_label label;
	double reads;
	double writes;
};

struct histogram {
	ws_io_listing *listing;
	const struct ws_view_request *request; // Of the node that is being read.
	ws_sums *bins;                         // These two are not yet in the table.
	ws_sums *groups;
};

/** @most is WS_IO_NONE if there is no limit. */
static void count(struct histogram *histogram, const struct ws_io_amount *amount, bool is_read, int64_t least,
                  int64_t most)
{
	struct ws_io_label label = ws_io_listing_label(histogram->listing, histogram->request->job,
	                                               amount->thread, amount->file);
	struct ws_key key = { .group = ws_io_group_of(histogram->request->options->by, &label) };
	struct counts *group = ws_sums_row(histogram->groups, key);
	key.first = least;
	key.second = most;
	struct counts *bin = ws_sums_row(histogram->bins, key);
	group->label = label;
	if (is_read) {
		group->reads += amount->value;
		bin->reads += amount->value;
	} else {
		group->writes += amount->value;
		bin->writes += amount->value;
	}
}

static void add_amount(const struct ws_io_amount *amount, void *histogram)
{
	if (amount->counter < WS_IO_READ_SIZES)
		return;
	bool is_read = amount->counter < WS_IO_WRITE_SIZES;
	int size_class = (int)amount->counter - (is_read ? WS_IO_READ_SIZES : WS_IO_WRITE_SIZES);
	count(histogram, amount, is_read, size_class ? ws_io_size_limit(size_class - 1) + 1 : 0,
	      size_class == WS_IO_SIZE_CLASSES - 1 ? WS_IO_NONE : ws_io_size_limit(size_class));
}

static void add_range(const struct ws_io_amount *amount, void *histogram)
{
	count(histogram, amount, amount->counter == WS_IO_READS, amount->least, amount->most);
}

/** An imported run without a trace has only the ranges that its tool counted in. */
static bool has_only_ranges(const struct ws_view_request *request)
{
	for (enum ws_io_counter counter = WS_IO_READ_SIZES; counter < WS_IO_COUNTERS; counter++) {
		if (ws_io_is_measured(request->run, request->options->layer, counter))
			return false;
	}
	return !ws_view_has_window(request);
}

static void add_columns(ws_table *table, const struct ws_view_request *request)
{
	static const struct ws_column columns[] = {
		{ .name = "size", .type = WS_TEXT },
		{ .name = "min_bytes", .type = WS_BYTES, .data_only = true },
		{ .name = "max_bytes", .type = WS_BYTES, .data_only = true },
		{ .name = "reads", .type = WS_INTEGER },
		{ .name = "read_share", .type = WS_SHARE, .bar = true },
		{ .name = "writes", .type = WS_INTEGER },
		{ .name = "write_share", .type = WS_SHARE, .bar = true },
		{ .name = "requests", .type = WS_INTEGER, .data_only = true },
	};
	ws_io_add_group_columns(table, request);
	WS_ADD_COLUMNS(table, columns);
}

static void add_row(ws_table *table, const struct ws_view_request *request, const struct counts *group,
                    const struct counts *bin)
{
	double least = (double)bin->key.first;
	double most = (double)(int64_t)bin->key.second;
	bool is_last = most == WS_IO_NONE;
	g_autofree char *limit = ws_format_bytes(is_last ? least - 1 : most);
	const char *bound = is_last ? "over " : "up to ";
	g_autofree char *size = g_strconcat(least == most ? "" : bound, limit, NULL);
	const struct ws_cell cells[] = {
		ws_text(size),
		ws_number(least),
		is_last ? WS_UNKNOWN : ws_number(most),
		ws_integer(llround(bin->reads)),
		ws_share_cell(bin->reads, group->reads),
		ws_integer(llround(bin->writes)),
		ws_share_cell(bin->writes, group->writes),
		ws_integer(llround(group->reads + group->writes)),
	};
	ws_io_add_group_cells(table, request, &group->label);
	WS_ADD_CELLS(table, cells);
}

static void move_rows_to_table(struct histogram *histogram, const struct ws_view_request *request)
{
	ws_table *table = histogram->listing->table;
	for (guint i = 0; i < histogram->bins->rows->len; i++) {
		const struct counts *bin = histogram->bins->rows->pdata[i];
		add_row(table, request,
		        ws_sums_find(histogram->groups, (struct ws_key){ .group = bin->key.group }), bin);
	}
	ws_sums_clear(histogram->bins);
	ws_sums_clear(histogram->groups);
	ws_view_trim(request, table, order);
}

static gboolean add_node(const struct ws_view_request *request, void *data, GError **error)
{
	struct histogram *histogram = data;
	histogram->request = request;
	struct ws_io_query query = ws_io_listing_query(histogram->listing, request);
	query.with_access = true;
	bool by_ranges = has_only_ranges(request);
	query.amount = by_ranges ? add_range : add_amount;
	query.data = histogram;
	if (!(by_ranges ? ws_io_read_size_ranges(&query, error)
	                : ws_io_read_amounts(&query, &histogram->listing->estimates, error)))
		return FALSE;
	if (ws_splits_threads(request->options->by))
		move_rows_to_table(histogram, request);
	return TRUE;
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	g_autoptr(ws_io_listing) listing = ws_io_listing_new(request);
	g_autoptr(ws_sums) bins = ws_sums_new(sizeof(struct counts));
	g_autoptr(ws_sums) groups = ws_sums_new(sizeof(struct counts));
	struct histogram histogram = { .listing = listing, .bins = bins, .groups = groups };
	add_columns(listing->table, request);
	if (!ws_io_listing_read(listing, WS_TOTALS, add_node, &histogram, error))
		return NULL;
	move_rows_to_table(&histogram, request);
	ws_table_sort(listing->table, order);
	if (ws_table_rows(listing->table) > 0 && has_only_ranges(request)) {
		ws_table_add_note(listing->table,
		                  "The ranges are the imported tool's, which counts no sizes for stdio.");
		return ws_io_listing_finish(listing, WS_FROM_TOTALS);
	}
	if (ws_table_rows(listing->table) > 0)
		ws_table_add_note(
		        listing->table,
		        "Shares are of %s successful reads, or writes, by the bytes that each moved. A row "
		        "starts above half its limit.",
		        request->options->by == WS_BY_DEFAULT ? "all" : "each group's");
	return ws_io_listing_finish(listing, WS_FROM_ACCESS);
}

const struct ws_view ws_view_sizes = {
	.name = "sizes",
	.summary = "how many reads and writes there were of each size",
	.options = WS_IO_OPTIONS | WS_IO_SPLITS,
	.build = build,
};
