#include "import/formats/tau/file.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "import/words.h"

#define FIRST_WORD "templated_functions"
#define METRIC_MARK "_MULTI_"
#define GROUP_MARK " GROUP=\""
#define TIMER_NUMBERS 5 // Calls, child calls, exclusive, inclusive, and profile calls.

static void free_timer(void *data)
{
	struct ws_tau_timer *timer = data;
	g_free(timer->name);
	g_free(timer);
}

static void free_event(void *data)
{
	struct ws_tau_event *event = data;
	g_free(event->name);
	g_free(event);
}

ws_tau_file *ws_tau_file_new(void)
{
	ws_tau_file *file = g_new(ws_tau_file, 1);
	*file = (ws_tau_file){
		.metadata = g_ptr_array_new_with_free_func(g_free),
		.timers = g_ptr_array_new_with_free_func(free_timer),
		.events = g_ptr_array_new_with_free_func(free_event),
	};
	return file;
}

void ws_tau_file_free(ws_tau_file *file)
{
	if (!file)
		return;
	g_free(file->metric);
	g_ptr_array_unref(file->metadata);
	g_ptr_array_unref(file->timers);
	g_ptr_array_unref(file->events);
	g_free(file);
}

const char *ws_tau_metadata(const ws_tau_file *file, const char *name)
{
	for (guint i = 0; i < file->metadata->len; i += 2) {
		if (g_str_equal(file->metadata->pdata[i], name))
			return file->metadata->pdata[i + 1];
	}
	return NULL;
}

/** Of a line such as "2 userevents": what follows @word, or NULL if it isn't such a line. */
static char *parse_heading(char *line, const char *word, int64_t *rows)
{
	if (!ws_parse_integer(ws_next_word(&line), rows) || *rows < 0)
		return NULL;
	return ws_after_prefix(g_strstrip(line), word);
}

bool ws_tau_is_first_line(char *line)
{
	int64_t timers;
	return parse_heading(line, FIRST_WORD, &timers);
}

static char *next_line(ws_input *input)
{
	char *line = ws_input_line(input);
	while (line && !*g_strstrip(line))
		line = ws_input_line(input);
	return line;
}

static void append_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, gsize length, void *out,
                        G_GNUC_UNUSED GError **error)
{
	g_string_append_len(out, text, (gssize)length);
}

/** TAU writes whatever bytes the job had. Text that is no valid XML is kept as it is. */
static char *decode_entities(const char *text, size_t length)
{
	static const GMarkupParser parser = { .text = append_text };
	g_autofree char *raw = g_strndup(text, length);
	if (!strchr(raw, '&'))
		return g_steal_pointer(&raw);
	g_autofree char *element = g_strconcat("<text>", raw, "</text>", NULL);
	g_autoptr(GString) decoded = g_string_new(NULL);
	g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, decoded, NULL);
	bool is_valid = g_markup_parse_context_parse(context, element, -1, NULL);
	return g_strdup(is_valid ? decoded->str : raw);
}

/** The text between the next two such tags in *@rest, which is moved on; NULL if there are none. */
static char *take_element(const char **rest, const char *opening, const char *closing)
{
	const char *start = strstr(*rest, opening);
	const char *end = start ? strstr(start, closing) : NULL;
	if (!end)
		return NULL;
	start += strlen(opening);
	*rest = end + strlen(closing);
	return decode_entities(start, end - start);
}

static gboolean read_metadata(ws_tau_file *file, const ws_input *input, const char *line, GError **error)
{
	const char *rest = strstr(line, "<metadata>");
	if (!rest)
		return TRUE;
	for (char *name; (name = take_element(&rest, "<name>", "</name>"));) {
		char *value = take_element(&rest, "<value>", "</value>");
		g_ptr_array_add(file->metadata, name);
		g_ptr_array_add(file->metadata, value ? value : g_strdup(""));
		if (!value)
			break;
	}
	return strstr(rest, "</metadata>") || ws_input_fail(input, error, "the metadata is not closed");
}

/** Cut the last word off @text. NULL if there is only one. */
static char *take_last_word(char *text)
{
	char *word = text + strlen(g_strchomp(text));
	while (word > text && !g_ascii_isspace(word[-1]))
		word--;
	if (word == text)
		return NULL;
	word[-1] = '\0';
	return word;
}

/** Quotes in a name aren't escaped, so a row is taken apart from its end. Returns the name, or NULL. */
static char *split_row(char *row, char **numbers, int count)
{
	for (int i = count - 1; i >= 0; i--) {
		numbers[i] = take_last_word(row);
		if (!numbers[i])
			return NULL;
	}
	size_t length = strlen(g_strchomp(row));
	if (length < 2 || row[0] != '"' || row[length - 1] != '"')
		return NULL;
	row[length - 1] = '\0';
	return g_strstrip(row + 1);
}

static bool repeats_time(const char *name, const char *groups)
{
	static const char *const marks[] = { "[SAMPLE]", "[CONTEXT]", "[SUMMARY]", "[UNWIND]", "[CALLSITE]" };
	for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
		if (strstr(name, marks[i]))
			return true;
	}
	return strstr(groups, "TAU_PARAM");
}

static enum ws_tau_kind kind_of(const char *name, const char *groups)
{
	if (repeats_time(name, groups))
		return WS_TAU_DETAIL;
	// C++ has an operator<=>.
	return strstr(name, " " WS_TAU_PATH_SEPARATOR " ") ? WS_TAU_PATH : WS_TAU_FLAT;
}

/** NULL if it is too deep. */
static char *trim_parts(const char *name)
{
	g_auto(GStrv) parts = g_strsplit(name, " " WS_TAU_PATH_SEPARATOR " ", WS_TAU_MOST_DEPTH + 1);
	for (char **part = parts; *part; part++)
		g_strstrip(*part);
	return g_strv_length(parts) > WS_TAU_MOST_DEPTH ? NULL
	                                                : g_strjoinv(" " WS_TAU_PATH_SEPARATOR " ", parts);
}

struct timers {
	ws_tau_file *file;
	GHashTable *by_name;
	int numbers; // In a row.
};

static void add_timer(const struct timers *timers, const struct ws_tau_timer *row)
{
	struct ws_tau_timer *timer = g_hash_table_lookup(timers->by_name, row->name);
	if (!timer) {
		timer = g_new(struct ws_tau_timer, 1);
		*timer = (struct ws_tau_timer){ .name = g_strdup(row->name), .kind = row->kind };
		g_ptr_array_add(timers->file->timers, timer);
		g_hash_table_insert(timers->by_name, timer->name, timer);
	}
	timer->calls += row->calls;
	timer->exclusive += row->exclusive;
	timer->inclusive += row->inclusive;
}

static gboolean read_timer(const struct timers *timers, const ws_input *input, char *line, GError **error)
{
	char *groups = g_strrstr(line, GROUP_MARK);
	if (groups)
		*groups++ = '\0';
	char *words[TIMER_NUMBERS + 1];
	const char *name = split_row(line, words, timers->numbers);
	bool is_whole = groups ? g_str_has_suffix(groups + strlen(GROUP_MARK) - 1, "\"")
	                       : !ws_input_line_is_open(input);
	if (!name || !is_whole)
		return ws_input_fail(input, error,
		                     "expected a timer: a name in quotes, %d numbers and GROUP=\"...\"",
		                     timers->numbers);
	double numbers[TIMER_NUMBERS + 1] = { 0 };
	for (int i = 0; i < timers->numbers; i++) {
		if (!ws_parse_number(words[i], &numbers[i]))
			return ws_input_fail(input, error, "\"%.40s\" is not a number", words[i]);
	}
	g_autofree char *trimmed = trim_parts(name);
	if (!trimmed)
		return ws_input_fail(input, error, "a call path is deeper than %d, which is the limit",
		                     WS_TAU_MOST_DEPTH);
	struct ws_tau_timer row = {
		.name = trimmed,
		.kind = kind_of(trimmed, groups ? groups : ""),
		.calls = numbers[0],
		.exclusive = numbers[2],
		.inclusive = numbers[3],
	};
	add_timer(timers, &row);
	return TRUE;
}

static gboolean read_timers(ws_tau_file *file, ws_input *input, int64_t rows, GError **error)
{
	char *line = next_line(input);
	if (!line)
		return ws_input_cut_short(input, error);
	if (line[0] != '#')
		return ws_input_fail(input, error, "expected \"# Name Calls Subrs Excl Incl ProfileCalls\"");
	if (!read_metadata(file, input, line, error))
		return FALSE;
	line[strcspn(line, "<")] = '\0';
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	struct timers timers = { .file = file,
		                 .by_name = by_name,
		                 .numbers = TIMER_NUMBERS + (strstr(line, "SumExclSqr") != NULL) };
	for (int64_t i = 0; i < rows; i++) {
		line = next_line(input);
		if (!line)
			return ws_input_cut_short(input, error);
		if (!read_timer(&timers, input, line, error))
			return FALSE;
	}
	file->has_all_timers = true;
	return TRUE;
}

static gboolean skip_aggregates(ws_input *input, GError **error)
{
	char *line = next_line(input);
	int64_t rows;
	if (!line)
		return ws_input_cut_short(input, error);
	if (!parse_heading(line, "aggregates", &rows))
		return ws_input_fail(input, error,
		                     "expected \"0 aggregates\", after as many timers as line 1 counts");
	for (int64_t i = 0; i < rows; i++) {
		if (!next_line(input))
			return ws_input_cut_short(input, error);
	}
	return TRUE;
}

static bool parse_statistic(const char *word, double *value)
{
	*value = NAN;
	const char *unsigned_word = word + (word[0] == '-');
	return g_ascii_strcasecmp(unsigned_word, "nan") == 0 ||
	       g_ascii_strcasecmp(unsigned_word, "inf") == 0 || ws_parse_number(word, value);
}

static gboolean read_event(ws_tau_file *file, const ws_input *input, char *line, GError **error)
{
	char *words[WS_TAU_STATISTICS];
	const char *name = split_row(line, words, WS_TAU_STATISTICS);
	if (!name)
		return ws_input_fail(input, error, "expected a user event: a name in quotes and %d numbers",
		                     WS_TAU_STATISTICS);
	struct ws_tau_event event = { 0 };
	for (int i = 0; i < WS_TAU_STATISTICS; i++) {
		if (!parse_statistic(words[i], &event.statistics[i]))
			return ws_input_fail(input, error, "\"%.40s\" is not a number", words[i]);
	}
	event.name = g_strdup(name);
	g_ptr_array_add(file->events, g_memdup2(&event, sizeof(event)));
	return TRUE;
}

static gboolean read_events(ws_tau_file *file, ws_input *input, GError **error)
{
	char *line = next_line(input);
	int64_t rows;
	if (!line)
		return TRUE;
	if (!parse_heading(line, "userevents", &rows))
		return ws_input_fail(input, error, "expected \"N userevents\"");
	while ((line = next_line(input))) {
		if (line[0] == '#')
			continue;
		if (file->events->len == rows)
			return ws_input_fail(
			        input, error,
			        "there are more than the %" PRId64 " user events that were announced", rows);
		if (!read_event(file, input, line, error))
			return FALSE;
	}
	return file->events->len == rows || ws_input_cut_short(input, error);
}

gboolean ws_tau_file_read(ws_tau_file *file, ws_input *input, GError **error)
{
	char *line = next_line(input);
	int64_t rows;
	const char *rest = line ? parse_heading(line, FIRST_WORD, &rows) : NULL;
	if (!rest)
		return ws_input_fail(input, error, "expected \"N " FIRST_WORD "\"");
	const char *metric = ws_after_prefix(rest, METRIC_MARK);
	file->metric = g_strdup(metric && *metric ? metric : "TIME");
	gboolean done = read_timers(file, input, rows, error) && skip_aggregates(input, error) &&
	                read_events(file, input, error);

	const char *stated = ws_tau_metadata(file, "Metric Name");
	if (stated && *stated) {
		g_free(file->metric);
		file->metric = g_strdup(stated);
	}
	return done;
}
