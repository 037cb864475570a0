// The messages view: the point-to-point messages that each rank sent to each other.
#include <math.h>

#include "analyze/views/mpi_sums.h"
#include "analyze/waiting/mpi_life.h"

static const char *const order[] = { "-bytes", "-count", "from", "to", NULL };

struct pair {
	struct ws_key key; // The sender, then the receiver.
	double count;
	double bytes;
};

struct listing {
	ws_table *table;

	// Of the node that is being read.
	const struct ws_view_request *request;
	ws_sums *pairs;
	const struct ws_mpi_life *lives;
};

static void add_result(const struct ws_result *result, void *data)
{
	const struct listing *listing = data;
	const struct ws_view_request *request = listing->request;
	if (result->focus_size != 2)
		return;
	const struct ws_process *process = ws_job_process(request->job, result->focus[0]);
	const struct ws_resource *peer = ws_run_resource(request->run, result->focus[1]);
	int64_t from;
	if (!process || !peer || !ws_view_selects(request, process) ||
	    !ws_attribute_integer(request->job->run, process->id, WS_KEY_MPI_RANK, &from))
		return;
	struct ws_key key = { .first = from, .second = g_ascii_strtoll(peer->name, NULL, 10) };
	struct pair *pair = ws_sums_row(listing->pairs, key);
	double value = ws_mpi_result_within(&listing->lives[process->index], NULL, result, &request->window);
	if (g_str_equal(result->metric, WS_METRIC_MPI_PAIR_SENT))
		pair->count += value;
	else if (g_str_equal(result->metric, WS_METRIC_MPI_PAIR_SENT_BYTES))
		pair->bytes += value;
}

static gboolean add_node(const struct ws_view_request *request, void *data, GError **error)
{
	struct listing *listing = data;
	g_autoptr(ws_sums) pairs = ws_sums_new(sizeof(struct pair));
	g_autofree struct ws_mpi_life *lives = ws_mpi_lives_read(request->job, error);
	if (!lives)
		return FALSE;
	listing->lives = lives;
	listing->request = request;
	listing->pairs = pairs;
	struct ws_selection selection = request->window;
	selection.prefix = WS_METRIC_MPI_PAIR_SENT;
	struct ws_visitor visitor = { .result = add_result, .data = listing };
	if (!ws_run_visit(request->job->run, &selection, &visitor, error))
		return FALSE;
	for (guint i = 0; i < pairs->rows->len; i++) {
		const struct pair *pair = pairs->rows->pdata[i];
		const struct ws_cell cells[] = {
			ws_integer((int64_t)pair->key.first), ws_integer((int64_t)pair->key.second),
			ws_integer(llround(pair->count)),     ws_number(round(pair->bytes)),
			ws_number(pair->bytes / pair->count),
		};
		if (llround(pair->count) > 0)
			WS_ADD_CELLS(listing->table, cells);
	}
	ws_view_trim(request, listing->table, order);
	return TRUE;
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	static const struct ws_column columns[] = {
		{ .name = "from", .type = WS_INTEGER },     { .name = "to", .type = WS_INTEGER },
		{ .name = "count", .type = WS_INTEGER },    { .name = "bytes", .type = WS_BYTES },
		{ .name = "mean_bytes", .type = WS_BYTES },
	};
	g_autoptr(ws_table) table = ws_table_new();
	WS_ADD_COLUMNS(table, columns);
	struct listing listing = { .table = table };
	if (!ws_view_each_node(request, WS_TOTALS, add_node, &listing, error))
		return NULL;
	ws_table_sort(table, order);
	if (ws_table_rows(table) > 0)
		ws_table_add_note(table,
		                  "Point-to-point messages between ranks of MPI_COMM_WORLD, as they were "
		                  "sent; collectives are in 'whyslow report mpi'.");
	if (ws_table_rows(table) > 0 && ws_view_has_window(request))
		ws_table_add_note(table,
		                  "Totals are kept for intervals of up to 30 s, so these are estimates.");
	ws_note_mpi_gaps(table, request, "point-to-point message");
	return g_steal_pointer(&table);
}

const struct ws_view ws_view_messages = {
	.name = "messages",
	.summary = "the messages and bytes that each rank sent to each other",
	.options = WS_OPTION_RANK | WS_OPTION_WINDOW,
	.build = build,
};
