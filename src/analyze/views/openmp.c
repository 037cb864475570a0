// The openmp view: each parallel region's time, its threads' work and waiting, and the serial share.
#include "model/openmp.h"

#include <math.h>

#include "analyze/gaps.h"
#include "analyze/sums.h"
#include "analyze/times.h"
#include "analyze/views/sync_listing.h"
#include "model/format.h"
#include "model/names.h"

// A thread is late if it is busy for so much longer than its team's mean.
#define LATE_FACTOR 1.05

static const char *const order[] = { "-time_s", "function", "rank", "host", "tid", NULL };

enum amount {
	CALLS,
	TIME,
	SHARES,
	WORK,
	BARRIER,
	LOCK,
	AMOUNTS,
};

static const char *const metrics[AMOUNTS] = {
	[CALLS] = WS_METRIC_OMP_REGION_CALLS,     [TIME] = WS_METRIC_OMP_REGION_TIME,
	[SHARES] = WS_METRIC_OMP_REGION_SHARES,   [WORK] = WS_METRIC_OMP_REGION_WORK,
	[BARRIER] = WS_METRIC_OMP_REGION_BARRIER, [LOCK] = WS_METRIC_OMP_REGION_LOCK,
};

/** One thread in one region. */
struct member {
	struct ws_key key;
	const struct ws_thread *thread;
	double amounts[AMOUNTS];
};

/** One process's threads in one region. */
struct team {
	struct ws_key key;
	const struct member *busiest; // For each of its shares.
	double amounts[AMOUNTS];
};

/** How the threads that start regions spend their lives, and the others the time between regions. */
struct serial {
	struct ws_key key;
	double life;
	double parallel;
	double idle;
};

struct row {
	struct ws_key key;
	const struct ws_thread *thread; // Any of its group's.
	struct ws_sync_place place;
	double amounts[AMOUNTS];

	// Of the team that waited most, among those that have a late thread.
	double late_wait;
	const char *late_thread;
	struct ws_cell late_rank;
	struct ws_cell late_tid;
};

struct listing {
	ws_table *table;
	ws_sums *rows;    // These two are not yet in the table.
	ws_sums *serials; // By group.
	struct serial all;
	guint unprobed;
	bool has_locks;

	// Of the node that is being read.
	const struct ws_view_request *request;
	const guint *aliases;
	ws_sums *members;
	struct serial *thread_serials;
};

static double busy_time(const double amounts[AMOUNTS])
{
	return amounts[WORK] + amounts[LOCK];
}

// A window may have a part of a share's time and less of its count.
static double busy_for_each_share(const double amounts[AMOUNTS], double least_shares)
{
	return busy_time(amounts) / MAX(amounts[SHARES], least_shares);
}

static void add_amounts(double sums[AMOUNTS], const double amounts[AMOUNTS])
{
	for (int i = 0; i < AMOUNTS; i++)
		sums[i] += amounts[i];
}

static const struct ws_thread *chosen_thread(const struct listing *listing, const struct ws_result *result)
{
	const struct ws_thread *thread =
	        result->focus_size ? ws_job_thread(listing->request->job, result->focus[0]) : NULL;
	return thread && ws_view_selects(listing->request, thread->process) ? thread : NULL;
}

static void add_region_result(const struct ws_result *result, void *data)
{
	struct listing *listing = data;
	const struct ws_thread *thread = chosen_thread(listing, result);
	double value = ws_result_within(result, &listing->request->window);
	if (!thread || result->focus_size != 2 || !(value > 0))
		return;
	struct member *member =
	        ws_sums_row(listing->members, (struct ws_key){ thread->id, result->focus[1], 0 });
	member->thread = thread;
	for (int i = 0; i < AMOUNTS; i++)
		member->amounts[i] += g_str_equal(result->metric, metrics[i]) ? value : 0;
}

static void add_thread_result(const struct ws_result *result, void *data)
{
	struct listing *listing = data;
	const struct ws_thread *thread = chosen_thread(listing, result);
	double value = ws_result_within(result, &listing->request->window);
	if (thread && g_str_equal(result->metric, WS_METRIC_OPENMP_PARALLEL))
		listing->thread_serials[thread->index].parallel += value;
	else if (thread && g_str_equal(result->metric, WS_METRIC_OPENMP_IDLE))
		listing->thread_serials[thread->index].idle += value;
}

static struct row *row_of(struct listing *listing, const struct member *member)
{
	const struct ws_view_request *request = listing->request;
	ws_id region = member->key.first;
	struct row *row =
	        ws_sums_row(listing->rows,
	                    (struct ws_key){ ws_group_of(request->options->by, member->thread), region, 0 });
	if (!row->thread) {
		const struct ws_resource *resource = ws_sync_resource(request, region);
		ws_id line = ws_run_link(request->job->run, region, WS_KEY_LINE);
		line = line != WS_RUN ? line : ws_run_link(request->run, region, WS_KEY_LINE);
		row->place =
		        ws_sync_place_of(request, listing->table, resource ? resource->parent : WS_RUN, line);
	}
	row->thread = member->thread;
	return row;
}

static void name_late_thread(struct listing *listing, const struct team *team)
{
	const struct member *late = team->busiest;
	struct row *row = row_of(listing, late);
	double mean = busy_for_each_share(team->amounts, 2);
	bool has_others = team->amounts[SHARES] > late->amounts[SHARES];
	if (!has_others || busy_for_each_share(late->amounts, 1) < LATE_FACTOR * mean ||
	    team->amounts[BARRIER] <= row->late_wait)
		return;
	row->late_wait = team->amounts[BARRIER];
	row->late_thread = ws_thread_label(listing->table, late->thread, listing->aliases);
	row->late_rank = ws_rank_cell(late->thread->process);
	row->late_tid = ws_integer_attribute(listing->request->job->run, late->thread->id, WS_KEY_TID);
}

static void add_members(struct listing *listing)
{
	g_autoptr(ws_sums) teams = ws_sums_new(sizeof(struct team));
	for (guint i = 0; i < listing->members->rows->len; i++) {
		const struct member *member = listing->members->rows->pdata[i];
		add_amounts(row_of(listing, member)->amounts, member->amounts);
		struct team *team = ws_sums_row(
		        teams, (struct ws_key){ member->thread->process->id, member->key.first, 0 });
		add_amounts(team->amounts, member->amounts);
		if (!team->busiest ||
		    busy_for_each_share(member->amounts, 1) > busy_for_each_share(team->busiest->amounts, 1))
			team->busiest = member;
	}
	for (guint i = 0; i < teams->rows->len; i++)
		name_late_thread(listing, teams->rows->pdata[i]);
}

static void add_serial(struct serial *sum, const struct serial *serial)
{
	sum->life += serial->life;
	sum->parallel += serial->parallel;
	sum->idle += serial->idle;
}

static gboolean add_serials(struct listing *listing, GError **error)
{
	const struct ws_view_request *request = listing->request;
	g_autoptr(ws_times) times = ws_times_read(request->job, &request->window, error);
	if (!times)
		return FALSE;
	for (guint i = 0; i < request->job->threads->len; i++) {
		struct serial *own = &listing->thread_serials[i];
		if (own->parallel > 0)
			own->life = MAX(ws_time_total(&times->threads[i]), own->parallel);
		struct ws_key key = { .group = ws_group_of(request->options->by,
			                                   request->job->threads->pdata[i]) };
		add_serial(ws_sums_row(listing->serials, key), own);
		add_serial(&listing->all, own);
	}
	return TRUE;
}

static void add_columns(ws_table *table, const struct ws_view_request *request)
{
	bool by_thread = request->options->by == WS_BY_THREAD;
	const struct ws_column columns[] = {
		{ .name = "calls", .type = WS_INTEGER },
		{ .name = "threads", .type = WS_NUMBER, .data_only = by_thread },
		{ .name = "time_s", .type = WS_SECONDS },
		{ .name = "work_s", .type = WS_SECONDS },
		{ .name = "wait_s", .type = WS_SECONDS },
		{ .name = "lock_s", .type = WS_SECONDS },
		{ .name = "imbalance", .type = WS_SHARE },
		{ .name = "late_thread", .type = WS_TEXT, .data_only = by_thread },
		{ .name = "late_rank", .type = WS_INTEGER, .data_only = true },
		{ .name = "late_tid", .type = WS_INTEGER, .data_only = true },
		{ .name = "serial_share", .type = WS_SHARE, .data_only = true },
	};
	ws_sync_add_group_columns(table, request);
	ws_add_column(table, (struct ws_column){ .name = "function", .type = WS_TEXT });
	ws_sync_add_line_columns(table);
	WS_ADD_COLUMNS(table, columns);
}

static void add_row(struct listing *listing, const struct ws_view_request *request, const struct row *row)
{
	const double *amounts = row->amounts;
	bool by_thread = request->options->by == WS_BY_THREAD;
	double inside = busy_time(amounts) + amounts[BARRIER];
	const struct serial *serial =
	        ws_sums_row(listing->serials, (struct ws_key){ .group = row->key.group });
	const struct ws_cell cells[] = {
		ws_integer(llround(amounts[by_thread ? SHARES : CALLS])),
		by_thread ? ws_number(1) : ws_number(amounts[SHARES] / amounts[CALLS]),
		ws_number(by_thread ? inside : amounts[TIME]),
		ws_number(amounts[WORK]),
		ws_number(amounts[BARRIER]),
		ws_absence_reason(request->run, "locks") ? WS_UNKNOWN : ws_number(amounts[LOCK]),
		ws_share_cell(amounts[BARRIER], inside),
		ws_text(row->late_thread),
		row->late_rank,
		row->late_tid,
		ws_share_cell(serial->life - serial->parallel, serial->life),
	};
	ws_sync_add_group_cells(listing->table, request, row->thread, listing->aliases);
	ws_add_cell(listing->table, ws_text(row->place.function));
	ws_sync_add_line_cells(listing->table, &row->place);
	WS_ADD_CELLS(listing->table, cells);
	listing->has_locks |= amounts[LOCK] > 0;
}

static void move_rows_to_table(struct listing *listing, const struct ws_view_request *request)
{
	for (guint i = 0; i < listing->rows->rows->len; i++)
		add_row(listing, request, listing->rows->rows->pdata[i]);
	ws_sums_clear(listing->rows);
	ws_sums_clear(listing->serials);
	ws_view_trim(request, listing->table, order);
}

static gboolean read_results(struct listing *listing, const char *prefix,
                             void (*add)(const struct ws_result *result, void *data), GError **error)
{
	struct ws_selection selection = listing->request->window;
	selection.prefix = prefix;
	struct ws_visitor visitor = { .result = add, .data = listing };
	return ws_run_visit(listing->request->job->run, &selection, &visitor, error);
}

static gboolean add_node(const struct ws_view_request *request, void *data, GError **error)
{
	struct listing *listing = data;
	g_autofree guint *aliases = ws_thread_aliases(request->job);
	g_autoptr(ws_sums) members = ws_sums_new(sizeof(struct member));
	g_autofree struct serial *thread_serials = g_new0(struct serial, request->job->threads->len);
	listing->request = request;
	listing->aliases = aliases;
	listing->members = members;
	listing->thread_serials = thread_serials;
	listing->unprobed += ws_sync_count_unprobed(request);
	if (!read_results(listing, WS_METRIC_OMP_REGION_PREFIX, add_region_result, error) ||
	    !read_results(listing, WS_METRIC_OPENMP_PREFIX, add_thread_result, error) ||
	    !add_serials(listing, error))
		return FALSE;
	add_members(listing);
	if (ws_splits_threads(request->options->by))
		move_rows_to_table(listing, request);
	return TRUE;
}

static void explain(ws_table *table, const struct ws_view_request *request, const struct serial *all)
{
	if (request->options->by != WS_BY_THREAD)
		ws_table_add_note(
		        table,
		        "time_s is elapsed, summed over processes; the other times are thread-seconds.");
	ws_table_add_note(
	        table,
	        "wait_s is at barriers, spinning or asleep; imbalance is its share of the threads' time.");
	if (!(all->life > 0))
		return;
	g_autofree char *serial = ws_format_seconds(all->life - all->parallel);
	g_autofree char *life = ws_format_seconds(all->life);
	g_autofree char *idle = ws_format_seconds(all->idle);
	ws_table_add_note(
	        table,
	        "Serial share %.0f%%: the threads that start regions were outside them for %s of %s. "
	        "The others were idle for %s.",
	        100 * (1 - all->parallel / all->life), serial, life, idle);
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	g_autoptr(ws_table) table = ws_table_new();
	g_autoptr(ws_sums) rows = ws_sums_new(sizeof(struct row));
	g_autoptr(ws_sums) serials = ws_sums_new(sizeof(struct serial));
	struct listing listing = { .table = table, .rows = rows, .serials = serials };
	add_columns(table, request);
	// A node's totals don't have its threads' parts in regions, which all nodes share.
	if (!ws_view_each_node(request, WS_DETAIL, add_node, &listing, error))
		return NULL;
	move_rows_to_table(&listing, request);
	ws_table_sort(table, order);

	ws_table_show_column(table, "lock_s", listing.has_locks);
	if (ws_table_rows(table) > 0)
		explain(table, request, &listing.all);
	const char *lost_tasks = ws_missing_reason(request->run, WS_SOURCE_NAME_OPENMP_TASKS);
	if (lost_tasks)
		ws_table_add_note(table, "wait_s may be too high: %s.", lost_tasks);
	ws_sync_note_gaps(
	        table, request, WS_SOURCE_NAME_OPENMP, listing.unprobed,
	        "No parallel region was seen. Those of a libgomp that is linked statically can't be.");
	return g_steal_pointer(&table);
}

const struct ws_view ws_view_openmp = {
	.name = "openmp",
	.summary = "each parallel region's time, work and waiting",
	.options = WS_OPTION_BY | WS_OPTION_RANK | WS_OPTION_WINDOW,
	.build = build,
};
