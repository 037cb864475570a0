#include "analyze/views/io_sums.h"

#include <math.h>
#include <string.h>

// With this share of a row's bytes, one way of sharing files speaks for it.
#define PREVAILING_SHARE 0.9

static const char *const order[] = { "-io_s", "rank", "host", "tid", "path", "file_system", NULL };

struct unattributed {
	struct ws_key key;
	const struct ws_process *process; // One of the group.
	double read;
	double written;
};

struct summing {
	ws_io_listing *listing;
	const struct ws_io_rules *rules;
	const struct ws_view_request *request; // Of the node that is being read.

	// Not yet in the table. Files stay apart until then, since other nodes may turn out to share them.
	ws_sums *files;
	struct ws_io_row *latest;
	ws_sums *unattributed;
};

static void add_user(const struct ws_io_amount *amount, void *data)
{
	const struct summing *summing = data;
	const ws_run *node = summing->request->job->run;
	ws_file_add_user(ws_catalogue_find(summing->listing->catalogue, node, amount->file).file, node,
	                 amount);
}

static gboolean find_users(const ws_job *job, void *data, GError **error)
{
	struct summing *summing = data;
	struct ws_view_request request = { .job = job };
	summing->request = &request;
	struct ws_io_query query = {
		.job = job,
		.layer = summing->listing->request->options->layer,
		.paths = summing->listing->paths,
		.amount = add_user,
		.data = summing,
	};
	gboolean done = ws_io_read_amounts(&query, &summing->listing->estimates, error);
	summing->request = NULL;
	return done;
}

static void add_amount(const struct ws_io_amount *amount, void *data)
{
	struct summing *summing = data;
	if (amount->counter >= WS_IO_READ_SIZES)
		return;
	struct ws_io_label label =
	        ws_io_listing_label(summing->listing, summing->request->job, amount->thread, amount->file);
	ws_file_add_user(label.place.file, summing->request->job->run, amount);
	struct ws_key key = {
		.group = ws_io_group_of(summing->request->options->by, &label),
		.first = (uintptr_t)label.place.file,
		.second = (uintptr_t)label.place.file_system,
	};
	if (!summing->latest || memcmp(&summing->latest->key, &key, sizeof(key)) != 0)
		summing->latest = ws_sums_row(summing->files, key);
	summing->latest->label = label;
	summing->latest->counters[amount->counter] += amount->value;
}

static void add_unattributed(const struct ws_result *result, void *data)
{
	const struct summing *summing = data;
	const struct ws_view_request *request = summing->request;
	const struct ws_process *process =
	        result->focus_size ? ws_job_process(request->job, result->focus[0]) : NULL;
	if (!process || !ws_view_selects(request, process))
		return;
	struct ws_thread stand_in = { .id = process->id, .process = process };
	struct ws_key key = { .group = ws_group_of(request->options->by, &stand_in) };
	struct unattributed *row = ws_sums_row(summing->unattributed, key);
	row->process = process;
	if (g_str_equal(result->metric, WS_METRIC_IO_UNATTRIBUTED_READ))
		row->read += result->value;
	else
		row->written += result->value;
}

/** They have neither a path nor a time, so they are in no choice of either. The kernel knows no MPI-IO. */
static gboolean read_unattributed(struct summing *summing, GError **error)
{
	static const char *const metrics[] = { WS_METRIC_IO_UNATTRIBUTED_READ,
		                               WS_METRIC_IO_UNATTRIBUTED_WRITE };
	const struct ws_view_request *request = summing->request;
	if (!summing->rules->add_unattributed || summing->listing->paths || ws_view_has_window(request) ||
	    request->options->layer != WS_LAYER_POSIX)
		return TRUE;
	struct ws_visitor visitor = { .result = add_unattributed, .data = summing };
	for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
		struct ws_selection selection = { .prefix = metrics[i] };
		if (!ws_run_visit(request->job->run, &selection, &visitor, error))
			return FALSE;
	}
	return TRUE;
}

static void add_file(struct ws_io_row *row, const struct ws_io_row *file)
{
	row->label = file->label;
	row->files++;
	for (enum ws_io_counter counter = 0; counter < WS_IO_READ_SIZES; counter++)
		row->counters[counter] += file->counters[counter];
	if (!ws_file_has_sharing(file->label.place.file))
		return;
	double bytes = file->counters[WS_IO_READ_BYTES] + file->counters[WS_IO_WRITE_BYTES];
	if (file->label.place.file->is_shared)
		row->shared_bytes += bytes;
	else
		row->private_bytes += bytes;
}

static int compare_costs(const void *left, const void *right)
{
	const struct ws_io_row *a = *(const struct ws_io_row *const *)left;
	const struct ws_io_row *b = *(const struct ws_io_row *const *)right;
	int by_time = ws_compare_descending(ws_io_row_seconds(a), ws_io_row_seconds(b));
	return by_time ? by_time : strcmp(a->label.place.file->path, b->label.place.file->path);
}

static ws_sums *sum_files(const struct summing *summing)
{
	ws_sums *rows = ws_sums_new(sizeof(struct ws_io_row));
	enum ws_split subject = summing->rules->subject;
	for (guint i = 0; i < summing->files->rows->len; i++) {
		const struct ws_io_row *file = summing->files->rows->pdata[i];
		const double *counters = file->counters;
		if (summing->rules->with_access && counters[WS_IO_READS] + counters[WS_IO_WRITES] == 0)
			continue;
		struct ws_key key = {
			.group = file->key.group,
			.first = subject == WS_BY_DEFAULT ? 0 : ws_io_group_of(subject, &file->label),
		};
		add_file(ws_sums_row(rows, key), file);
	}
	g_ptr_array_sort(rows->rows, compare_costs);
	return rows;
}

static void move_unattributed_to_table(struct summing *summing, const struct ws_view_request *request)
{
	ws_table *table = summing->listing->table;
	for (guint i = 0; i < summing->unattributed->rows->len; i++) {
		const struct unattributed *row = summing->unattributed->rows->pdata[i];
		if (ws_splits_threads(request->options->by)) {
			const struct ws_process *process = row->process;
			struct ws_thread stand_in = { .id = process->id,
				                      .name = process->name,
				                      .process = process };
			ws_add_group_cells(table, request, &stand_in);
		}
		summing->rules->add_unattributed(table, row->read, row->written);
	}
	ws_sums_clear(summing->unattributed);
}

static void forget_unmeasured(const struct ws_view_request *request, struct ws_io_row *row)
{
	for (enum ws_io_counter counter = 0; counter < WS_IO_READ_SIZES; counter++) {
		if (row->counters[counter] == 0 &&
		    !ws_io_is_measured(request->run, request->options->layer, counter))
			row->counters[counter] = NAN;
	}
}

static void move_rows_to_table(struct summing *summing, const struct ws_view_request *request)
{
	ws_table *table = summing->listing->table;
	g_autoptr(ws_sums) rows = sum_files(summing);
	ws_sums_clear(summing->files);
	summing->latest = NULL;

	size_t count = MIN(rows->rows->len, ws_view_limit(request));
	for (size_t i = 0; i < count; i++) {
		struct ws_io_row *row = rows->rows->pdata[i];
		forget_unmeasured(request, row);
		ws_io_add_group_cells(table, request, &row->label);
		summing->rules->add_cells(table, row);
	}
	table->left_out += rows->rows->len - count;
	move_unattributed_to_table(summing, request);
	ws_view_trim(request, table, order);
}

static gboolean add_node(const struct ws_view_request *request, void *data, GError **error)
{
	struct summing *summing = data;
	summing->request = request;
	struct ws_io_query query = ws_io_listing_query(summing->listing, request);
	query.with_access = summing->rules->with_access;
	query.amount = add_amount;
	query.data = summing;
	if (!ws_io_read_amounts(&query, &summing->listing->estimates, error) ||
	    !read_unattributed(summing, error))
		return FALSE;
	if (ws_splits_threads(request->options->by))
		move_rows_to_table(summing, request);
	return TRUE;
}

/** Who uses a file is a fact of the whole run. Rows that are made from less of it need a pass beforehand. */
static bool needs_users_first(const struct ws_view_request *request, const struct ws_io_rules *rules)
{
	const GPtrArray *parts = ws_run_detail(request->run)->parts;
	bool leaves_by_node = ws_splits_threads(request->options->by) && parts && parts->len > 1;
	return rules->with_sharing &&
	       (leaves_by_node || request->chosen_ranks || ws_view_has_window(request));
}

gboolean ws_io_sums_read(ws_io_listing *listing, const struct ws_io_rules *rules, GError **error)
{
	const struct ws_view_request *request = listing->request;
	ws_io_add_group_columns(listing->table, request);
	ws_table_add_columns(listing->table, rules->columns, rules->column_count);

	g_autoptr(ws_sums) files = ws_sums_new(sizeof(struct ws_io_row));
	g_autoptr(ws_sums) unattributed = ws_sums_new(sizeof(struct unattributed));
	struct summing summing = {
		.listing = listing, .rules = rules, .files = files, .unattributed = unattributed
	};
	struct ws_part_query users = { .depth = WS_TOTALS, .visit = find_users, .data = &summing };
	if (needs_users_first(request, rules) && !ws_run_each_part(request->run, &users, error))
		return FALSE;
	if (!ws_io_listing_read(listing, WS_TOTALS, add_node, &summing, error))
		return FALSE;
	move_rows_to_table(&summing, request);
	ws_table_sort(listing->table, order);
	return TRUE;
}

struct ws_cell ws_io_count_cell(const struct ws_io_row *row, enum ws_io_counter counter)
{
	return isnan(row->counters[counter]) ? WS_UNKNOWN : ws_integer(llround(row->counters[counter]));
}

struct ws_cell ws_io_bytes_cell(const struct ws_io_row *row, enum ws_io_counter counter)
{
	return ws_number(round(row->counters[counter]));
}

double ws_io_or_zero(const struct ws_io_row *row, enum ws_io_counter counter)
{
	return isnan(row->counters[counter]) ? 0 : row->counters[counter];
}

double ws_io_row_seconds(const struct ws_io_row *row)
{
	const double *counters = row->counters;
	return counters[WS_IO_READ_TIME] + counters[WS_IO_WRITE_TIME] + ws_io_or_zero(row, WS_IO_META_TIME);
}

struct ws_cell ws_io_sharing_cell(const struct ws_io_row *row)
{
	double bytes = row->shared_bytes + row->private_bytes;
	const struct ws_file *file = row->label.place.file;
	if (row->files == 1 && ws_file_has_sharing(file))
		return ws_text(file->is_shared ? "shared" : "per-process");
	if (bytes == 0)
		return WS_UNKNOWN;
	if (row->shared_bytes >= PREVAILING_SHARE * bytes)
		return ws_text("shared");
	return ws_text(row->private_bytes >= PREVAILING_SHARE * bytes ? "per-process" : "mixed");
}
