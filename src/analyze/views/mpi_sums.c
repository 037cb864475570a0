#include "analyze/views/mpi_sums.h"

#include <stddef.h>

#include "analyze/digest/digest.h"
#include "analyze/facts.h"
#include "analyze/gaps.h"
#include "analyze/waiting/mpi_life.h"
#include "model/format.h"

static const struct {
	const char *metric;
	size_t offset;
} amounts[] = {
	{ WS_METRIC_MPI_SITE_CALLS, offsetof(struct ws_mpi_sum, calls) },
	{ WS_METRIC_MPI_SITE_TIME, offsetof(struct ws_mpi_sum, seconds) },
	{ WS_METRIC_MPI_SITE_SENT, offsetof(struct ws_mpi_sum, sent_bytes) },
	{ WS_METRIC_MPI_SITE_RECEIVED, offsetof(struct ws_mpi_sum, received_bytes) },
};

struct group {
	struct ws_key key;
	double seconds;
};

struct tally {
	const struct ws_view_request *request; // Of the node that is being read, if any.
	const struct ws_mpi_listing *listing;
	ws_table *table;
	ws_sums *sums; // Not yet in the table.
	ws_sums *groups;
	double unfinished;
	const struct ws_mpi_life *lives; // Of the node, if there is a window.
};

bool ws_mpi_function_is_chosen(const struct ws_view_options *options, const char *function)
{
	const char *wanted = options->function;
	if (!wanted || g_ascii_strcasecmp(wanted, function) == 0)
		return true;
	return g_str_has_prefix(function, "MPI_") &&
	       g_ascii_strcasecmp(wanted, function + strlen("MPI_")) == 0;
}

/** Where @sum keeps @metric; NULL if it doesn't. */
static double *amount_in(struct ws_mpi_sum *sum, const char *metric)
{
	for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++) {
		if (g_str_equal(metric, amounts[i].metric))
			return G_STRUCT_MEMBER_P(sum, amounts[i].offset);
	}
	guint64 size_class;
	if (g_str_has_prefix(metric, WS_METRIC_MPI_SITE_SIZE_PREFIX) &&
	    g_ascii_string_to_unsigned(metric + strlen(WS_METRIC_MPI_SITE_SIZE_PREFIX), 10, 0,
	                               WS_IO_SIZE_CLASSES - 1, &size_class, NULL))
		return &sum->sizes[size_class];
	return NULL;
}

/** @site has the MPI function, the caller and the line, as a spread's key does. */
static void add_amount(struct tally *tally, const struct ws_thread *thread, struct ws_key site,
                       const char *metric, double value)
{
	const struct ws_view_request *request = tally->request;
	const struct ws_resource *function = ws_run_resource(request->run, site.first);
	if (!function || value == 0)
		return;
	struct ws_key key = { .group = thread ? ws_group_of(request->options->by, thread) : 0 };
	struct group *group = ws_sums_row(tally->groups, key);
	if (g_str_equal(metric, WS_METRIC_MPI_SITE_TIME))
		group->seconds += value;
	if (!ws_mpi_function_is_chosen(request->options, function->name))
		return;

	bool by_site = tally->listing->by_site;
	key.first = site.first;
	key.second = by_site ? site.second ^ site.group : 0; // Ids are hashes.
	struct ws_mpi_sum *sum = ws_sums_row(tally->sums, key);
	sum->thread = thread;
	sum->function = function->name;
	sum->caller = by_site ? site.second : WS_RUN;
	sum->line = by_site ? site.group : WS_RUN;
	double *amount = amount_in(sum, metric);
	if (amount)
		*amount += value;
}

static void move_sums_to_table(struct tally *tally)
{
	for (guint i = 0; i < tally->sums->rows->len; i++) {
		const struct ws_mpi_sum *sum = tally->sums->rows->pdata[i];
		const struct group *group =
		        ws_sums_find(tally->groups, (struct ws_key){ .group = sum->key.group });
		tally->listing->add_rows(tally->table, tally->request, sum, group->seconds);
	}
	ws_sums_clear(tally->sums);
	ws_sums_clear(tally->groups);
	ws_view_trim(tally->request, tally->table, tally->listing->order);
}

static void add_spreads(struct tally *tally, ws_spreads *spreads, const char *metric)
{
	for (enum ws_owner owner = WS_OF_RANKS; owner <= WS_OF_LAUNCHERS; owner++) {
		const GPtrArray *sites = ws_spreads_rows(spreads, metric, owner, WS_UNCUT)->rows;
		for (guint i = 0; i < sites->len; i++) {
			const struct ws_spread *site = sites->pdata[i];
			add_amount(tally, NULL, site->key, metric, site->sum);
		}
	}
}

static gboolean read_digest(struct tally *tally, GError **error)
{
	g_autoptr(ws_digest) digest = ws_digest_of(tally->request->run, error);
	if (!digest)
		return FALSE;
	for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++)
		add_spreads(tally, digest->spreads, amounts[i].metric);
	for (int i = 0; i < WS_IO_SIZE_CLASSES; i++) {
		g_autofree char *metric = g_strdup_printf(WS_METRIC_MPI_SITE_SIZE_PREFIX "%d", i);
		add_spreads(tally, digest->spreads, metric);
	}
	tally->unfinished = ws_spreads_total(digest->spreads, WS_METRIC_MPI_UNFINISHED, WS_OF_RANKS);
	return TRUE;
}

static void add_result(const struct ws_result *result, void *data)
{
	struct tally *tally = data;
	const struct ws_view_request *request = tally->request;
	const struct ws_thread *thread = ws_job_thread_of(request->job, result);
	if (!thread || result->tool || result->focus_size < 2 || !ws_view_selects(request, thread->process))
		return;
	const struct ws_resource *function = ws_run_resource(request->run, result->focus[1]);
	double value = result->value;
	if (tally->lives && function)
		value = ws_mpi_result_within(&tally->lives[thread->process->index], function->name, result,
		                             &request->window);
	struct ws_key site = {
		.first = result->focus[1],
		.second = result->focus_size > 2 ? result->focus[2] : WS_RUN,
		.group = result->focus_size > 3 ? result->focus[3] : WS_RUN,
	};
	if (g_str_equal(result->metric, WS_METRIC_MPI_UNFINISHED))
		tally->unfinished += value;
	else
		add_amount(tally, thread, site, result->metric, value);
}

static gboolean add_node(const struct ws_view_request *request, void *data, GError **error)
{
	static const char *const prefixes[] = { WS_METRIC_MPI_SITE_PREFIX, WS_METRIC_MPI_UNFINISHED };
	struct tally *tally = data;
	tally->request = request;
	g_autofree struct ws_mpi_life *lives = NULL;
	if (ws_view_has_window(request) && !(lives = ws_mpi_lives_read(request->job, error)))
		return FALSE;
	tally->lives = lives;
	struct ws_visitor visitor = { .result = add_result, .data = tally };
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		// Not only the window's: the totals of other intervals may be moved into it.
		struct ws_selection selection = { .prefix = prefixes[i] };
		if (!ws_run_visit(request->job->run, &selection, &visitor, error))
			return FALSE;
	}
	if (ws_splits_threads(request->options->by))
		move_sums_to_table(tally);
	return TRUE;
}

bool ws_note_unprobed_ranks(ws_table *table, const ws_run *run)
{
	g_autoptr(ws_digest) digest = ws_digest_of(run, NULL);
	g_autoptr(ws_facts) facts = digest ? ws_facts_of(digest) : NULL;
	if (!facts || !facts->unprobed)
		return false;
	ws_table_add_note(table, "MPI was not recorded in %u process%s without the probe: %s.",
	                  facts->unprobed, facts->unprobed == 1 ? "" : "es", facts->unprobed_reason);
	return true;
}

void ws_note_mpi_gaps(ws_table *table, const struct ws_view_request *request, const char *what)
{
	const ws_run *run = request->run;
	const char *missing = ws_missing_reason(run, WS_SOURCE_NAME_MPI);
	bool has_rows = ws_table_rows(table) > 0 || table->passed_on > 0;
	bool was_collected = ws_source_is_listed(run, WS_SOURCE_NAME_MPI);
	bool lacks_probe = was_collected && ws_note_unprobed_ranks(table, run);
	if (has_rows && missing)
		ws_table_add_note(table, "Some of MPI is missing: %s.", missing);
	else if (missing)
		ws_table_add_note(table, "MPI was not recorded: %s.", missing);
	else if (!has_rows && !was_collected)
		ws_table_add_note(table, "MPI was not recorded: the run doesn't have that source.");
	else if (!has_rows && !lacks_probe)
		ws_table_add_note(table, "No %s%s was recorded%s.", request->options->function ? "such " : "",
		                  what, ws_view_has_window(request) ? " in this window" : "");
}

ws_table *ws_mpi_table(const struct ws_view_request *request, const struct ws_mpi_listing *listing,
                       GError **error)
{
	g_autoptr(ws_table) table = ws_table_new();
	g_autoptr(ws_sums) sums = ws_sums_new(sizeof(struct ws_mpi_sum));
	g_autoptr(ws_sums) groups = ws_sums_new(sizeof(struct group));
	struct tally tally = {
		.request = request, .listing = listing, .table = table, .sums = sums, .groups = groups
	};
	ws_add_group_columns(table, request);
	ws_table_add_columns(table, listing->columns, listing->column_count);
	bool needs_detail =
	        request->options->by != WS_BY_DEFAULT || request->chosen_ranks || ws_view_has_window(request);
	if (needs_detail ? !ws_view_each_node(request, WS_DETAIL, add_node, &tally, error)
	                 : !read_digest(&tally, error))
		return NULL;
	tally.request = request;
	move_sums_to_table(&tally);
	ws_table_sort(table, listing->order);

	ws_note_mpi_gaps(table, request, "MPI call");
	if (ws_table_rows(table) > 0 && ws_view_has_window(request))
		ws_table_add_note(table,
		                  "Totals are kept for intervals of up to 30 s. A window gets a "
		                  "proportional part of those that it cuts, so these are estimates. "
		                  "'whyslow report time' is right to a second, and mpi-calls is exact.");
	if (tally.unfinished > 0) {
		g_autofree char *seconds = ws_format_seconds(tally.unfinished);
		ws_table_add_note(table,
		                  "%s went on calls that never returned: they have time, but aren't counted.",
		                  seconds);
	}
	return g_steal_pointer(&table);
}
