// The summary view: the figures of the summary, for programs. People get ws_summary_text().
#include <math.h>

#include "analyze/overview.h"
#include "analyze/profile.h"
#include "analyze/views/columns.h"
#include "analyze/waiting/wait_text.h"
#include "model/foreign.h"
#include "model/names.h"

#define FUNCTIONS_LISTED 5
#define FILES_LISTED 2

static void add_row(ws_table *table, const char *figure, double value, const char *unit, const char *text)
{
	const struct ws_cell cells[] = { ws_text(figure), ws_number(value), ws_text(unit), ws_text(text) };
	WS_ADD_CELLS(table, cells);
}

static double known_if(bool known, double value)
{
	return known ? value : NAN;
}

static void add_run(ws_table *table, const ws_overview *overview)
{
	const ws_run *run = overview->run;
	guint ranks = ws_run_roster(run)->ranks->len;
	guint hosts = overview->imported ? ws_run_count_hosts(run) : ws_run_roster(run)->hosts;
	int64_t status = 0;
	bool has_status = ws_attribute_integer(run, WS_RUN, WS_KEY_STATUS, &status);
	int64_t peak = overview->facts->peak_bytes;
	g_autofree char *missing_ranks = ws_run_missing_ranks(run);
	add_row(table, "run", known_if(ws_run_number(run), (double)ws_run_number(run)), NULL,
	        ws_run_attribute(run, WS_RUN, WS_KEY_NAME));
	add_row(table, "wall_s", known_if(overview->wall > 0, overview->wall), "s", NULL);
	g_autofree char *clocks = ws_skew_describe(run, &overview->skew);
	if (clocks)
		add_row(table, "clock_skew_s", known_if(overview->skew.hosts, overview->skew.ahead), "s",
		        clocks);
	add_row(table, "ranks", known_if(ranks || !overview->imported, ranks), NULL, NULL);
	add_row(table, "hosts", known_if(hosts || !overview->imported, hosts), NULL, NULL);
	add_row(table, "status", known_if(has_status, (double)status), NULL,
	        ws_run_attribute(run, WS_RUN, WS_KEY_ENDING));
	add_row(table, "complete", ws_run_is_complete(run), NULL, NULL);
	add_row(table, "missing_ranks", NAN, NULL, missing_ranks);
	add_row(table, "detail", ws_run_has_detail(run), NULL, NULL);
	add_row(table, "peak_bytes", known_if(peak >= 0, (double)peak), "bytes", NULL);
}

static void add_diagnosis(ws_table *table, const ws_diagnosis *diagnosis)
{
	add_row(table, "verdict", NAN, NULL, ws_verdict_name(diagnosis->verdict));
	for (guint i = 0; i < diagnosis->causes->len; i++) {
		const struct ws_finding *cause = diagnosis->causes->pdata[i];
		add_row(table, "lost_s", cause->seconds, "s", cause->name);
	}
}

static void add_times(ws_table *table, const ws_facts *facts)
{
	const struct ws_time *working = &facts->working;
	bool known = working->threads > 0;
	add_row(table, "threads", known_if(known, working->threads), NULL, NULL);
	add_row(table, "thread_s", known_if(known, ws_time_total(working)), "s", NULL);
	for (int state = 0; state < WS_STATES; state++)
		add_row(table, ws_states[state].column, known_if(known, working->seconds[state]), "s", NULL);
	add_row(table, "blocked_s", known_if(known, ws_time_blocked(working)), "s", NULL);
	add_row(table, "helper_cpu_s", known_if(known, ws_time_cpu(&facts->helpers)), "s", NULL);
	add_row(table, "launcher_cpu_s", known_if(known, ws_time_cpu(&facts->launchers)), "s", NULL);
}

static double io_seconds(const ws_overview *overview)
{
	if (!overview->imported)
		return known_if(overview->io->threads > 0, overview->io->seconds);
	const struct ws_io_totals *posix = &overview->imported->io[WS_LAYER_POSIX];
	return known_if(posix->has_calls, posix->seconds);
}

static void add_io(ws_table *table, const ws_overview *overview)
{
	const ws_io_facts *io = overview->io;
	const struct ws_io_gaps *gaps = &io->gaps;
	bool known = io->threads > 0 || io->files->len > 0;
	add_row(table, "io_s", io_seconds(overview), "s", NULL);
	add_row(table, "read_bytes", known_if(known, io->read_bytes), "bytes", NULL);
	add_row(table, "write_bytes", known_if(known, io->write_bytes), "bytes", NULL);
	add_row(table, "unattributed_read_bytes",
	        known_if(gaps->unattributed_read > 0, gaps->unattributed_read), "bytes", gaps->unseen);
	add_row(table, "unattributed_write_bytes",
	        known_if(gaps->unattributed_write > 0, gaps->unattributed_write), "bytes", gaps->unseen);
	add_row(table, "io_calls", known_if(io->threads > 0, gaps->calls), NULL, NULL);
	add_row(table, "io_calls_dropped", known_if(io->threads > 0, gaps->over_budget + gaps->no_room), NULL,
	        NULL);
	for (guint i = 0; i < MIN(io->files->len, FILES_LISTED); i++) {
		const struct ws_costly_file *file = io->files->pdata[i];
		add_row(table, file->is_lower_bound ? "file_at_least" : "file", file->seconds, "s",
		        file->path);
	}
}

static void add_profile(ws_table *table, const ws_overview *overview)
{
	const struct ws_process_gaps *sampling = &overview->sampling;
	const char *sampler = ws_run_attribute(overview->run, WS_RUN, WS_KEY_SAMPLER);
	bool sampled = sampler || sampling->samples > 0;
	add_row(table, "samples", known_if(sampled, sampling->samples), NULL, sampler);
	add_row(table, "cut_short", known_if(sampled, sampling->cut_short), NULL, NULL);
	add_row(table, "inferred", known_if(sampled, sampling->inferred), NULL, NULL);
	add_row(table, "unattributed_s", sampling->unattributed, "s", NULL);
	add_row(table, "mpi_cpu_s", known_if(sampling->samples > 0, overview->mpi_seconds), "s", NULL);
	bool is_counted = g_str_equal(ws_profile_metric(overview->run), WS_METRIC_SAMPLE_PROFILE);
	const GPtrArray *functions = overview->functions->rows;
	for (guint i = 0; i < MIN(functions->len, FUNCTIONS_LISTED); i++) {
		const struct ws_hot_function *hot = functions->pdata[i];
		add_row(table, "function", hot->seconds, is_counted ? "samples" : "s", hot->function->name);
	}
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	g_autoptr(ws_overview) overview = ws_overview_read(request->run, error);
	if (!overview)
		return NULL;
	static const struct ws_column columns[] = {
		{ .name = "figure", .type = WS_TEXT },
		{ .name = "value", .type = WS_NUMBER },
		{ .name = "unit", .type = WS_TEXT },
		{ .name = "text", .type = WS_TEXT },
	};
	ws_table *table = ws_table_new();
	WS_ADD_COLUMNS(table, columns);
	add_run(table, overview);
	add_diagnosis(table, overview->diagnosis);
	add_times(table, overview->facts);
	ws_waits_add_figures(overview->waits, table);
	add_io(table, overview);
	add_profile(table, overview);
	g_autoptr(GPtrArray) missing = ws_missing_sources(request->run);
	for (guint i = 0; i < missing->len; i++)
		add_row(table, "missing", NAN, NULL, missing->pdata[i]);
	g_autoptr(GPtrArray) shortfalls = ws_run_shortfalls(request->run);
	for (guint i = 0; i < shortfalls->len; i++)
		add_row(table, "missing", NAN, NULL, shortfalls->pdata[i]);
	return table;
}

const struct ws_view ws_view_summary = {
	.name = "summary",
	.summary = "one screen: the diagnosis, where the time went, what is missing (the default)",
	.build = build,
};
