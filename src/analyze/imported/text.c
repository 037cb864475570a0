#include "analyze/imported/text.h"

#include <string.h>

#include "analyze/io/io_text.h"
#include "analyze/profile.h"
#include "analyze/words.h"
#include "model/foreign.h"
#include "model/format.h"
#include "model/names.h"

#define FILES_SHOWN 3
#define FUNCTIONS_SHOWN 5
#define METRICS_SHOWN 8
#define FUNCTION_COLUMNS 60
#define METRIC_COLUMNS 44
// Shares under which a row or a remark isn't worth its line.
#define LEAST_ROW_SHARE 0.005
#define LEAST_MPI_SHARE 0.1

static char *describe_io(const struct ws_io_totals *io)
{
	g_autofree char *seconds = ws_format_seconds(io->seconds);
	g_autofree char *read = ws_format_bytes(io->read_bytes);
	g_autofree char *written = ws_format_bytes(io->write_bytes);
	return g_strdup_printf("%s; %s in %.0f reads, %s in %.0f writes", seconds, read, io->reads, written,
	                       io->writes);
}

static void append_ranks_io(const ws_overview *overview, GString *out)
{
	const ws_imported_figures *figures = overview->imported;
	if (figures->has_all_ranks || figures->ranks_with_io < 2 || !(figures->most_seconds > 0))
		return;
	g_autofree char *most = ws_format_seconds(figures->most_seconds);
	g_autofree char *median = ws_format_seconds(figures->median_seconds);
	ws_screen_detail(out, "Rank %d spent the most, %s; the median of the %u ranks with I/O is %s.",
	                 figures->most_rank, most, figures->ranks_with_io, median);
}

static void append_io(const ws_overview *overview, enum ws_tone tone, GString *out)
{
	const struct ws_io_totals *posix = &overview->imported->io[WS_LAYER_POSIX];
	const struct ws_io_totals *mpiio = &overview->imported->io[WS_LAYER_MPIIO];
	if (posix->has_calls || mpiio->has_calls)
		g_string_append_c(out, '\n');
	if (posix->has_calls) {
		g_autofree char *sums = describe_io(posix);
		ws_screen_heading(out, tone, "File I/O of all ranks: %s", sums);
		append_ranks_io(overview, out);
	}
	const GPtrArray *files = overview->io->files;
	for (guint i = 0; i < MIN(files->len, FILES_SHOWN); i++) {
		const struct ws_costly_file *file = files->pdata[i];
		if (i == 0 || file->seconds > LEAST_ROW_SHARE * posix->seconds)
			ws_io_append_file(file, out);
	}
	if (mpiio->has_calls) {
		g_autofree char *sums = describe_io(mpiio);
		ws_screen_heading(out, tone, "MPI-IO, above that: %s", sums);
	}
}

static char *format_amount(const ws_run *run, double amount)
{
	bool is_counted = g_str_equal(ws_profile_metric(run), WS_METRIC_SAMPLE_PROFILE);
	return is_counted ? g_strdup_printf("%.15g", amount) : ws_format_seconds(amount);
}

static void append_profile(const ws_overview *overview, enum ws_tone tone, GString *out)
{
	const char *measure = ws_run_attribute(overview->run, WS_RUN, WS_KEY_PROFILE_OF);
	double total = overview->profile_seconds;
	if (!measure || !(total > 0))
		return;
	g_autofree char *all = format_amount(overview->run, total);
	g_string_append_c(out, '\n');
	ws_screen_heading(out, tone, "Top functions, without their callees (of %s, the %s)", all, measure);
	const GPtrArray *functions = overview->functions->rows;
	for (guint i = 0; i < MIN(functions->len, FUNCTIONS_SHOWN); i++) {
		const struct ws_hot_function *hot = functions->pdata[i];
		if (i > 0 && hot->seconds <= LEAST_ROW_SHARE * total)
			break;
		g_autofree char *own = format_amount(overview->run, hot->seconds);
		g_string_append(out, "  ");
		ws_append_padded(out, hot->function->name, FUNCTION_COLUMNS);
		g_string_append_printf(out, " %9s %5.1f%%\n", own, ws_percent(hot->seconds, total));
	}
	if (overview->mpi_seconds >= LEAST_MPI_SHARE * total)
		ws_screen_detail(out, "%.0f%% of it was inside MPI.",
		                 ws_percent(overview->mpi_seconds, total));
}

static char *format_value(double value, const char *unit)
{
	if (g_str_equal(unit, "s") && value >= 0)
		return ws_format_seconds(value);
	if (!g_str_has_prefix(unit, "bytes") || value < 0)
		return g_strdup_printf("%.6g%s%s", value, *unit ? " " : "", unit);
	g_autofree char *bytes = ws_format_bytes(value);
	return g_strconcat(bytes, unit + strlen("bytes"), NULL);
}

static void append_metric(const struct ws_stated_metric *stated, GString *out)
{
	g_autofree char *unit = ws_shorten(stated->metric->unit, METRIC_COLUMNS);
	g_autofree char *least = format_value(stated->least, unit);
	g_autofree char *most = format_value(stated->most, unit);
	g_string_append(out, "  ");
	ws_append_padded(out, stated->metric->name, METRIC_COLUMNS);
	g_string_append_printf(out, " %s", least);
	if (!g_str_equal(least, most))
		g_string_append_printf(out, " to %s", most);
	if (stated->count > 1)
		g_string_append_printf(out, " (%u results)", stated->count);
	g_string_append_c(out, '\n');
}

/** A trace's counters and a profile's events say less than the section that they have already. */
static GPtrArray *choose_metrics(const ws_overview *overview)
{
	const ws_imported_figures *figures = overview->imported;
	bool has_section = overview->profile_seconds > 0 || figures->io[WS_LAYER_POSIX].has_calls ||
	                   figures->io[WS_LAYER_MPIIO].has_calls;
	GPtrArray *chosen = g_ptr_array_new();
	for (guint i = 0; i < figures->metrics->len; i++) {
		struct ws_stated_metric *stated = figures->metrics->pdata[i];
		const char *name = stated->metric->name;
		if (g_str_has_prefix(name, WS_METRIC_BENCHMARK_PREFIX) ||
		    (!has_section && !g_str_has_prefix(name, WS_METRIC_ITERATION_PREFIX)))
			g_ptr_array_add(chosen, stated);
	}
	return chosen;
}

static void append_results(const ws_overview *overview, enum ws_tone tone, GString *out)
{
	const ws_imported_figures *figures = overview->imported;
	if (figures->results == 0 && figures->declared > 0) {
		g_string_append_c(out, '\n');
		ws_screen_heading(out, tone, "%u resource%s, and no results", figures->declared,
		                  ws_plural(figures->declared));
	}
	g_autoptr(GPtrArray) chosen = choose_metrics(overview);
	if (chosen->len == 0)
		return;
	guint metrics = figures->metrics->len;
	guint shown = MIN(chosen->len, METRICS_SHOWN);
	g_string_append_c(out, '\n');
	ws_screen_heading(out, tone, "%u result%s of %u metric%s", figures->results,
	                  ws_plural(figures->results), metrics, ws_plural(metrics));
	for (guint i = 0; i < shown; i++)
		append_metric(chosen->pdata[i], out);
	if (metrics > shown)
		ws_screen_detail(out, "and %u more metric%s", metrics - shown, ws_plural(metrics - shown));
}

void ws_imported_append_text(const ws_overview *overview, enum ws_tone tone, GString *out)
{
	append_io(overview, tone, out);
	append_profile(overview, tone, out);
	append_results(overview, tone, out);
}

static bool has_resource_of(const ws_run *run, const char *type)
{
	g_autoptr(GPtrArray) resources = ws_run_resources(run, type);
	return resources->len > 0;
}

static bool has_telemetry(const ws_run *run)
{
	return ws_run_metric(run, "cpu.idle") || ws_run_metric(run, "memory.free") ||
	       ws_run_metric(run, "lustre.write_bytes");
}

char *ws_imported_views(const ws_overview *overview)
{
	const ws_imported_figures *figures = overview->imported;
	GString *views = g_string_new(NULL);
	if (figures->io[WS_LAYER_POSIX].has_calls)
		g_string_append(views, "files, ranks, sizes, bandwidth, ");
	if (figures->io[WS_LAYER_POSIX].has_calls && !ws_missing_reason(overview->run, WS_SOURCE_IO_EVENTS))
		g_string_append(views, "io, ");
	if (has_telemetry(overview->run))
		g_string_append(views, "node, ");
	if (overview->profile_seconds > 0)
		g_string_append(views, "functions, paths, ");
	if (figures->results > 0)
		g_string_append(views, "results, ");
	if (has_resource_of(overview->run, WS_DECLARED_TYPE))
		g_string_append(views, figures->declared ? "resources, types, " : "types, ");
	g_string_append(views, "attributes");
	return g_string_free(views, FALSE);
}
