// The Darshan-LDMS connector's CSV: a row for each operation, of any number of jobs.
#include <inttypes.h>
#include <string.h>

#include "import/csv.h"
#include "import/importer.h"
#include "import/io/io.h"
#include "import/words.h"

#define ABSENT "N/A"
#define COLUMNS_WITHOUT_HEADER 25
#define MOST_JOBS 10000

// Rows of one job agree on its start to a second, even if their times of day were rounded.
#define SAME_START (3 * WS_NS_PER_S / 2)

enum column {
	JOB_ID,
	RANK,
	MODULE,
	OP,
	OFFSET,
	LENGTH,
	START,
	DURATION,
	TIMESTAMP,
	FILE_NAME,
	RECORD_ID,
	NEEDED_COLUMNS,
	HOST = NEEDED_COLUMNS,
	PROGRAM,
	COLUMNS
};

static const struct {
	const char *name;
	int place; // Where there is no header.
} columns[COLUMNS] = {
	[JOB_ID] = { "job_id", 2 },  [RANK] = { "rank", 3 },           [MODULE] = { "module", 7 },
	[OP] = { "op", 13 },         [OFFSET] = { "off", 19 },         [LENGTH] = { "len", 20 },
	[START] = { "start", 21 },   [DURATION] = { "dur", 22 },       [TIMESTAMP] = { "timestamp", 24 },
	[FILE_NAME] = { "file", 5 }, [RECORD_ID] = { "record_id", 6 }, [HOST] = { "ProducerName", 4 },
	[PROGRAM] = { "exe", 1 },
};

typedef struct {
	ws_input *input;
	ws_csv *csv;
	int places[COLUMNS];
	int size;             // Of a row.
	bool is_on_data;      // The first row is no header, and has yet to be taken.
	size_t last_decimals; // Of the last field of the row before.
} reading;

static void clear_reading(reading *rows)
{
	ws_csv_free(rows->csv);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading, clear_reading)

/** When a row's operation was, and so when its job began. */
struct timing {
	int64_t start;
	int64_t duration;
	int64_t timestamp;
	int64_t job_start;
};

static int find_column(const ws_csv *csv, enum column column)
{
	g_autofree char *raw = g_strconcat("seg:", columns[column].name, NULL);
	return MAX(ws_csv_find(csv, columns[column].name), ws_csv_find(csv, raw));
}

/** Most of the columns will do, so that the lack of one can be named. */
static bool is_header(const ws_csv *csv)
{
	int found = 0;
	for (enum column column = 0; column < COLUMNS; column++)
		found += find_column(csv, column) >= 0;
	return found >= NEEDED_COLUMNS - 2;
}

static bool is_first(const ws_csv *csv)
{
	const int type_place = 8;
	const char *type = ws_csv_field(csv, type_place);
	int64_t user;
	return is_header(csv) ||
	       (ws_csv_size(csv) >= COLUMNS_WITHOUT_HEADER && ws_parse_integer(ws_csv_field(csv, 0), &user) &&
	        (g_ascii_strcasecmp(type, "MET") == 0 || g_ascii_strcasecmp(type, "MOD") == 0));
}

static bool recognise(ws_input *head)
{
	g_autoptr(ws_csv) csv = ws_csv_open(head, is_first);
	return csv;
}

static gboolean begin(reading *rows, ws_input *input, GError **error)
{
	rows->input = input;
	rows->last_decimals = SIZE_MAX;
	rows->csv = ws_csv_open(input, is_first);
	if (!rows->csv)
		return ws_input_fail(input, error, "there is no header of the connector's");
	rows->is_on_data = !is_header(rows->csv);
	rows->size = ws_csv_filled_size(rows->csv);
	for (enum column column = 0; column < COLUMNS; column++) {
		rows->places[column] =
		        rows->is_on_data ? columns[column].place : find_column(rows->csv, column);
		if (rows->places[column] < 0 && column < NEEDED_COLUMNS)
			return ws_input_fail(input, error, "the header has no column \"%s\"",
			                     columns[column].name);
	}
	return TRUE;
}

static const char *field(const reading *rows, enum column column)
{
	return ws_csv_field(rows->csv, rows->places[column]);
}

static bool next_row(reading *rows, GError **error)
{
	bool was_on_data = rows->is_on_data;
	rows->is_on_data = false;
	return was_on_data || ws_csv_next(rows->csv, error);
}

/** A last row that lacks fields was still being written; any other is damaged. */
static gboolean refuse_short_row(reading *rows, GError **error)
{
	g_autoptr(GError) damage = NULL;
	ws_input_fail(rows->input, &damage, "the row lacks its start, dur or timestamp");
	if (!ws_csv_next(rows->csv, NULL))
		return ws_input_cut_short(rows->input, error);
	g_propagate_error(error, g_steal_pointer(&damage));
	return FALSE;
}

static gboolean check_size(reading *rows, GError **error)
{
	if (ws_csv_filled_size(rows->csv) > rows->size)
		return ws_input_fail(rows->input, error, "the row has %d fields, and should have %d",
		                     ws_csv_filled_size(rows->csv), rows->size);
	if (!*field(rows, START) || !*field(rows, DURATION) || !*field(rows, TIMESTAMP))
		return refuse_short_row(rows, error);
	return TRUE;
}

static gboolean read_timing(reading *rows, struct timing *timing, GError **error)
{
	if (!check_size(rows, error) ||
	    !ws_csv_seconds(rows->csv, rows->places[START], &timing->start, error) ||
	    !ws_csv_seconds(rows->csv, rows->places[DURATION], &timing->duration, error) ||
	    !ws_csv_time(rows->csv, rows->places[TIMESTAMP], &timing->timestamp, error))
		return FALSE;
	timing->job_start = timing->timestamp - timing->start - timing->duration;
	if (!ws_import_is_time(timing->start) || !ws_import_is_time(timing->duration) ||
	    timing->job_start <= 0)
		return ws_input_fail(rows->input, error,
		                     "the row's start, dur and timestamp don't fit together");
	return TRUE;
}

/** NULL for none. */
static const char *job_id_of(const reading *rows)
{
	const char *id = ws_csv_name(rows->csv, rows->places[JOB_ID]);
	bool is_none = !id[0] || (id[0] == '0' && !id[1]);
	return is_none ? NULL : id;
}

static bool is_of(const ws_clue *clue, const reading *rows, const struct timing *timing)
{
	return llabs(timing->job_start - clue->start) <= SAME_START &&
	       g_strcmp0(job_id_of(rows), clue->job_id) == 0;
}

/** The latest first, since that is nearly always it. */
static ws_clue *clue_of(const GPtrArray *clues, const reading *rows, const struct timing *timing)
{
	for (guint i = clues->len; i > 0; i--) {
		if (is_of(clues->pdata[i - 1], rows, timing))
			return clues->pdata[i - 1];
	}
	return NULL;
}

static gboolean survey(ws_input *input, GPtrArray *clues, GError **error)
{
	g_auto(reading) rows = { 0 };
	if (!begin(&rows, input, error))
		return FALSE;
	while (next_row(&rows, error)) {
		struct timing timing;
		if (!read_timing(&rows, &timing, error))
			return FALSE;
		ws_clue *clue = clue_of(clues, &rows, &timing);
		if (!clue && clues->len > 0 && ws_input_line_is_open(input))
			return ws_input_cut_short(input, error);
		if (!clue && clues->len == MOST_JOBS)
			return ws_input_fail(input, error, "the file has more than the limit of %d jobs",
			                     MOST_JOBS);
		if (!clue) {
			clue = ws_clue_add(clues, WS_FOUNDS);
			clue->job_id = g_strdup(job_id_of(&rows));
			clue->start = timing.job_start;
			clue->start_is_exact = true;
			clue->part = g_strdup_printf("%s %" PRId64, field(&rows, JOB_ID), clue->start);
		}
		clue->seen_until = MAX(clue->seen_until, timing.timestamp);
	}
	return !*error;
}

/** The first letter rules out most without a call. */
static inline bool is_word(const char *text, const char *word)
{
	const char case_bit = 'a' ^ 'A';
	return (*text | case_bit) == (*word | case_bit) &&
	       (strcmp(text, word) == 0 || g_ascii_strcasecmp(text, word) == 0);
}

static bool parse_module(const char *text, uint8_t *module)
{
	static const char *const names[WS_MODULES] = {
		[WS_MODULE_POSIX] = "POSIX", [WS_MODULE_STDIO] = "STDIO", [WS_MODULE_MPIIO] = "MPIIO"
	};
	for (*module = 0; *module < WS_MODULES; (*module)++) {
		if (is_word(text, names[*module]))
			return true;
	}
	*module = WS_MODULE_MPIIO;
	return g_ascii_strcasecmp(text, "MPI-IO") == 0;
}

static bool parse_op(const char *text, uint8_t *op)
{
	for (*op = 0; *op < WS_IO_OPS; (*op)++) {
		if (is_word(text, ws_io_op_name(*op)))
			return true;
	}
	return false;
}

static bool is_given(const char *text)
{
	return *text && strcmp(text, ABSENT) != 0;
}

static gboolean read_size(const reading *rows, enum column column, int64_t *size, GError **error)
{
	return ws_csv_integer(rows->csv, rows->places[column], size, error) &&
	       (ws_import_is_size(*size) ||
	        ws_input_fail(rows->input, error, "%s can't be %" PRId64, columns[column].name, *size));
}

/** HDF5's modules repeat the traffic of those below them, and flushes have no place in the model. */
static gboolean pass_over(const reading *rows, ws_import_job *job, GError **error)
{
	const char *module = field(rows, MODULE);
	const char *op = field(rows, OP);
	bool is_higher = g_str_has_prefix(module, "H5") || g_str_has_prefix(module, "PNETCDF");
	if (!is_higher && g_ascii_strcasecmp(op, "flush") != 0)
		return ws_input_fail(rows->input, error, "\"%.40s\" of \"%.40s\" is no known operation", op,
		                     module);
	if (is_higher)
		ws_import_warn(job, "the connector's rows of the %.16s module were left out", module);
	return TRUE;
}

static gboolean take_row(reading *rows, const struct timing *timing, ws_import_job *job, GError **error)
{
	struct ws_import_operation operation = { .start = timing->start, .duration = timing->duration };
	if (!parse_module(field(rows, MODULE), &operation.module) ||
	    !parse_op(field(rows, OP), &operation.op))
		return pass_over(rows, job, error);
	int64_t rank;
	if (!ws_csv_integer(rows->csv, rows->places[RANK], &rank, error) ||
	    !read_size(rows, OFFSET, &operation.offset, error) ||
	    !read_size(rows, LENGTH, &operation.bytes, error))
		return FALSE;
	if (rank < 0 || rank >= (job->world_size ? job->world_size : WS_MOST_RANKS))
		return ws_input_fail(rows->input, error, "the job has no rank %" PRId64, rank);

	// Ids are clamped and rounded, so they only tell apart the files that a rank has open at once.
	operation.handle = g_str_hash(field(rows, RECORD_ID));
	if (is_given(field(rows, FILE_NAME)))
		operation.file = ws_import_file_at(job, field(rows, FILE_NAME));
	if (!job->command && is_given(field(rows, PROGRAM)))
		ws_import_offer(&job->command, field(rows, PROGRAM));
	if (is_given(field(rows, HOST)))
		ws_import_place_rank(job, (int)rank, field(rows, HOST));
	if (operation.module != WS_MODULE_STDIO)
		ws_import_clock_reading(job, timing->job_start, timing->timestamp % WS_NS_PER_S == 0);
	ws_import_operation(job, (int)rank, &operation);
	return TRUE;
}

/** Whether an open line may have lost digits at its end. */
static bool may_be_cut(reading *rows)
{
	const char *last = ws_csv_field(rows->csv, rows->size - 1);
	while (g_ascii_isdigit(*last))
		last++;
	size_t before = rows->last_decimals;
	rows->last_decimals = strlen(last);

	// A spreadsheet drops zeros at the end, and a few of those make no difference.
	const size_t harmless = strlen(".0000");
	return ws_input_line_is_open(rows->input) &&
	       (ws_csv_size(rows->csv) < rows->size || rows->last_decimals < MIN(before, harmless));
}

static gboolean read_connector(ws_input *input, const ws_clue *clue, ws_import_job *job, GError **error)
{
	g_auto(reading) rows = { 0 };
	if (!begin(&rows, input, error))
		return FALSE;
	if (!job->start)
		job->start = clue->start;
	ws_import_begin_trace(job, WS_TRACE_FINE);
	while (next_row(&rows, error)) {
		struct timing timing;
		if (!read_timing(&rows, &timing, error))
			return FALSE;
		bool is_ours = is_of(clue, &rows, &timing);
		bool is_stray = !is_ours && ws_input_line_is_open(input) &&
		                g_strcmp0(job_id_of(&rows), clue->job_id) == 0;
		if (may_be_cut(&rows) || is_stray)
			return ws_input_cut_short(input, error);
		if (is_ours && !take_row(&rows, &timing, job, error))
			return FALSE;
	}
	return !*error;
}

const struct ws_importer ws_importer_connector = {
	.name = "darshan-ldms", .recognise = recognise, .survey = survey, .read = read_connector
};
