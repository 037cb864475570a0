// The waits view: who waited in MPI, for whom, and what that rank was doing meanwhile.
#include <math.h>

#include "analyze/gaps.h"
#include "analyze/trace/blame.h"
#include "analyze/trace/lateness.h"
#include "analyze/views/mpi_sums.h"
#include "analyze/views/traced.h"
#include "analyze/waiting/wait_text.h"
#include "analyze/words.h"
#include "model/format.h"

// Matching holds the calls in memory, at about 200 bytes each.
#define MOST_CALLS 3000000

static const char *const order[] = { "-wait_s", "late_rank", NULL };

static const char *const kind_names[WS_WAIT_KINDS] = {
	[WS_LATE_SENDER] = "late-sender",
	[WS_LATE_RECEIVER] = "late-receiver",
	[WS_LATE_AT_COLLECTIVE] = "collective",
};

static const char *const doing_names[] = {
	[WS_WAS_UNKNOWN] = NULL,      [WS_WAS_COMPUTING] = "computing", [WS_WAS_IN_IO] = "io",
	[WS_WAS_BLOCKED] = "blocked", [WS_WAS_IN_MPI] = "mpi",
};

struct row {
	struct ws_key key;
	int late_rank;
	const char *host;
	const char *doing;
	const char *function;
	const char *known_from;
	const char *detail;
	const char *kind;
	const char *call;
	const char *caller;
	double largest; // Of its charges: the one that the detail and the caller are from.
	GHashTable *waiters;
	double seconds;
	double passed_on;
};

struct tally {
	const struct ws_view_request *request;
	ws_sums *rows;
	double by_kind[WS_WAIT_KINDS];
};

static bool is_by_rank(const struct ws_view_request *request)
{
	return request->options->by == WS_BY_RANK;
}

static void add_columns(ws_table *table, const struct ws_view_request *request)
{
	const struct ws_column who[] = {
		{ .name = "late_rank", .type = WS_INTEGER },
		{ .name = "host", .type = WS_TEXT, .data_only = true },
		{ .name = "wait_s", .type = WS_SECONDS },
		{ .name = "passed_on_s", .type = WS_SECONDS, .data_only = !is_by_rank(request) },
	};
	static const struct ws_column what[] = {
		{ .name = "doing", .type = WS_TEXT },
		{ .name = "function", .type = WS_TEXT },
		{ .name = "known_from", .type = WS_TEXT },
		{ .name = "detail", .type = WS_TEXT, .keep_tail = true, .data_only = true },
		{ .name = "kind", .type = WS_TEXT },
		{ .name = "call", .type = WS_TEXT },
		{ .name = "caller", .type = WS_TEXT, .data_only = true },
	};
	WS_ADD_COLUMNS(table, who);
	if (!is_by_rank(request))
		WS_ADD_COLUMNS(table, what);
	ws_add_column(table, (struct ws_column){ .name = "waiters", .type = WS_LIST });
}

static void add_row(ws_table *table, const struct ws_view_request *request, const struct row *row)
{
	const struct ws_cell who[] = {
		ws_integer(row->late_rank),
		ws_text(row->host),
		ws_number(row->seconds),
		ws_number(row->passed_on),
	};
	const struct ws_cell what[] = {
		ws_text(row->doing),  ws_text(row->function), ws_text(row->function ? row->known_from : NULL),
		ws_text(row->detail), ws_text(row->kind),     ws_text(row->call),
		ws_text(row->caller),
	};
	g_autofree char *waiters = ws_numbers_ranges(row->waiters);
	WS_ADD_CELLS(table, who);
	if (!is_by_rank(request))
		WS_ADD_CELLS(table, what);
	ws_add_cell(table, ws_text(waiters));
}

static bool is_chosen(const struct ws_view_request *request, int rank)
{
	return !request->chosen_ranks || g_hash_table_contains(request->chosen_ranks, GINT_TO_POINTER(rank));
}

static const char *name_of(const struct ws_resource *resource)
{
	return resource ? resource->name : NULL;
}

static void describe(struct row *row, const ws_run *run, const struct ws_charge *charge)
{
	row->late_rank = charge->late->life.rank;
	row->host = name_of(ws_run_resource(run, charge->late->host));
	row->doing = doing_names[charge->doing];
	row->function = name_of(charge->function);
	row->known_from = charge->is_sampled ? "samples" : "call";
	row->kind = kind_names[charge->place->kind];
	row->call = charge->place->call;
	row->waiters = g_hash_table_new(NULL, NULL);
}

static void add_charge(const struct ws_charge *charge, void *data)
{
	struct tally *tally = data;
	tally->by_kind[charge->place->kind] += charge->seconds;
	if (!is_chosen(tally->request, charge->late->life.rank))
		return;
	struct ws_key key = { .group = (uint64_t)charge->late->life.rank };
	if (!is_by_rank(tally->request)) {
		key.group |= (uint64_t)(2 * charge->doing + charge->is_sampled) << 32;
		key.first = (uintptr_t)charge->function;
		key.second = (uintptr_t)charge->place;
		// Text has no room for the caller, so rows that differ only in that would look the same.
		if (tally->request->options->for_text)
			key.second = (uintptr_t)charge->place->call + charge->place->kind;
	}
	struct row *row = ws_sums_row(tally->rows, key);
	if (!row->waiters)
		describe(row, tally->request->run, charge);
	row->seconds += charge->seconds;
	row->passed_on += charge->passed_on;
	if (charge->seconds > row->largest) {
		row->detail = charge->detail;
		row->caller = name_of(charge->place->caller);
		row->largest = charge->seconds;
	}
	GHashTableIter waiters;
	g_hash_table_iter_init(&waiters, charge->waiters);
	for (void *waiter; g_hash_table_iter_next(&waiters, &waiter, NULL);)
		g_hash_table_add(row->waiters, waiter);
}

static double seconds_in_calls(const ws_mpi_trace *trace, struct ws_interval window)
{
	int64_t sum = 0;
	double polled = 0;
	for (guint i = 0; i < trace->threads->len; i++) {
		const GArray *calls = ((const struct ws_traced_thread *)trace->threads->pdata[i])->calls;
		for (guint j = 0; j < calls->len; j++) {
			const struct ws_call *call = &g_array_index(calls, struct ws_call, j);
			if (call->end >= window.start && call->end < window.end)
				polled += call->polled;
			// Of starting and ending MPI, only the waiting counts.
			int64_t end = call->class == WS_MPI_SETUP ? ws_wait_end(call) : call->end;
			sum += MAX(MIN(end, window.end) - MAX(call->start, window.start), 0);
		}
	}
	return ws_seconds(sum) + polled;
}

static void note_totals(ws_table *table, const struct tally *tally, double in_calls)
{
	g_autofree char *all = ws_format_seconds(in_calls);
	g_autofree char *senders = ws_format_seconds(tally->by_kind[WS_LATE_SENDER]);
	g_autofree char *receivers = ws_format_seconds(tally->by_kind[WS_LATE_RECEIVER]);
	g_autofree char *collectives = ws_format_seconds(tally->by_kind[WS_LATE_AT_COLLECTIVE]);
	ws_table_add_note(table,
	                  "Of all threads' %s in MPI calls, %s was waiting for late senders, %s for late "
	                  "receivers and %s at collectives.",
	                  all, senders, receivers, collectives);
	if (ws_table_rows(table) == 0 || is_by_rank(tally->request))
		return;
	ws_table_add_note(
	        table, "doing and function are the late rank's; call is where the waiters were. The function "
	               "is known from samples, or else is the one that made the late call.");
	const char *caller = ws_table_cell(table, 0, ws_table_find_column(table, "caller"))->text;
	const char *detail = ws_table_cell(table, 0, ws_table_find_column(table, "detail"))->text;
	if (caller && tally->request->options->for_text)
		ws_table_add_note(
		        table,
		        "The first row's call was mostly from %s%s%s. CSV and JSON tell that of each row.",
		        caller, detail ? ", and the late rank busy with " : "", detail ? detail : "");
}

static void note_gaps(ws_table *table, const ws_mpi_trace *trace, int64_t start, size_t unjudged)
{
	if (trace->stretch.end)
		ws_table_add_note(
		        table,
		        "The trace is too long to match at once, so this is only of %.3f s to %.3f s; "
		        "--from S shows what follows.",
		        MAX(ws_seconds(trace->stretch.start - start), 0),
		        ws_seconds(trace->stretch.end - start));
	if (trace->cut_processes)
		ws_table_add_note(table, "The trace of %u process%s ends early, and lacks %.0f calls: %s.",
		                  trace->cut_processes, trace->cut_processes == 1 ? "" : "es",
		                  trace->untraced_calls, trace->cut_reason);
	if (unjudged)
		ws_table_add_note(
		        table,
		        "%zu receives or collectives have no sure partner in the trace, so waiting in "
		        "them is left out.",
		        unjudged);
	if (trace->unfinished_calls)
		ws_table_add_note(table,
		                  "%u call%s never returned, and can't be charged; see 'whyslow report "
		                  "mpi-calls --slowest'.",
		                  trace->unfinished_calls, ws_plural(trace->unfinished_calls));
	const char *missing = ws_missing_reason(trace->run, WS_SOURCE_NAME_MPI);
	if (missing)
		ws_table_add_note(table, "Some of MPI is missing: %s.", missing);
	ws_note_unprobed_ranks(table, trace->run);
}

static gboolean add_traced(ws_table *table, const struct ws_view_request *request, ws_mpi_trace *trace,
                           GError **error)
{
	g_autoptr(ws_alignment) alignment = ws_alignment_of(trace);
	ws_alignment_apply(alignment, trace);
	size_t unjudged = ws_find_lateness(trace);
	g_autoptr(ws_meanwhile) meanwhile = ws_meanwhile_read(trace, alignment, error);
	if (!meanwhile)
		return FALSE;

	int64_t start = ws_aligned_start(request->run);
	struct ws_interval window = ws_aligned_window(request, start);
	g_autoptr(ws_sums) rows = ws_sums_new(sizeof(struct row));
	struct tally tally = { .request = request, .rows = rows };
	ws_mpi_trace_blame(trace, meanwhile, window, add_charge, &tally);
	for (guint i = 0; i < rows->rows->len; i++) {
		const struct row *row = rows->rows->pdata[i];
		add_row(table, request, row);
		g_hash_table_unref(row->waiters);
	}
	ws_table_sort(table, order);
	note_totals(table, &tally, seconds_in_calls(trace, window));
	note_gaps(table, trace, start, unjudged);
	ws_alignment_explain(alignment, request->run, table);
	return TRUE;
}

static void add_estimate(ws_table *table, const struct ws_view_request *request, const ws_wait_facts *facts,
                         const struct ws_straggler *straggler)
{
	g_autoptr(GHashTable) waiters = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < facts->behaviours->len; i++) {
		const struct ws_behaviour *rank = facts->behaviours->pdata[i];
		if (rank->useful < straggler->rank->useful)
			ws_numbers_add(waiters, rank->rank);
	}
	bool was_computing = straggler->activity == WS_DOING_WORK;
	struct row row = {
		.late_rank = straggler->rank->rank,
		.doing = ws_straggler_doing(straggler),
		.function = was_computing
		                    ? name_of(ws_run_resource(request->run, straggler->rank->functions[0]))
		                    : NULL,
		.known_from = "totals",
		.kind = "imbalance",
		.waiters = waiters,
		.seconds = straggler->others_waited,
		.passed_on = NAN,
	};
	add_row(table, request, &row);
	g_autofree char *sentence = ws_straggler_describe(request->run, straggler);
	ws_table_add_note(table, "%s This is an estimate from each rank's totals.", sentence);
}

static gboolean add_untraced(ws_table *table, const struct ws_view_request *request, GError **error)
{
	const ws_run *run = request->run;
	g_autoptr(ws_digest) digest = ws_digest_of(run, error);
	if (!digest)
		return FALSE;
	g_autoptr(ws_wait_facts) facts = ws_wait_facts_of(run, digest);
	struct ws_straggler straggler;
	if (!ws_view_has_window(request) && ws_straggler_find(facts->behaviours, &straggler) &&
	    is_chosen(request, straggler.rank->rank))
		add_estimate(table, request, facts, &straggler);
	ws_note_no_trace(table, request);
	return TRUE;
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	const ws_run *run = request->run;
	g_autoptr(ws_table) table = ws_table_new();
	add_columns(table, request);
	if (!ws_run_has_mpi_trace(run) || !ws_run_has_detail(run))
		return add_untraced(table, request, error) ? g_steal_pointer(&table) : NULL;

	int64_t from = request->window.from ? ws_aligned_window(request, ws_aligned_start(run)).start : 0;
	g_autoptr(ws_mpi_trace) trace = ws_mpi_trace_read(run, from, MOST_CALLS, error);
	if (!trace)
		return NULL;
	if (trace->threads->len == 0)
		ws_note_mpi_gaps(table, request, "MPI call");
	else if (!add_traced(table, request, trace, error))
		return NULL;
	return g_steal_pointer(&table);
}

const struct ws_view ws_view_waits = {
	.name = "waits",
	.summary = "who waited in MPI, for whom, and what that rank was doing",
	.options = WS_OPTION_BY_RANK | WS_OPTION_RANK | WS_OPTION_WINDOW,
	.aligns_clocks = true,
	.build = build,
};
