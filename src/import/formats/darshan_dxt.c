// darshan-dxt-parser's output: a block of reads and writes for each module, file and rank.
#include <inttypes.h>
#include <string.h>

#include "import/formats/darshan.h"
#include "import/words.h"

#define BLOCK_PREFIX "# DXT, "

enum {
	MODULE,
	RANK,
	DIRECTION,
	SEGMENT,
	OFFSET,
	LENGTH,
	START,
	END,
	FIELDS
};

typedef struct {
	ws_input *input;
	const ws_clue *clue;
	ws_import_job *job;
	bool expects_blocks;

	// Of the current block.
	ws_import_file *file;
	int64_t announced; // Rows; -1 if it didn't say.
	int64_t rows;
	ws_stripes stripes;
	ws_stripes touched;
} reading;

static void end_block(reading *dxt)
{
	ws_import_file_stripes(dxt->file, &dxt->stripes, WS_STRIPES_RECORDED);
	ws_import_file_stripes(dxt->file, &dxt->touched, WS_STRIPES_TOUCHED);
	dxt->announced = -1;
	dxt->rows = 0;
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading, end_block)

/** Cut @text at @separator, and return what follows; NULL if it has none. */
static char *cut_at(char *text, const char *separator)
{
	char *found = text ? strstr(text, separator) : NULL;
	if (!found)
		return NULL;
	*found = '\0';
	return found + strlen(separator);
}

static bool integer_after(const char *line, const char *label, int64_t *value)
{
	const char *found = strstr(line, label);
	if (!found)
		return false;
	found += strlen(label);
	found += strspn(found, " ");
	g_autofree char *digits = g_strndup(found, strcspn(found, ", "));
	return ws_parse_integer(digits, value);
}

static gboolean refuse_comment(const reading *dxt, GError **error)
{
	return ws_input_fail(dxt->input, error, "this line of a block's heading is malformed");
}

static gboolean refuse_count(const reading *dxt, GError **error)
{
	return ws_input_fail(dxt->input, error,
	                     "the block that ends here has %" PRId64 " rows, but announced %" PRId64,
	                     dxt->rows, dxt->announced);
}

static gboolean begin_block(reading *dxt, char *rest, GError **error)
{
	if (dxt->announced >= 0 && dxt->rows != dxt->announced)
		return refuse_count(dxt, error);
	end_block(dxt);
	const char *path = cut_at(rest, ", file_name: ");
	if (!path)
		return refuse_comment(dxt, error);
	dxt->file = ws_import_file_at(dxt->job, path);
	return TRUE;
}

static gboolean take_rank(reading *dxt, char *rest, GError **error)
{
	char *host = cut_at(rest, ", hostname:");
	int rank = 0;
	if (!ws_darshan_rank(dxt->input, dxt->clue, rest, 0, &rank, error))
		return FALSE;
	ws_import_place_rank(dxt->job, rank, host ? g_strstrip(host) : NULL);
	return TRUE;
}

static gboolean take_counts(reading *dxt, const char *line, GError **error)
{
	int64_t writes;
	int64_t reads;
	if (!integer_after(line, "write_count:", &writes) || !integer_after(line, "read_count:", &reads) ||
	    writes < 0 || reads < 0 || __builtin_add_overflow(writes, reads, &dxt->announced))
		return refuse_comment(dxt, error);
	return TRUE;
}

/** Numbers between blanks or commas, up to the first word that is none. */
static void take_targets(ws_stripes *stripes, char *list)
{
	g_strdelimit(list, ",", ' ');
	for (int64_t target; ws_parse_integer(ws_next_word(&list), &target);)
		ws_stripes_target(stripes, target);
}

static gboolean take_component(reading *dxt, char *line, GError **error)
{
	int64_t start = 0;
	int64_t size;
	if (!integer_after(line, "stripe_size:", &size) ||
	    (strstr(line, "stripe_ext:") && !integer_after(line, "stripe_ext:", &start)))
		return refuse_comment(dxt, error);
	ws_stripes_component(&dxt->stripes, start, size);
	char *targets = cut_at(line, "OSTs:");
	if (targets)
		take_targets(&dxt->stripes, targets);
	return TRUE;
}

static gboolean take_comment(reading *dxt, char *line, GError **error)
{
	if (ws_input_line_is_open(dxt->input) && g_str_has_prefix(line, "# DXT"))
		return ws_input_cut_short(dxt->input, error);
	g_strchomp(line);
	char *rest;
	if ((rest = ws_after_prefix(line, BLOCK_PREFIX "file_id: ")))
		return begin_block(dxt, rest, error);
	if ((rest = ws_after_prefix(line, BLOCK_PREFIX "rank: ")))
		return take_rank(dxt, rest, error);
	if (g_str_has_prefix(line, BLOCK_PREFIX "write_count:"))
		return take_counts(dxt, line, error);
	if (g_str_has_prefix(line, BLOCK_PREFIX "Lustre stripe_size:") ||
	    g_str_has_prefix(line + strspn(line, "# \t"), "[Component "))
		return take_component(dxt, line, error);

	if ((rest = ws_after_prefix(line, BLOCK_PREFIX "Lustre OST obdidx:")))
		take_targets(&dxt->stripes, rest);
	if (dxt->file && (rest = ws_after_prefix(line, BLOCK_PREFIX "mnt_pt: "))) {
		const char *type = cut_at(rest, ", fs_type: ");
		ws_import_file_mount(dxt->file, rest, type ? type : "");
	}
	g_autofree char *module = ws_darshan_listed_module(line);
	dxt->expects_blocks |= module && g_str_has_prefix(module, "DXT_");
	return ws_darshan_comment(dxt->input, line, dxt->job, error);
}

static void take_touched(reading *dxt, char *rest)
{
	for (char *bracket; (bracket = strchr(rest, '['));) {
		rest = cut_at(bracket, "]");
		if (!rest)
			return;
		take_targets(&dxt->touched, bracket + 1);
	}
}

static size_t decimals_of(const char *number)
{
	return strlen(number + strcspn(number, "."));
}

/** The name of the first field that is wrong, or NULL. */
static const char *parse_operation(char **fields, struct ws_import_operation *operation)
{
	int64_t segment;
	int64_t end;
	bool is_posix = g_str_equal(fields[MODULE], "X_POSIX");
	bool is_write = g_str_equal(fields[DIRECTION], "write");
	if (!is_posix && !g_str_equal(fields[MODULE], "X_MPIIO"))
		return "module";
	if (!is_write && !g_str_equal(fields[DIRECTION], "read"))
		return "direction";
	if (!ws_parse_integer(fields[SEGMENT], &segment))
		return "segment";
	if (!ws_parse_integer(fields[OFFSET], &operation->offset) || !ws_import_is_size(operation->offset))
		return "offset";
	if (!ws_parse_integer(fields[LENGTH], &operation->bytes) || !ws_import_is_size(operation->bytes))
		return "length";
	if (!ws_parse_seconds(fields[START], &operation->start) || !ws_import_is_time(operation->start))
		return "start";
	if (!ws_parse_seconds(fields[END], &end) || end < operation->start || !ws_import_is_time(end))
		return "end";
	operation->module = is_posix ? WS_MODULE_POSIX : WS_MODULE_MPIIO;
	operation->op = is_write ? WS_IO_WRITE : WS_IO_READ;
	operation->duration = end - operation->start;
	return NULL;
}

static gboolean take_row(reading *dxt, char *line, GError **error)
{
	char *fields[FIELDS];
	size_t count = ws_next_words(&line, fields, FIELDS);
	if (count == 0)
		return TRUE;
	if (count < FIELDS)
		return ws_input_fail(dxt->input, error, "a row has at least %d fields, and this has %zu",
		                     FIELDS, count);
	if (ws_input_line_is_open(dxt->input) && decimals_of(fields[END]) < decimals_of(fields[START]))
		return ws_input_cut_short(dxt->input, error);

	struct ws_import_operation operation = { .file = dxt->file };
	const char *wrong = parse_operation(fields, &operation);
	if (wrong)
		return ws_input_fail(dxt->input, error, "the row's %s is not valid", wrong);
	int rank = 0;
	if (!ws_darshan_rank(dxt->input, dxt->clue, fields[RANK], 0, &rank, error))
		return FALSE;
	if (!dxt->file)
		return ws_input_fail(dxt->input, error, "no line before this row names its file");
	if (!dxt->stripes.targets)
		take_touched(dxt, line);
	dxt->rows++;
	ws_import_operation(dxt->job, rank, &operation);
	return TRUE;
}

static gboolean read_dxt(ws_input *input, const ws_clue *clue, ws_import_job *job, GError **error)
{
	g_auto(reading) dxt = { .input = input, .clue = clue, .job = job, .announced = -1 };
	ws_darshan_begin(input, clue, job);
	ws_import_begin_trace(job, WS_TRACE_COARSE);
	for (char *line; (line = ws_input_line(input));) {
		if (!(line[0] == '#' ? take_comment(&dxt, line, error) : take_row(&dxt, line, error)))
			return FALSE;
	}
	bool lacks_rows = dxt.file ? dxt.rows < dxt.announced || (dxt.announced < 0 && dxt.rows == 0)
	                           : dxt.expects_blocks;
	if (lacks_rows)
		return ws_input_cut_short(input, error);
	return dxt.announced < 0 || dxt.rows == dxt.announced || refuse_count(&dxt, error);
}

static bool recognise(ws_input *head)
{
	if (!ws_darshan_find_header(head))
		return false;
	for (const char *line; (line = ws_input_line(head));) {
		if (g_str_has_prefix(line, BLOCK_PREFIX) || g_str_has_prefix(line, "# no DXT module data") ||
		    (g_str_has_prefix(line, "# DXT_") && strstr(line, " module data")))
			return true;
		if (g_str_has_prefix(line, "# description of"))
			return false;
	}
	return false;
}

const struct ws_importer ws_importer_darshan_dxt = { .name = "darshan-dxt",
	                                             .is_one_for_each_job = true,
	                                             .recognise = recognise,
	                                             .survey = ws_darshan_survey,
	                                             .read = read_dxt };
