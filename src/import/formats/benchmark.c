#include "import/formats/benchmark.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "import/ranks.h"
#include "import/stated.h"
#include "import/words.h"
#include "model/names.h"

const struct ws_ior_figure ws_ior_iteration_figures[] = {
	{ 1, "bwMiB", "bandwidth", "bytes/s", WS_MIB },
	{ 2, "iops", "operations", "count/s", 1 },
	{ 3, "latency", "latency", "s", 1 },
	{ 6, "openTime", "open_time", "s", 1 },
	{ 7, "wrRdTime", "transfer_time", "s", 1 },
	{ 8, "closeTime", "close_time", "s", 1 },
	{ 9, "totalTime", "time", "s", 1 },
	{ 0 },
};

const struct ws_ior_figure ws_ior_summary_figures[] = {
	{ 1, "bwMaxMIB", "bandwidth_max", "bytes/s", WS_MIB },
	{ 2, "bwMinMIB", "bandwidth_min", "bytes/s", WS_MIB },
	{ 3, "bwMeanMIB", "bandwidth", "bytes/s", WS_MIB },
	{ 4, "bwStdMIB", "bandwidth_deviation", "bytes/s", WS_MIB },
	{ 7, "OPsMean", "operations", "count/s", 1 },
	{ 9, "MeanTime", "time", "s", 1 },
	{ -3, "xsizeMiB", "bytes", "bytes", WS_MIB }, // From the end.
	{ 0 },
};

struct launches {
	char *current;
	GHashTable *by_test; // The launch that has each name of a test.
};

static void *new_launches(void)
{
	struct launches *launches = g_new0(struct launches, 1);
	launches->by_test = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return launches;
}

static void free_launches(void *data)
{
	struct launches *launches = data;
	g_free(launches->current);
	g_hash_table_unref(launches->by_test);
	g_free(launches);
}

static struct launches *launches_of(ws_import_job *job)
{
	return ws_import_state(job, "launches", new_launches, free_launches);
}

void ws_benchmark_begin_launch(ws_import_job *job, const char *identity)
{
	struct launches *launches = launches_of(job);
	g_free(launches->current);
	launches->current = g_strdup(identity);
}

static char *name_test(struct launches *launches, const char *tool, const char *name)
{
	char *whole = g_strconcat(tool, " ", name, NULL);
	for (int repeat = 2;; repeat++) {
		const char *owner = g_hash_table_lookup(launches->by_test, whole);
		if (!owner)
			g_hash_table_insert(launches->by_test, g_strdup(whole), g_strdup(launches->current));
		if (!owner || g_strcmp0(owner, launches->current) == 0)
			return whole;
		g_free(whole);
		whole = g_strdup_printf("%s %s (%d)", tool, name, repeat);
	}
}

struct ws_benchmark ws_benchmark_test(ws_import_job *job, const char *tool, const char *name)
{
	g_autofree char *whole = name_test(launches_of(job), tool, name);
	ws_id test = ws_batch_resource(job->batch, WS_RUN, WS_BENCHMARK_TEST, whole);
	return (struct ws_benchmark){ job, tool, test, WS_METRIC_BENCHMARK_PREFIX };
}

struct ws_benchmark ws_benchmark_iteration(const struct ws_benchmark *test, int64_t number)
{
	g_autofree char *name = g_strdup_printf("%" PRId64, number);
	ws_id iteration = ws_batch_resource(test->job->batch, test->focus, WS_BENCHMARK_ITERATION, name);
	return (struct ws_benchmark){ test->job, test->tool, iteration, WS_METRIC_ITERATION_PREFIX };
}

void ws_benchmark_figure(const struct ws_benchmark *benchmark, const char *phase, const char *figure,
                         const char *unit, double value)
{
	g_autofree char *metric = g_strconcat(benchmark->prefix, phase, "_", figure, NULL);
	if (!ws_import_claim(benchmark->job, "%s %" PRIx64, metric, benchmark->focus))
		return;
	struct ws_result result = { .focus = &benchmark->focus,
		                    .focus_size = benchmark->focus != WS_RUN,
		                    .metric = metric,
		                    .tool = benchmark->tool,
		                    .value = value };
	ws_batch_metric(benchmark->job->batch, metric, unit, WS_GAUGE);
	ws_batch_result(benchmark->job->batch, &result);
	ws_import_flush(benchmark->job);
}

void ws_benchmark_script_line(const ws_input *input, const char *line, ws_import_job *job)
{
	const struct ws_benchmark script = { job, "job script", WS_RUN, WS_METRIC_BENCHMARK_PREFIX };
	double seconds;
	if (!ws_input_line_is_open(input) &&
	    ws_parse_number(ws_after_prefix(line, "The DiffOfTime = "), &seconds))
		ws_benchmark_figure(&script, "script", "time", "s", seconds);
}

/** 0 if it isn't as ctime() prints it. */
static int64_t parse_local_time(const char *text)
{
	struct tm fields = { 0 };
	time_t seconds = strptime(text, "%a %b %d %H:%M:%S %Y", &fields) ? timegm(&fields) : 0;
	return seconds > 0 && seconds < WS_MOST_SECONDS ? seconds * WS_NS_PER_S : 0;
}

// The clue's names hold the first task's host, unless there are more nodes.
void ws_ior_field(const char *key, const char *value, ws_clue *clue)
{
	int64_t number = 0;
	bool is_count = ws_parse_integer(value, &number) && number > 0 && number <= WS_MOST_RANKS;
	const char *last_word = strrchr(value, ' ');
	if (g_str_equal(key, "Began") && !clue->local_start)
		clue->local_start = parse_local_time(value);
	else if (g_str_equal(key, "Command line") || g_str_equal(key, "Command line used"))
		ws_import_offer(&clue->command, value);
	else if (g_str_equal(key, "Machine") && last_word && clue->names->len == 0)
		g_ptr_array_add(clue->names, g_strdup(last_word + 1));
	else if (g_str_equal(key, "nodes") && is_count)
		clue->hosts = MAX(clue->hosts, number);
	else if (g_str_equal(key, "tasks") && is_count)
		clue->ranks = MAX(clue->ranks, number);
}

void ws_ior_describe(const ws_clue *clue, ws_import_job *job)
{
	g_autofree char *identity =
	        g_strdup_printf("%" PRId64 " %s", clue->local_start, clue->command ? clue->command : "");
	ws_benchmark_begin_launch(job, identity);

	// The connector knows only the program.
	if (clue->command && job->command && !strchr(job->command, ' '))
		g_clear_pointer(&job->command, g_free);
	ws_import_offer(&job->command, clue->command);
	if (!job->world_size)
		job->world_size = clue->ranks;
	if (clue->hosts == 1 && clue->names->len > 0)
		ws_import_place_other_ranks(job, clue->names->pdata[0]);
}
