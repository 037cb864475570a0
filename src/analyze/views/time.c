// The time view: every second of every thread.
#include "analyze/sums.h"
#include "analyze/times.h"
#include "analyze/views/wait_columns.h"
#include "analyze/words.h"
#include "model/names.h"

// Text lists this many like threads one by one, and groups them when there are more.
#define MOST_LISTED 4
// A process that lives for less than this share of the run is short.
#define SHORT_SHARE_OF_RUN 0.5

static const char *const order[] = { "-busy_s", "rank", "host", NULL };

struct listing {
	ws_table *table;
	struct ws_time all;
	struct ws_io_time all_io;
	struct ws_wait_time all_waits;
	size_t rows;
};

struct row {
	struct ws_key key;
	const struct ws_thread *thread; // The first.
	struct ws_time time;
	struct ws_io_time io;
	struct ws_wait_time waits;
	bool many_processes;
	bool many_names;
	bool workers_and_helpers;
};

/** The second cuts across a node's times, by thread. */
struct cuts {
	const struct ws_io_time *io;
	const struct ws_wait_time *waits;
};

static void add_thread(ws_sums *rows, struct ws_key key, const struct ws_thread *thread,
                       const ws_times *times, const struct cuts *cuts)
{
	struct row *row = ws_sums_row(rows, key);
	if (!row->thread)
		row->thread = thread;
	row->many_processes |= thread->process != row->thread->process;
	row->many_names |= g_strcmp0(thread->name, row->thread->name) != 0;
	row->workers_and_helpers |= times->working[thread->index] != times->working[row->thread->index];
	ws_time_add(&row->time, &times->threads[thread->index]);
	ws_io_time_add(&row->io, &cuts->io[thread->index]);
	ws_wait_time_add(&row->waits, &cuts->waits[thread->index]);
}

static bool is_shown(const struct ws_view_request *request, const ws_times *times,
                     const struct ws_thread *thread)
{
	return times->threads[thread->index].threads && ws_view_selects(request, thread->process);
}

/** Threads are alike if they have like names, and share a process or a rank. */
static struct ws_key likeness(const struct ws_view_request *request, const ws_times *times,
                              const struct ws_thread *thread, GStringChunk *stems)
{
	const struct ws_process *process = thread->process;
	double wall = ws_seconds(ws_run_end(request->run) - ws_run_start(request->run));
	bool is_short = ws_time_span(&times->processes[process->index]) < SHORT_SHARE_OF_RUN * wall;
	ws_id owner = process->id;
	if (is_short && process->role != WS_ROLE_RANK)
		owner = process->host + ws_group_of(WS_BY_RANK, thread);
	g_autofree char *stem = ws_name_stem(thread->name);
	return (struct ws_key){
		.group = owner,
		.first = (uintptr_t)g_string_chunk_insert_const(stems, stem),
	};
}

static void add_grouping_alike(const struct ws_view_request *request, const ws_times *times,
                               const struct cuts *cuts, ws_sums *rows)
{
	const GPtrArray *threads = request->job->threads;
	g_autoptr(GStringChunk) stems = g_string_chunk_new(1024);
	g_autoptr(ws_sums) alike = ws_sums_new(sizeof(struct row));
	for (guint i = 0; i < threads->len; i++) {
		if (is_shown(request, times, threads->pdata[i]))
			add_thread(alike, likeness(request, times, threads->pdata[i], stems),
			           threads->pdata[i], times, cuts);
	}
	for (guint i = 0; i < threads->len; i++) {
		const struct ws_thread *thread = threads->pdata[i];
		if (!is_shown(request, times, thread))
			continue;
		const struct row *group = ws_sums_row(alike, likeness(request, times, thread, stems));
		struct ws_key own = { .group = thread->id };
		add_thread(rows, group->time.threads > MOST_LISTED ? group->key : own, thread, times, cuts);
	}
}

static void add_split(const struct ws_view_request *request, const ws_times *times, const struct cuts *cuts,
                      ws_sums *rows)
{
	enum ws_split by = request->options->by == WS_BY_DEFAULT ? WS_BY_THREAD : request->options->by;
	for (guint i = 0; i < request->job->threads->len; i++) {
		const struct ws_thread *thread = request->job->threads->pdata[i];
		if (is_shown(request, times, thread))
			add_thread(rows, (struct ws_key){ .group = ws_group_of(by, thread) }, thread, times,
			           cuts);
	}
}

static void add_thread_columns(ws_table *table, const ws_run *run)
{
	const struct ws_column columns[] = {
		ws_host_column(run),
		{ .name = "rank", .type = WS_INTEGER },
		{ .name = "role", .type = WS_TEXT },
		{ .name = "helper", .type = WS_INTEGER, .data_only = true },
		{ .name = "pid", .type = WS_INTEGER, .data_only = true },
		{ .name = "tid", .type = WS_INTEGER },
		{ .name = "name", .type = WS_TEXT },
	};
	WS_ADD_COLUMNS(table, columns);
}

static void add_thread_cells(ws_table *table, const ws_run *run, const ws_times *times, const struct row *row)
{
	const struct ws_thread *thread = row->thread;
	const struct ws_process *process = thread->process;
	g_autofree char *stem = ws_name_stem(thread->name);
	g_autofree char *pattern = g_strconcat(stem, "*", NULL);
	const struct ws_cell cells[] = {
		ws_text(process->host_name),
		ws_rank_cell(process),
		ws_text(ws_role_name(process->role)),
		row->workers_and_helpers ? WS_UNKNOWN
		                         : ws_integer(process->rank && !times->working[thread->index]),
		row->many_processes ? WS_UNKNOWN : ws_integer_attribute(run, process->id, WS_KEY_PID),
		row->time.threads > 1 ? WS_UNKNOWN : ws_integer_attribute(run, thread->id, WS_KEY_TID),
		ws_text(row->many_names ? pattern : thread->name),
	};
	WS_ADD_CELLS(table, cells);
}

static bool is_by_thread(const struct ws_view_request *request)
{
	return request->options->by == WS_BY_DEFAULT || request->options->by == WS_BY_THREAD;
}

static void add_columns(ws_table *table, const struct ws_view_request *request)
{
	static const struct ws_column sums[] = {
		{ .name = "threads", .type = WS_INTEGER },
		{ .name = "wall_s", .type = WS_SECONDS },
		{ .name = "busy_s", .type = WS_SECONDS, .data_only = true },
	};
	if (is_by_thread(request))
		add_thread_columns(table, request->run);
	else
		ws_add_group_columns(table, request);
	WS_ADD_COLUMNS(table, sums);
	ws_add_state_columns(table);
	ws_add_column(table, (struct ws_column){ .name = "io_s", .type = WS_SECONDS });
	ws_add_wait_columns(table);
}

static void add_row(ws_table *table, const struct ws_view_request *request, const ws_times *times,
                    const struct row *row)
{
	if (is_by_thread(request))
		add_thread_cells(table, request->job->run, times, row);
	else
		ws_add_group_cells(table, request, row->thread);
	ws_add_cell(table, ws_integer(row->time.threads));
	ws_add_cell(table, ws_number(ws_time_total(&row->time)));
	ws_add_cell(table, ws_number(ws_time_busy(&row->time)));
	ws_add_state_cells(table, &row->time);
	ws_add_cell(table, ws_io_time_cell(&row->io));
	ws_add_wait_cells(table, &row->waits);
}

static gboolean add_node(const struct ws_view_request *request, void *data, GError **error)
{
	struct listing *listing = data;
	g_autoptr(ws_times) times = ws_times_read(request->job, &request->window, error);
	if (!times)
		return FALSE;
	g_autofree struct ws_io_time *io =
	        ws_io_times_read(request->run, request->job, times, &request->window, error);
	g_autofree struct ws_wait_time *waits =
	        io ? ws_wait_times_read(request->run, request->job, times, &request->window, error) : NULL;
	if (!waits)
		return FALSE;
	const struct cuts cuts = { .io = io, .waits = waits };
	g_autoptr(ws_sums) rows = ws_sums_new(sizeof(struct row));
	if (request->options->for_text && request->options->by == WS_BY_DEFAULT)
		add_grouping_alike(request, times, &cuts, rows);
	else
		add_split(request, times, &cuts, rows);

	for (guint i = 0; i < rows->rows->len; i++) {
		const struct row *row = rows->rows->pdata[i];
		add_row(listing->table, request, times, row);
		ws_time_add(&listing->all, &row->time);
		ws_io_time_add(&listing->all_io, &row->io);
		ws_wait_time_add(&listing->all_waits, &row->waits);
		listing->rows++;
	}
	ws_view_trim(request, listing->table, order);
	return TRUE;
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	g_autoptr(ws_table) table = ws_table_new();
	add_columns(table, request);
	struct listing listing = { .table = table };
	if (!ws_view_each_node(request, WS_TOTALS, add_node, &listing, error))
		return NULL;
	ws_table_sort(table, order);

	bool summed = listing.all.threads > listing.rows;
	ws_table_show_column(table, "threads", summed);
	ws_show_notable_states(table, &listing.all);
	if (listing.rows == 0)
		ws_note_no_times(table, request);
	else if (!is_by_thread(request))
		ws_table_add_note(table,
		                  "Times are thread-seconds, summed over all threads, helpers included.");
	else if (summed)
		ws_table_add_note(table,
		                  "Like threads are summed, in thread-seconds; --by thread lists each.");
	ws_explain_io_time(table, &listing.all_io);
	ws_explain_waits(table, &listing.all_waits, ws_time_total(&listing.all));
	return g_steal_pointer(&table);
}

const struct ws_view ws_view_time = {
	.name = "time",
	.summary = "each thread's time: running, waiting for a CPU, blocked",
	.options = WS_OPTION_BY | WS_OPTION_RANK | WS_OPTION_WINDOW,
	.build = build,
};
