// HACC-IO's two lines of results, among whatever else a job script printed. A script may run it several
// times.
#include <string.h>

#include "import/formats/benchmark.h"
#include "import/words.h"

#define TOOL "hacc-io"

enum {
	RATE,
	RATE_LABEL,
	BYTES,
	BYTES_LABEL,
	SECONDS,
	SECONDS_LABEL,
	FIELDS
};

struct result {
	const char *phase; // NULL if the line is no result.
	double rate;
	int64_t bytes;
	double seconds;
};

/** What follows the start of a result, or NULL. */
static char *find_result(const char *line, const char **phase)
{
	char *label = strstr(line, "Perf:");
	bool is_write = label && strstr(line, "WRITE") && strstr(line, "Checkpoint");
	bool is_read = label && strstr(line, "READ") && strstr(line, "Restart");
	*phase = is_write ? "write" : "read";
	return is_write || is_read ? label + strlen("Perf:") : NULL;
}

static bool recognise(ws_input *head)
{
	const char *phase;
	for (const char *line; (line = ws_input_line(head));) {
		if (find_result(line, &phase))
			return true;
	}
	return false;
}

static gboolean parse_line(const ws_input *input, char *line, struct result *result, GError **error)
{
	char *rest = find_result(line, &result->phase);
	if (!rest) {
		result->phase = NULL;
		return TRUE;
	}
	char *fields[FIELDS];
	if (ws_next_words(&rest, fields, FIELDS) < FIELDS || !ws_parse_number(fields[RATE], &result->rate) ||
	    !ws_parse_integer(fields[BYTES], &result->bytes) ||
	    !ws_parse_number(fields[SECONDS], &result->seconds))
		return ws_input_fail(input, error,
		                     "a result is RATE BW[MB/s] BYTES Bytes SECONDS MaxTime[sec]");
	return TRUE;
}

/** Whether @result is the first of another run. */
static bool begins_run(const struct result *result, const char *previous_phase)
{
	return !previous_phase || g_str_equal(result->phase, "write") || g_str_equal(previous_phase, "read");
}

static gboolean survey(ws_input *input, GPtrArray *clues, GError **error)
{
	const char *previous_phase = NULL;
	for (char *line; (line = ws_input_line(input));) {
		struct result result = { 0 };
		if (!parse_line(input, line, &result, error))
			return FALSE;
		if (!result.phase)
			continue;
		if (begins_run(&result, previous_phase)) {
			ws_clue *clue = ws_clue_add(clues, WS_JOINS);
			clue->part = g_strdup_printf("%u", clues->len);
			clue->written_bytes = g_str_equal(result.phase, "write") ? result.bytes : 0;
		}
		previous_phase = result.phase;
	}
	return TRUE;
}

/** It prints no date, so a launch is known by its @first result. */
static struct ws_benchmark begin_test(ws_import_job *job, int64_t number, const struct result *first)
{
	g_autofree char *identity = g_strdup_printf("%s %a %a", first->phase, first->rate, first->seconds);
	ws_benchmark_begin_launch(job, identity);
	g_autofree char *name = g_strdup_printf("%d", (int)number - 1);
	return ws_benchmark_test(job, TOOL, name);
}

static gboolean read_hacc_io(ws_input *input, const ws_clue *clue, ws_import_job *job, GError **error)
{
	if (!job->command)
		ws_import_offer(&job->name, TOOL);
	int64_t wanted = 0;
	ws_parse_integer(clue->part, &wanted);
	struct ws_benchmark test = { 0 };
	const char *previous_phase = NULL;
	int64_t number = 0;
	for (char *line; number <= wanted && (line = ws_input_line(input));) {
		struct result result = { 0 };
		if (number == wanted)
			ws_benchmark_script_line(input, line, job);
		if (test.job && number == wanted && strstr(line, "CONTENTS VERIFIED... Success"))
			ws_batch_attribute(job->batch, test.focus, "verified", "yes");
		if (!parse_line(input, line, &result, error))
			return FALSE;
		if (!result.phase)
			continue;
		number += begins_run(&result, previous_phase);
		previous_phase = result.phase;
		if (number != wanted)
			continue;
		if (!test.job)
			test = begin_test(job, number, &result);
		// It says MB, but divides by 2^20.
		ws_benchmark_figure(&test, result.phase, "bandwidth", "bytes/s", result.rate * WS_MIB);
		ws_benchmark_figure(&test, result.phase, "bytes", "bytes", (double)result.bytes);
		ws_benchmark_figure(&test, result.phase, "time", "s", result.seconds);
	}
	return TRUE;
}

const struct ws_importer ws_importer_hacc_io = {
	.name = TOOL, .recognise = recognise, .survey = survey, .read = read_hacc_io
};
