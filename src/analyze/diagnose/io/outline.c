// An outline as a record of a digest, and back.
#include "analyze/diagnose/io/outline.h"

#include <math.h>

#include "analyze/diagnose/yardstick.h"
#include "model/format.h"

// The node's start and end, the two sums, and then the arrays in the order of the struct.
#define RECORD_TYPE                                                                                          \
	"(xxddaya" WS_HOST_LOAD_TYPE "a" WS_BURST_TYPE "a" WS_DURATIONS_TYPE "a" WS_SLOW_CALLS_TYPE          \
	"a" WS_TARGET_USE_TYPE "a" WS_SHARED_FILE_TYPE ")"
enum {
	START,
	END,
	RANK_SECONDS,
	FOLDED_SECONDS,
	FILES,
	HOSTS,
	BURSTS,
	DURATIONS,
	SLOW_CALLS,
	TARGET_USES,
	SHARED_FILES,
	FIELDS
};

// Nodes start and end this far apart even with equal clocks.
#define LEAST_SKEW_SECONDS 0.5

static void free_file(void *data)
{
	struct ws_outline_file *file = data;
	g_free(file->path);
	g_array_unref(file->targets);
	g_free(file);
}

ws_outline *ws_outline_new(void)
{
	ws_outline *outline = g_new(ws_outline, 1);
	*outline = (ws_outline){
		.files = g_ptr_array_new_with_free_func(free_file),
		.hosts = g_ptr_array_new_with_free_func((GDestroyNotify)ws_host_load_free),
		.bursts = g_array_new(FALSE, FALSE, sizeof(struct ws_burst)),
		.durations = g_array_new(FALSE, FALSE, sizeof(struct ws_durations)),
		.slow_calls = g_array_new(FALSE, FALSE, sizeof(struct ws_slow_calls)),
		.target_uses = g_array_new(FALSE, FALSE, sizeof(struct ws_target_use)),
		.shared_files = g_array_new(FALSE, FALSE, sizeof(struct ws_shared_file)),
	};
	return outline;
}

void ws_outline_free(ws_outline *outline)
{
	if (!outline)
		return;
	g_ptr_array_unref(outline->files);
	g_ptr_array_unref(outline->hosts);
	g_array_unref(outline->bursts);
	g_array_unref(outline->durations);
	g_array_unref(outline->slow_calls);
	g_array_unref(outline->target_uses);
	g_array_unref(outline->shared_files);
	g_free(outline);
}

int ws_outline_add_file(ws_outline *outline, const char *path, const char *targets)
{
	struct ws_outline_file *file = g_new(struct ws_outline_file, 1);
	file->path = g_strdup(path);
	file->targets = targets && *targets ? ws_parse_ranges(targets) : NULL;
	if (!file->targets)
		file->targets = g_array_new(FALSE, FALSE, sizeof(int));
	g_ptr_array_add(outline->files, file);
	return (int)outline->files->len - 1;
}

static GVariant *pack_rows(const char *type, GArray *rows)
{
	return g_variant_new_fixed_array(G_VARIANT_TYPE(type), rows->data, rows->len,
	                                 g_array_get_element_size(rows));
}

/** Each one's path and targets, with a NUL after each: GLib is slow to index long arrays of strings. */
static GVariant *pack_files(const GPtrArray *files)
{
	g_autoptr(GString) packed = g_string_new(NULL);
	for (guint i = 0; i < files->len; i++) {
		const struct ws_outline_file *file = files->pdata[i];
		g_autofree char *targets =
		        ws_format_ranges((const int *)file->targets->data, file->targets->len);
		g_string_append_printf(packed, "%s%c%s%c", file->path, 0, targets, 0);
	}
	return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, packed->str, packed->len, 1);
}

static GVariant *pack_hosts(const GPtrArray *hosts)
{
	GVariantBuilder packed;
	g_variant_builder_init(&packed, G_VARIANT_TYPE("a" WS_HOST_LOAD_TYPE));
	for (guint i = 0; i < hosts->len; i++)
		g_variant_builder_add_value(&packed, ws_host_load_pack(hosts->pdata[i]));
	return g_variant_builder_end(&packed);
}

static GVariant *measure(const ws_job *job, G_GNUC_UNUSED const ws_times *times, GError **error)
{
	g_autoptr(ws_outline) outline = ws_outline_measure(job, error);
	if (!outline)
		return NULL;
	GVariant *fields[FIELDS] = {
		[START] = g_variant_new_int64(ws_run_start(job->run)),
		[END] = g_variant_new_int64(ws_run_end(job->run)),
		[RANK_SECONDS] = g_variant_new_double(outline->rank_seconds),
		[FOLDED_SECONDS] = g_variant_new_double(outline->folded_seconds),
		[FILES] = pack_files(outline->files),
		[HOSTS] = pack_hosts(outline->hosts),
		[BURSTS] = pack_rows(WS_BURST_TYPE, outline->bursts),
		[DURATIONS] = pack_rows(WS_DURATIONS_TYPE, outline->durations),
		[SLOW_CALLS] = pack_rows(WS_SLOW_CALLS_TYPE, outline->slow_calls),
		[TARGET_USES] = pack_rows(WS_TARGET_USE_TYPE, outline->target_uses),
		[SHARED_FILES] = pack_rows(WS_SHARED_FILE_TYPE, outline->shared_files),
	};
	return g_variant_new_tuple(fields, FIELDS);
}

const struct ws_record_kind ws_outline_record = { .name = "io-outline",
	                                          .type = RECORD_TYPE,
	                                          .measure = measure };

/** What turns a node's times and indexes into the run's. */
struct shift {
	double seconds;
	int hosts;
	int files;
};

/** Append the rows in @field of @record, and return the index of the first. */
static guint unpack_rows(GVariant *record, int field, GArray *rows)
{
	g_autoptr(GVariant) packed = g_variant_get_child_value(record, field);
	size_t count;
	const void *values = g_variant_get_fixed_array(packed, &count, g_array_get_element_size(rows));
	guint first = rows->len;
	g_array_append_vals(rows, values, count);
	return first;
}

static void unpack_measurements(ws_outline *outline, GVariant *record, struct shift shift)
{
	unpack_rows(record, DURATIONS, outline->durations);
	for (guint i = unpack_rows(record, BURSTS, outline->bursts); i < outline->bursts->len; i++) {
		struct ws_burst *burst = &g_array_index(outline->bursts, struct ws_burst, i);
		burst->start += shift.seconds;
		burst->end += shift.seconds;
		burst->closed += shift.seconds;
		burst->host += shift.hosts;
		burst->file += shift.files;
		ws_host_load *host = outline->hosts->pdata[burst->host];
		host->first_io = MIN(host->first_io, burst->start);
	}
	for (guint i = unpack_rows(record, SLOW_CALLS, outline->slow_calls); i < outline->slow_calls->len;
	     i++) {
		struct ws_slow_calls *calls = &g_array_index(outline->slow_calls, struct ws_slow_calls, i);
		calls->start += shift.seconds;
		calls->end += shift.seconds;
		calls->longest_start += shift.seconds;
		calls->host += shift.hosts;
		calls->file += shift.files;
	}
	for (guint i = unpack_rows(record, TARGET_USES, outline->target_uses); i < outline->target_uses->len;
	     i++) {
		struct ws_target_use *use = &g_array_index(outline->target_uses, struct ws_target_use, i);
		use->start += shift.seconds;
		use->end += shift.seconds;
		use->host += shift.hosts;
		use->file += shift.files;
	}
	for (guint i = unpack_rows(record, SHARED_FILES, outline->shared_files);
	     i < outline->shared_files->len; i++) {
		struct ws_shared_file *file = &g_array_index(outline->shared_files, struct ws_shared_file, i);
		file->start += shift.seconds;
		file->end += shift.seconds;
		file->host += shift.hosts;
		file->file += shift.files;
	}
}

static double double_in(GVariant *record, int field)
{
	double value;
	g_variant_get_child(record, field, "d", &value);
	return value;
}

static void unpack_node(ws_outline *outline, GVariant *record, double start)
{
	struct shift shift = { .seconds = start,
		               .hosts = (int)outline->hosts->len,
		               .files = (int)outline->files->len };
	outline->rank_seconds += double_in(record, RANK_SECONDS);
	outline->folded_seconds += double_in(record, FOLDED_SECONDS);

	g_autoptr(GVariant) files = g_variant_get_child_value(record, FILES);
	size_t size;
	const char *texts = g_variant_get_fixed_array(files, &size, 1);
	for (size_t next = 0; next < size;) {
		const char *path = texts + next;
		const char *targets = path + strlen(path) + 1;
		ws_outline_add_file(outline, path, targets);
		next += strlen(path) + strlen(targets) + 2;
	}
	g_autoptr(GVariant) hosts = g_variant_get_child_value(record, HOSTS);
	for (size_t i = 0; i < g_variant_n_children(hosts); i++) {
		g_autoptr(GVariant) host = g_variant_get_child_value(hosts, i);
		g_ptr_array_add(outline->hosts, ws_host_load_unpack(host, start));
	}
	unpack_measurements(outline, record, shift);
}

static double time_in(const ws_run *run, GVariant *record, int field)
{
	int64_t time;
	g_variant_get_child(record, field, "x", &time);
	return time ? ws_seconds(time - ws_run_start(run)) : 0;
}

static double median_time(const ws_run *run, const GPtrArray *records, int field)
{
	g_autofree double *times = g_new(double, records->len);
	for (guint i = 0; i < records->len; i++)
		times[i] = time_in(run, records->pdata[i], field);
	return ws_quantile(times, records->len, 0.5);
}

/** A node that both starts and ends later than the rest, or earlier, is taken to have another clock. */
static double estimate_skew(double start_lead, double end_lead)
{
	double smaller = fabs(start_lead) < fabs(end_lead) ? start_lead : end_lead;
	return start_lead * end_lead > 0 && fabs(smaller) >= LEAST_SKEW_SECONDS ? smaller : 0;
}

ws_outline *ws_outline_of(const ws_run *run, const GPtrArray *records)
{
	ws_outline *outline = ws_outline_new();
	if (records->len == 0)
		return outline;
	double usual_start = median_time(run, records, START);
	double usual_end = median_time(run, records, END);
	for (guint i = 0; i < records->len; i++) {
		GVariant *record = records->pdata[i];
		double start = time_in(run, record, START);
		double skew = estimate_skew(start - usual_start, time_in(run, record, END) - usual_end);
		unpack_node(outline, record, start - skew);
	}
	return outline;
}
