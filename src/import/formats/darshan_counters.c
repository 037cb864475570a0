// darshan-parser's output: a row for each counter of each module, rank and file.
#include <string.h>

#include "import/formats/darshan.h"
#include "import/words.h"
#include "model/names.h"

#define TOOL "darshan"
#define NOT_MONITORED (-1)

enum {
	MODULE,
	RANK,
	RECORD,
	COUNTER,
	VALUE,
	PATH,
	MOUNT_POINT,
	TYPE,
	FIELDS
};

static const char *const module_names[WS_MODULES] = {
	[WS_MODULE_POSIX] = "POSIX",
	[WS_MODULE_STDIO] = "STDIO",
	[WS_MODULE_MPIIO] = "MPI-IO",
};

#define AT(member) offsetof(struct ws_import_counters, member)

/** What is added where, by a counter's name after its module's. Names with "F_" are seconds. */
static const struct meaning {
	const char *name;
	size_t offset;
} meanings[] = {
	{ "READS", AT(reads.calls) },
	{ "INDEP_READS", AT(reads.calls) },
	{ "COLL_READS", AT(reads.calls) },
	{ "SPLIT_READS", AT(reads.calls) },
	{ "NB_READS", AT(reads.calls) },
	{ "BYTES_READ", AT(reads.bytes) },
	{ "F_READ_TIME", AT(reads.time) },
	{ "F_READ_START_TIMESTAMP", AT(reads.start) },
	{ "F_READ_END_TIMESTAMP", AT(reads.end) },
	{ "WRITES", AT(writes.calls) },
	{ "INDEP_WRITES", AT(writes.calls) },
	{ "COLL_WRITES", AT(writes.calls) },
	{ "SPLIT_WRITES", AT(writes.calls) },
	{ "NB_WRITES", AT(writes.calls) },
	{ "BYTES_WRITTEN", AT(writes.bytes) },
	{ "F_WRITE_TIME", AT(writes.time) },
	{ "F_WRITE_START_TIMESTAMP", AT(writes.start) },
	{ "F_WRITE_END_TIMESTAMP", AT(writes.end) },
	{ "OPENS", AT(opens) },
	{ "INDEP_OPENS", AT(opens) },
	{ "COLL_OPENS", AT(opens) },
	{ "FSYNCS", AT(syncs) },
	{ "FDSYNCS", AT(syncs) },
	{ "SYNCS", AT(syncs) },
	{ "SEEKS", AT(metas.calls) },
	{ "STATS", AT(metas.calls) },
	{ "MMAPS", AT(metas.calls) },
	{ "RENAME_SOURCES", AT(metas.calls) },
	{ "F_META_TIME", AT(metas.time) },
	{ "F_OPEN_START_TIMESTAMP", AT(metas.start) },
	{ "F_OPEN_TIMESTAMP", AT(metas.start) }, // Before Darshan 3.1.
	{ "F_CLOSE_END_TIMESTAMP", AT(metas.end) },
	{ "F_CLOSE_TIMESTAMP", AT(metas.end) },
};

typedef struct {
	ws_input *input;
	const ws_clue *clue;
	ws_import_job *job;
	GHashTable *meanings;
	GHashTable *awaited; // The modules that the header lists and no row has yet.
	int rows_in_record[WS_MODULES];

	// Of the current record.
	GString *key; // Its rows' first three fields.
	int rows;
	int rank;
	enum ws_io_module module; // WS_MODULES for any other.
	bool is_lustre;
	bool is_known; // Its module's rows must be well formed.
	bool is_repeat;
	ws_import_file *file;
	ws_id focus[2];
	struct ws_import_counters counters;
	ws_stripes stripes;
	int64_t stripe_size;
} reading;

static void clear_reading(reading *log)
{
	g_hash_table_unref(log->meanings);
	g_hash_table_unref(log->awaited);
	g_string_free(log->key, TRUE);
	ws_stripes_clear(&log->stripes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading, clear_reading)

static void end_record(reading *log)
{
	ws_import_file_stripes(log->file, &log->stripes, WS_STRIPES_RECORDED);
	if (log->rows == 0 || log->module == WS_MODULES)
		return;
	log->rows_in_record[log->module] = log->rows;
	log->counters.metas.calls += log->counters.opens + log->counters.syncs;
	ws_import_counters(log->job, log->rank, log->file, log->module, &log->counters);
}

static gboolean begin_record(reading *log, char **fields, GError **error)
{
	end_record(log);
	log->rows = 0;
	log->counters = (struct ws_import_counters){ 0 };
	log->module = 0;
	while (log->module < WS_MODULES && !g_str_equal(fields[MODULE], module_names[log->module]))
		log->module++;
	log->is_lustre = g_str_equal(fields[MODULE], "LUSTRE");
	bool is_of_file = log->module < WS_MODULES || log->is_lustre;
	log->is_known = is_of_file || g_str_equal(fields[MODULE], "HEATMAP");
	g_hash_table_remove(log->awaited, fields[MODULE]);
	if (!ws_darshan_rank(log->input, log->clue, fields[RANK], WS_ALL_RANKS, &log->rank, error))
		return FALSE;

	ws_import_job *job = log->job;
	log->is_repeat = !ws_import_claim(job, TOOL " %s %d %s", fields[MODULE], log->rank, fields[RECORD]);
	log->focus[0] = ws_import_thread(job, log->rank);
	log->file = is_of_file ? ws_import_file_at(job, fields[PATH]) : NULL;
	if (log->file) {
		ws_import_file_mount(log->file, fields[MOUNT_POINT], fields[TYPE]);
		log->focus[1] = ws_import_file_resource(job, log->file, log->rank);
	} else {
		log->focus[1] = ws_batch_resource(job->batch, ws_import_rank_host(job, log->rank),
		                                  WS_DARSHAN_RECORD, fields[PATH]);
	}
	return TRUE;
}

static const char *unit_of(const char *counter)
{
	if (strstr(counter, "VARIANCE"))
		return "";
	if (strstr(counter, "_F_"))
		return strstr(counter, "TIME") || strstr(counter, "SECONDS") ? "s" : "";
	bool is_size = g_str_has_suffix(counter, "_SIZE") || g_str_has_prefix(counter, "HEATMAP_");
	return is_size || strstr(counter, "_BYTE") ? "bytes" : "";
}

static void write_counter(const reading *log, const char *counter, double value)
{
	ws_batch *batch = log->job->batch;
	if (!g_hash_table_contains(batch->declared_metrics, counter))
		ws_batch_metric(batch, counter, unit_of(counter), WS_GAUGE);
	struct ws_result result = { .focus = log->focus,
		                    .focus_size = G_N_ELEMENTS(log->focus),
		                    .metric = counter,
		                    .tool = TOOL,
		                    .value = value };
	ws_batch_result(batch, &result);
	ws_import_flush(log->job);
}

/** Such as POSIX_SIZE_READ_1K_10K and MPIIO_SIZE_WRITE_AGG_1G_PLUS. */
static void write_size_range(const reading *log, const char *counter, double value)
{
	static const struct {
		const char *ending;
		const char *range;
	} ranges[] = {
		{ "_0_100", "0-100" },
		{ "_100_1K", "101-1024" },
		{ "_1K_10K", "1025-10240" },
		{ "_10K_100K", "10241-102400" },
		{ "_100K_1M", "102401-1048576" },
		{ "_1M_4M", "1048577-4194304" },
		{ "_4M_10M", "4194305-10485760" },
		{ "_10M_100M", "10485761-104857600" },
		{ "_100M_1G", "104857601-1073741824" },
		{ "_1G_PLUS", "1073741825" },
	};
	if (!(value > 0) || log->module == WS_MODULES || !strstr(counter, "_SIZE_"))
		return;
	const char *layer =
	        ws_io_totals_prefix(log->module == WS_MODULE_MPIIO ? WS_LAYER_MPIIO : WS_LAYER_POSIX);
	for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++) {
		if (!g_str_has_suffix(counter, ranges[i].ending))
			continue;
		g_autofree char *metric =
		        g_strconcat(layer, WS_METRIC_SIZE_RANGE_PREFIX,
		                    strstr(counter, "_READ_") ? "reads." : "writes.", ranges[i].range, NULL);
		struct ws_result result = { .focus = log->focus,
			                    .focus_size = G_N_ELEMENTS(log->focus),
			                    .metric = metric,
			                    .value = value };
		ws_batch_metric(log->job->batch, metric, "", WS_GAUGE);
		ws_batch_result(log->job->batch, &result);
	}
}

/** False if @text can't be such a counter's. */
static bool add_counter(reading *log, const char *counter, const char *text)
{
	const char *name = strchr(counter, '_');
	const struct meaning *meaning = name ? g_hash_table_lookup(log->meanings, name + 1) : NULL;
	if (!meaning)
		return true;
	int64_t value;
	bool is_time = g_str_has_prefix(meaning->name, "F_");
	if (!(is_time ? ws_parse_seconds(text, &value) : ws_parse_integer(text, &value)))
		return false;

	// Logs have negative times where a clock stepped, and huge ones where a version got them wrong.
	bool is_timestamp = g_str_has_suffix(meaning->name, "TIMESTAMP");
	if (is_time && (value < 0 || (is_timestamp && !ws_import_is_time(value))))
		return true;
	int64_t *sum = G_STRUCT_MEMBER_P(&log->counters, meaning->offset);
	return value >= 0 && !__builtin_add_overflow(*sum, value, sum);
}

/** Both today's LUSTRE_COMPn_OST_ID_k and the LUSTRE_OST_ID_k of before Darshan 3.4.6. */
static void add_stripe(reading *log, const char *counter, const char *text)
{
	int64_t value;
	if (!ws_parse_integer(text, &value))
		return;
	if (g_str_has_suffix(counter, "_STRIPE_SIZE")) {
		log->stripe_size = value;
		ws_stripes_component(&log->stripes, 0, value);
	} else if (g_str_has_suffix(counter, "_EXT_START")) {
		ws_stripes_component(&log->stripes, value, log->stripe_size);
	} else if (strstr(counter, "_OST_ID_")) {
		ws_stripes_target(&log->stripes, value);
	}
}

/** Returns how many there are. A path may hold tabs, so the last two are found from the end. */
static int split_row(char *line, char **fields)
{
	int count = 0;
	while (line && count < PATH)
		fields[count++] = strsep(&line, "\t");
	if (!line)
		return count;
	fields[count++] = line;
	for (int i = TYPE; i > PATH; i--, count++) {
		char *tab = strrchr(line, '\t');
		if (!tab)
			break;
		*tab = '\0';
		fields[i] = tab + 1;
	}
	return count;
}

static bool is_same_record(reading *log, char **fields)
{
	size_t size = fields[COUNTER] - fields[MODULE];
	if (size == log->key->len && memcmp(fields[MODULE], log->key->str, size) == 0)
		return true;
	g_string_append_len(g_string_truncate(log->key, 0), fields[MODULE], (gssize)size);
	return false;
}

static gboolean take_row(reading *log, char *line, GError **error)
{
	char *fields[FIELDS];
	int count = split_row(g_strchomp(line), fields);
	if (count < FIELDS)
		return ws_input_fail(log->input, error, "a row has %d fields between tabs, and this has %d",
		                     FIELDS, count);
	if (!is_same_record(log, fields) && !begin_record(log, fields, error))
		return FALSE;

	const char *counter = fields[COUNTER];
	if (log->is_known && (!*counter || counter[strspn(counter, G_CSET_A_2_Z G_CSET_DIGITS "_")]))
		return ws_input_fail(log->input, error, "\"%.60s\" is no counter's name", counter);
	double value;
	bool is_number = ws_parse_number(fields[VALUE], &value);
	bool may_be_text = !log->is_known || log->is_lustre || strstr(fields[COUNTER], "VARIANCE");
	bool is_counted = is_number && value != NOT_MONITORED;
	if ((!is_number && !may_be_text) ||
	    (is_counted && log->module < WS_MODULES && !add_counter(log, fields[COUNTER], fields[VALUE])))
		return ws_input_fail(log->input, error, "%.60s can't be \"%.60s\"", fields[COUNTER],
		                     fields[VALUE]);
	log->rows++;
	if (log->is_lustre)
		add_stripe(log, fields[COUNTER], fields[VALUE]);
	if (is_counted && !log->is_repeat) {
		write_counter(log, fields[COUNTER], value);
		write_size_range(log, fields[COUNTER], value);
	}
	return TRUE;
}

static gboolean take_comment(reading *log, const char *line, GError **error)
{
	static const char *const printed[] = { "POSIX", "MPI-IO", "STDIO", "LUSTRE", NULL };
	g_autofree char *module = ws_darshan_listed_module(line);
	if (module && g_strv_contains(printed, module))
		g_hash_table_add(log->awaited, g_steal_pointer(&module));

	// A module's heading. It may have no rows.
	const char *heading = g_str_has_suffix(line, " module data") ? ws_after_prefix(line, "# ") : NULL;
	g_autofree char *begun = heading ? g_strndup(heading, strcspn(heading, " ")) : NULL;
	if (begun)
		g_hash_table_remove(log->awaited, begun);
	return ws_darshan_comment(log->input, line, log->job, error);
}

static gboolean read_rows(reading *log, GError **error)
{
	for (char *line; (line = ws_input_line(log->input));) {
		if (!line[strspn(line, " \t")] || g_str_has_prefix(line, "total_"))
			continue;
		if (!(line[0] == '#' ? take_comment(log, line, error) : take_row(log, line, error)))
			return FALSE;
	}
	return TRUE;
}

static gboolean read_counters(ws_input *input, const ws_clue *clue, ws_import_job *job, GError **error)
{
	g_auto(reading) log = {
		.input = input,
		.clue = clue,
		.job = job,
		.meanings = g_hash_table_new(g_str_hash, g_str_equal),
		.awaited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.key = g_string_new(NULL),
		.module = WS_MODULES,
	};
	for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
		g_hash_table_insert(log.meanings, (char *)meanings[i].name, (void *)&meanings[i]);
	ws_darshan_begin(input, clue, job);
	gboolean is_read = read_rows(&log, error);

	// Half a record would give calls that took no time.
	bool has_times = log.counters.metas.time || log.counters.reads.time || log.counters.writes.time;
	bool is_half = log.module < WS_MODULES &&
	               (log.rows < log.rows_in_record[log.module] || (!is_read && !has_times));
	if (!is_half)
		end_record(&log);
	if (!is_read)
		return FALSE;
	return (!is_half && g_hash_table_size(log.awaited) == 0) || ws_input_cut_short(input, error);
}

const struct ws_importer ws_importer_darshan_counters = { .name = "darshan",
	                                                  .is_one_for_each_job = true,
	                                                  .recognise = ws_darshan_find_header,
	                                                  .survey = ws_darshan_survey,
	                                                  .read = read_counters };
