#include "analyze/io/io_facts.h"

#include <string.h>

#include "analyze/io/reading.h"
#include "analyze/io/thread_io.h"
#include "model/variant.h"

#define FILES_KEPT 8

#define TIME_TYPE "(udd)"            // The threads, their seconds, and those in I/O.
#define FILES_TYPE "(ddba(ayddd))"   // Bytes read and written, whether the list is cut, the list.
#define GAPS_TYPE "(dddddddayuayay)" // As struct ws_io_gaps.

enum {
	TIME,
	FILES,
	GAPS,
	FIELDS
};

static GVariant *pack_time(const ws_job *job, const ws_times *times, const struct ws_io_time *io)
{
	guint threads = 0;
	double thread_seconds = 0;
	double seconds = 0;
	for (guint i = 0; i < job->threads->len; i++) {
		if (!times->working[i] || !io[i].traced)
			continue;
		threads++;
		thread_seconds += ws_time_total(&times->threads[i]);
		seconds += io[i].seconds;
	}
	return g_variant_new(TIME_TYPE, threads, thread_seconds, seconds);
}

struct file_sum {
	struct ws_key key;
	const char *path;
	double seconds;
	double read_bytes;
	double write_bytes;
};

static void add_amount(const struct ws_io_amount *amount, void *sums)
{
	enum ws_io_counter counter = amount->counter;
	bool is_time = ws_io_counter_is_time(counter) && counter != WS_IO_SYNC_TIME;
	bool is_bytes = counter == WS_IO_READ_BYTES || counter == WS_IO_WRITE_BYTES;
	if (amount->thread->process->role == WS_ROLE_LAUNCHER || !(is_time || is_bytes))
		return;
	const char *path = amount->file->name;
	if (g_str_has_prefix(path, "/proc/") || g_str_has_prefix(path, "/sys/"))
		path = WS_KERNEL_FILES;

	// A run keeps one copy of each name.
	struct file_sum *sum = ws_sums_row(sums, (struct ws_key){ .first = (uintptr_t)path });
	sum->path = path;
	if (is_time)
		sum->seconds += amount->value;
	else if (counter == WS_IO_READ_BYTES)
		sum->read_bytes += amount->value;
	else
		sum->write_bytes += amount->value;
}

static int compare_sums(const void *left, const void *right)
{
	const struct file_sum *const *a = left;
	const struct file_sum *const *b = right;
	return ws_compare_descending((*a)->seconds, (*b)->seconds);
}

static GVariant *pack_files(GPtrArray *sums)
{
	g_ptr_array_sort(sums, compare_sums);
	double read_bytes = 0;
	double write_bytes = 0;
	GVariantBuilder files;
	g_variant_builder_init(&files, G_VARIANT_TYPE("a(ayddd)"));
	for (guint i = 0; i < sums->len; i++) {
		const struct file_sum *sum = sums->pdata[i];
		read_bytes += sum->read_bytes;
		write_bytes += sum->write_bytes;
		if (i < FILES_KEPT)
			g_variant_builder_add(&files, "(^ayddd)", sum->path, sum->seconds, sum->read_bytes,
			                      sum->write_bytes);
	}
	return g_variant_new(FILES_TYPE, read_bytes, write_bytes, sums->len > FILES_KEPT, &files);
}

static GVariant *pack_gaps(const struct ws_io_gaps *gaps)
{
	return g_variant_new("(ddddddd^ayu^ay^ay)", gaps->calls, gaps->over_budget, gaps->no_room,
	                     gaps->without_name, gaps->unfinished, gaps->unattributed_read,
	                     gaps->unattributed_write, ws_or_empty(gaps->unseen), gaps->unprobed,
	                     ws_or_empty(gaps->unprobed_name), ws_or_empty(gaps->unprobed_reason));
}

static GVariant *measure(const ws_job *job, const ws_times *times, GError **error)
{
	g_autofree struct ws_io_time *io = ws_io_times_read(job->run, job, times, NULL, error);
	g_autoptr(ws_sums) sums = ws_sums_new(sizeof(struct file_sum));
	struct ws_io_query query = { .job = job, .amount = add_amount, .data = sums };
	struct ws_io_estimates estimates = { 0 };
	g_auto(ws_io_gaps) gaps = { 0 };
	if (!io || !ws_io_read_amounts(&query, &estimates, error) ||
	    !ws_io_gaps_add(&gaps, job, NULL, NULL, error))
		return NULL;
	GVariant *fields[FIELDS] = {
		[TIME] = pack_time(job, times, io),
		[FILES] = pack_files(sums->rows),
		[GAPS] = pack_gaps(&gaps),
	};
	return g_variant_new_tuple(fields, FIELDS);
}

const struct ws_record_kind ws_io_record = {
	.name = "io",
	.type = "(" TIME_TYPE FILES_TYPE GAPS_TYPE ")",
	.measure = measure,
};

static void add_time(ws_io_facts *facts, GVariant *record)
{
	guint threads;
	double thread_seconds;
	double seconds;
	g_variant_get_child(record, TIME, TIME_TYPE, &threads, &thread_seconds, &seconds);
	facts->threads += threads;
	facts->thread_seconds += thread_seconds;
	facts->seconds += seconds;
}

/** Returns whether the node's list was cut. */
static bool add_files(ws_io_facts *facts, GHashTable *by_path, GVariant *record)
{
	double read_bytes;
	double write_bytes;
	gboolean is_cut;
	g_autoptr(GVariantIter) files = NULL;
	g_variant_get_child(record, FILES, FILES_TYPE, &read_bytes, &write_bytes, &is_cut, &files);
	facts->read_bytes += read_bytes;
	facts->write_bytes += write_bytes;

	const char *path;
	double seconds;
	while (g_variant_iter_next(files, "(^&ayddd)", &path, &seconds, &read_bytes, &write_bytes)) {
		struct ws_costly_file *file = g_hash_table_lookup(by_path, path);
		if (!file) {
			file = g_new0(struct ws_costly_file, 1);
			file->path = g_strdup(path);
			g_hash_table_insert(by_path, file->path, file);
			g_ptr_array_add(facts->files, file);
		}
		file->seconds += seconds;
		file->read_bytes += read_bytes;
		file->write_bytes += write_bytes;
		file->cut_nodes += is_cut;
	}
	return is_cut;
}

static void add_gaps(struct ws_io_gaps *gaps, GVariant *record)
{
	g_auto(ws_io_gaps) node = { 0 };
	g_variant_get_child(record, GAPS, "(ddddddd^ayu^ay^ay)", &node.calls, &node.over_budget,
	                    &node.no_room, &node.without_name, &node.unfinished, &node.unattributed_read,
	                    &node.unattributed_write, &node.unseen, &node.unprobed, &node.unprobed_name,
	                    &node.unprobed_reason);
	gaps->calls += node.calls;
	gaps->over_budget += node.over_budget;
	gaps->no_room += node.no_room;
	gaps->without_name += node.without_name;
	gaps->unfinished += node.unfinished;
	gaps->unattributed_read += node.unattributed_read;
	gaps->unattributed_write += node.unattributed_write;
	if (!gaps->unseen)
		gaps->unseen = g_strdup(ws_unless_empty(node.unseen));
	if (node.unprobed && !gaps->unprobed) {
		gaps->unprobed_name = g_strdup(ws_unless_empty(node.unprobed_name));
		gaps->unprobed_reason = g_strdup(node.unprobed_reason);
	}
	gaps->unprobed += node.unprobed;
}

static void free_file(void *data)
{
	struct ws_costly_file *file = data;
	g_free(file->path);
	g_free(file);
}

static int compare_files(const void *left, const void *right)
{
	const struct ws_costly_file *const *a = left;
	const struct ws_costly_file *const *b = right;
	int by_time = ws_compare_descending((*a)->seconds, (*b)->seconds);
	return by_time ? by_time : strcmp((*a)->path, (*b)->path);
}

ws_io_facts *ws_io_facts_of(const ws_digest *digest)
{
	ws_io_facts *facts = g_new0(ws_io_facts, 1);
	facts->files = g_ptr_array_new_with_free_func(free_file);
	g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) records = ws_digest_records(digest, &ws_io_record);
	guint cut_nodes = 0;
	for (guint i = 0; i < records->len; i++) {
		add_time(facts, records->pdata[i]);
		cut_nodes += add_files(facts, by_path, records->pdata[i]);
		add_gaps(&facts->gaps, records->pdata[i]);
	}
	for (guint i = 0; i < facts->files->len; i++) {
		struct ws_costly_file *file = facts->files->pdata[i];
		file->is_lower_bound = file->cut_nodes < cut_nodes;
	}
	g_ptr_array_sort(facts->files, compare_files);
	return facts;
}

void ws_io_facts_free(ws_io_facts *facts)
{
	if (!facts)
		return;
	g_ptr_array_unref(facts->files);
	ws_io_gaps_clear(&facts->gaps);
	g_free(facts);
}
