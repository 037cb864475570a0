#include "import/csv.h"

#include <csv.h>
#include <string.h>

#include "import/words.h"
#include "model/error.h"

#define MOST_TITLE_LINES 30
#define LONGEST_NUMBER 64
#define GROUP_SIZE 3 // Of the digits between thousands separators.

/** How a file whose separator is no comma uses the point, or the comma, in its numbers. */
struct mark {
	bool is_decimal; // Somewhere it can be nothing else.
	char *doubtful;  // The first number that was read in which it may set off thousands,
	int64_t line;    // and where.
};

enum {
	POINT,
	COMMA,
	MARKS
};

struct ws_csv {
	ws_input *input;
	char separator;
	const char **fields;
	int size;
	int capacity;
	GStringChunk *unquoted; // The fields of a row that went through libcsv.
	bool row_has_ended;
	GPtrArray *first_row;
	struct mark *marks; // Changed even by reading a number.
};

void ws_csv_free(ws_csv *csv)
{
	if (!csv)
		return;
	g_free(csv->fields);
	g_free(csv->marks[POINT].doubtful);
	g_free(csv->marks[COMMA].doubtful);
	g_free(csv->marks);
	g_string_chunk_free(csv->unquoted);
	g_ptr_array_unref(csv->first_row);
	g_free(csv);
}

static void make_room(ws_csv *csv, int size)
{
	if (size <= csv->capacity)
		return;
	csv->capacity = 2 * size;
	csv->fields = g_renew(const char *, csv->fields, csv->capacity);
}

/** The high bit of each of the eight bytes at @text that is @character. */
static inline uint64_t find_in_word(const char *text, char character)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);
	const uint64_t low_bits = 0x7f * ones;
	uint64_t word;
	memcpy(&word, text, sizeof(word));
	uint64_t difference = GUINT64_FROM_LE(word) ^ (unsigned char)character * ones;
	return ~(((difference & low_bits) + low_bits) | difference | low_bits);
}

/** Traces have no quotes, and this is many times quicker than libcsv. */
static void split_plain(ws_csv *csv, char *line, size_t length)
{
	make_room(csv, (int)length + 1);
	const char **fields = csv->fields;
	const char separator = csv->separator;
	*fields++ = line;
	size_t next = 0;
	for (; next + sizeof(uint64_t) <= length; next += sizeof(uint64_t)) {
		for (uint64_t found = find_in_word(line + next, separator); found; found &= found - 1) {
			char *end = line + next + __builtin_ctzll(found) / CHAR_BIT;
			*end = '\0';
			*fields++ = end + 1;
		}
	}
	for (; next < length; next++) {
		if (line[next] == separator) {
			line[next] = '\0';
			*fields++ = line + next + 1;
		}
	}
	csv->size = (int)(fields - csv->fields);
}

static void take_field(void *text, size_t size, void *data)
{
	ws_csv *csv = data;
	char *copy = g_string_chunk_insert_len(csv->unquoted, size ? text : "", (gssize)size);
	make_room(csv, csv->size + 1);
	csv->fields[csv->size++] = g_strstrip(copy);
}

static void end_row(G_GNUC_UNUSED int character, void *data)
{
	ws_csv *csv = data;
	csv->row_has_ended = true;
}

static int is_space(unsigned char character)
{
	return character == ' ';
}

/** False if a quote is never closed. */
static bool split_quoted(ws_csv *csv, const char *line, bool may_go_on)
{
	struct csv_parser parser;
	csv_init(&parser, 0);
	csv_set_delim(&parser, csv->separator);
	csv_set_space_func(&parser, is_space);
	g_string_chunk_clear(csv->unquoted);
	csv->row_has_ended = false;
	for (size_t total = 0; line && total <= WS_LONGEST_LINE;) {
		size_t length = strlen(line);
		total += length + 1;
		csv_parse(&parser, line, length, take_field, end_row, csv);
		csv_parse(&parser, "\n", 1, take_field, end_row, csv);
		line = may_go_on && !csv->row_has_ended ? ws_input_line(csv->input) : NULL;
	}
	csv_free(&parser);
	return csv->row_has_ended;
}

static bool split(ws_csv *csv, char *line, bool may_go_on)
{
	csv->size = 0;
	size_t length = strlen(line);
	if (memchr(line, '"', length))
		return split_quoted(csv, line, may_go_on);
	bool is_padded = memchr(line, ' ', length) || (csv->separator != '\t' && memchr(line, '\t', length));
	split_plain(csv, line, length);
	for (int i = 0; is_padded && i < csv->size; i++)
		csv->fields[i] = g_strstrip((char *)csv->fields[i]);
	return true;
}

static bool try_first_row(ws_csv *csv, const char *line, bool (*is_first)(const ws_csv *csv))
{
	for (const char *separator = ",;\t"; *separator; separator++) {
		g_autofree char *copy = g_strdup(line);
		csv->separator = *separator;
		if (!split(csv, copy, false) || !is_first(csv))
			continue;
		for (int i = 0; i < csv->size; i++) {
			g_ptr_array_add(csv->first_row, g_strdup(csv->fields[i]));
			csv->fields[i] = csv->first_row->pdata[i];
		}
		return true;
	}
	return false;
}

ws_csv *ws_csv_open(ws_input *input, bool (*is_first)(const ws_csv *csv))
{
	g_autoptr(ws_csv) csv = g_new0(ws_csv, 1);
	csv->input = input;
	csv->marks = g_new0(struct mark, MARKS);
	csv->unquoted = g_string_chunk_new(4096);
	csv->first_row = g_ptr_array_new_with_free_func(g_free);
	for (int i = 0; i < MOST_TITLE_LINES; i++) {
		const char *line = ws_input_line(input);
		if (!line)
			break;
		if (try_first_row(csv, line, is_first))
			return g_steal_pointer(&csv);
	}
	return NULL;
}

static bool is_blank(const ws_csv *csv)
{
	for (int i = 0; i < csv->size; i++) {
		if (*csv->fields[i])
			return false;
	}
	return true;
}

/** As where files were joined end to end. */
static bool repeats_first_row(const ws_csv *csv)
{
	if ((guint)csv->size != csv->first_row->len)
		return false;
	for (int i = csv->size - 1; i >= 0; i--) {
		const char *first = csv->first_row->pdata[i];
		if (*csv->fields[i] != *first || !g_str_equal(csv->fields[i], first))
			return false;
	}
	return true;
}

/** The one mark of a @field that has only digits beside it; else NULL. */
static struct mark *mark_of(const ws_csv *csv, const char *field, bool *may_group)
{
	const char *digits = field + (*field == '-');
	size_t before = strspn(digits, G_CSET_DIGITS);
	if (before == 0 || (digits[before] != '.' && digits[before] != ','))
		return NULL;
	const char *rest = digits + before + 1;
	size_t after = strspn(rest, G_CSET_DIGITS);
	if (after == 0 || rest[after])
		return NULL;
	*may_group = before <= GROUP_SIZE && after == GROUP_SIZE && *digits != '0';
	return &csv->marks[digits[before] == ',' ? COMMA : POINT];
}

static void note_decimal_marks(const ws_csv *csv)
{
	for (int i = 0; csv->separator != ',' && i < csv->size; i++) {
		bool may_group = false;
		struct mark *mark = mark_of(csv, csv->fields[i], &may_group);
		if (mark && !may_group)
			mark->is_decimal = true;
	}
}

static void note_doubt(const ws_csv *csv, const char *field)
{
	bool may_group = false;
	struct mark *mark = mark_of(csv, field, &may_group);
	if (may_group && !mark->doubtful) {
		mark->doubtful = g_strdup(field);
		mark->line = ws_input_line_number(csv->input);
	}
}

/** Beside "0,5", "8.000" is no eight. Only the whole file can tell. */
static void check_marks(const ws_csv *csv, GError **error)
{
	for (int i = 0; i < MARKS; i++) {
		const struct mark *mark = &csv->marks[i];
		const struct mark *other = &csv->marks[i == POINT ? COMMA : POINT];
		if (!mark->doubtful || mark->is_decimal || !(other->is_decimal || other->doubtful))
			continue;
		ws_fail(error, WS_ERROR_FORMAT,
		        "%s:%" G_GINT64_FORMAT ": \"%s\" seems to have a thousands separator, since other "
		        "numbers have a decimal %s; save the file without them",
		        ws_input_name(csv->input), mark->line, mark->doubtful,
		        i == POINT ? "comma" : "point");
		return;
	}
}

bool ws_csv_next(ws_csv *csv, GError **error)
{
	for (char *line; (line = ws_input_line(csv->input));) {
		int64_t first_line = ws_input_line_number(csv->input);
		if (!split(csv, line, true))
			return ws_input_fail(csv->input, error,
			                     "a quote on line %" G_GINT64_FORMAT " is never closed",
			                     first_line);
		if (is_blank(csv) || repeats_first_row(csv))
			continue;
		note_decimal_marks(csv);
		return true;
	}
	check_marks(csv, error);
	return false;
}

int ws_csv_size(const ws_csv *csv)
{
	return csv->size;
}

int ws_csv_filled_size(const ws_csv *csv)
{
	int size = csv->size;
	while (size > 0 && !*csv->fields[size - 1])
		size--;
	return size;
}

const char *ws_csv_field(const ws_csv *csv, int column)
{
	return column >= 0 && column < csv->size ? csv->fields[column] : "";
}

const char *ws_csv_name(const ws_csv *csv, int column)
{
	char *field = (char *)ws_csv_field(csv, column);
	char *end = field;
	while (g_ascii_isdigit(*end))
		end++;
	if (end > field && (*end == '.' || *end == ',') && !end[1 + strspn(end + 1, "0")])
		*end = '\0';
	return field;
}

int ws_csv_find(const ws_csv *csv, const char *name)
{
	for (int i = 0; i < csv->size; i++) {
		const char *field = csv->fields[i];
		if (g_ascii_strcasecmp(field + strspn(field, "# "), name) == 0)
			return i;
	}
	return -1;
}

/** The field, or its copy in @buffer with a point for a decimal comma. */
static inline const char *number_text(const ws_csv *csv, int column, char buffer[LONGEST_NUMBER])
{
	const char *field = ws_csv_field(csv, column);
	if (csv->separator == ',')
		return field;
	note_doubt(csv, field);
	if (!strchr(field, ',') || g_strlcpy(buffer, field, LONGEST_NUMBER) >= LONGEST_NUMBER)
		return field;
	return g_strdelimit(buffer, ",", '.');
}

static gboolean refuse(const ws_csv *csv, int column, const char *wanted, GError **error)
{
	const char *heading = (guint)column < csv->first_row->len ? csv->first_row->pdata[column] : "";
	bool is_name = g_ascii_isalpha(*heading) || *heading == '#';
	g_autofree char *where = is_name ? g_strdup_printf("column %d (%.40s)", column + 1, heading)
	                                 : g_strdup_printf("column %d", column + 1);
	if (column >= csv->size)
		return ws_input_fail(csv->input, error, "the row ends before %s", where);
	return ws_input_fail(csv->input, error, "%s holds \"%.60s\", which is not %s", where,
	                     ws_csv_field(csv, column), wanted);
}

gboolean ws_csv_number(const ws_csv *csv, int column, double *value, GError **error)
{
	char buffer[LONGEST_NUMBER];
	return ws_parse_number(number_text(csv, column, buffer), value) ||
	       refuse(csv, column, "a plain number", error);
}

gboolean ws_csv_count(const ws_csv *csv, int column, double *value, GError **error)
{
	bool may_group = false;
	if (csv->separator != ',')
		mark_of(csv, ws_csv_field(csv, column), &may_group);
	return may_group ? refuse(csv, column, "a whole number without thousands separators", error)
	                 : ws_csv_number(csv, column, value, error);
}

gboolean ws_csv_integer(const ws_csv *csv, int column, int64_t *value, GError **error)
{
	char buffer[LONGEST_NUMBER];
	return ws_parse_integer(number_text(csv, column, buffer), value) ||
	       refuse(csv, column, "a plain whole number", error);
}

gboolean ws_csv_seconds(const ws_csv *csv, int column, int64_t *nanoseconds, GError **error)
{
	char buffer[LONGEST_NUMBER];
	return ws_parse_seconds(number_text(csv, column, buffer), nanoseconds) ||
	       refuse(csv, column, "a plain number of seconds", error);
}

gboolean ws_csv_time(const ws_csv *csv, int column, int64_t *time, GError **error)
{
	char buffer[LONGEST_NUMBER];
	const char *text = number_text(csv, column, buffer);
	bool has_exponent = text[0] && text[1] == '.';
	bool is_rounded = has_exponent && strcspn(text, "eE") < strlen("1.234567890");
	return (ws_parse_seconds(text, time) && *time > 0 && !is_rounded) ||
	       refuse(csv, column, "a time in seconds since 1970, with all its digits", error);
}
