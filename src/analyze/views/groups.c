// The groups view: ranks that behave alike, each group shown by its most typical rank.
#include "analyze/waiting/groups.h"
#include "analyze/views/columns.h"
#include "analyze/waiting/wait_facts.h"
#include "model/format.h"

static const char *const activity_columns[WS_ACTIVITIES] = {
	[WS_DOING_WORK] = "work_s",       [WS_DOING_MPI] = "mpi_s",       [WS_DOING_IO] = "io_s",
	[WS_DOING_LOCK] = "lock_s",       [WS_DOING_OPENMP] = "openmp_s", [WS_DOING_RUNQUEUE] = "runqueue_s",
	[WS_DOING_BLOCKED] = "blocked_s",
};

// Text leaves out an activity that no group spends this share of its time on.
#define NOTABLE_SHARE 0.01

static void add_columns(ws_table *table)
{
	static const struct ws_column columns[] = {
		{ .name = "ranks", .type = WS_LIST },       { .name = "count", .type = WS_INTEGER },
		{ .name = "kind", .type = WS_TEXT },        { .name = "representative", .type = WS_INTEGER },
		{ .name = "thread_s", .type = WS_SECONDS },
	};
	WS_ADD_COLUMNS(table, columns);
	for (int i = 0; i < WS_ACTIVITIES; i++)
		ws_add_column(table, (struct ws_column){ .name = activity_columns[i],
		                                         .type = WS_SECONDS,
		                                         .data_only = true });
	ws_add_column(table, (struct ws_column){ .name = "function", .type = WS_TEXT });
}

static const char *kind_of(const struct ws_group *group)
{
	if (group->is_rest)
		return "rest";
	return group->is_outlier ? "outlier" : "group";
}

static void add_row(ws_table *table, const ws_run *run, const struct ws_group *group)
{
	const struct ws_behaviour *rank = group->representative;
	g_autofree char *ranks = ws_format_ranges((const int *)group->ranks->data, group->ranks->len);
	const struct ws_cell cells[] = {
		ws_text(ranks),         ws_integer(group->ranks->len),   ws_text(kind_of(group)),
		ws_integer(rank->rank), ws_number(rank->thread_seconds),
	};
	WS_ADD_CELLS(table, cells);
	for (int i = 0; i < WS_ACTIVITIES; i++) {
		ws_add_cell(table, ws_number(rank->seconds[i]));
		if (rank->seconds[i] > NOTABLE_SHARE * rank->thread_seconds)
			ws_table_show_column(table, activity_columns[i], true);
	}
	const struct ws_resource *function = ws_run_resource(run, rank->functions[0]);
	bool is_notable = rank->own_ms / 1000.0 > NOTABLE_SHARE * rank->thread_seconds;
	ws_add_cell(table, ws_text(function && is_notable ? function->name : NULL));
}

static ws_table *build(const struct ws_view_request *request, GError **error)
{
	g_autoptr(ws_digest) digest = ws_digest_of(request->run, error);
	if (!digest)
		return NULL;
	g_autoptr(ws_wait_facts) facts = ws_wait_facts_of(request->run, digest);
	g_autoptr(GArray) groups = ws_groups_find(facts->behaviours);
	ws_table *table = ws_table_new();
	add_columns(table);
	for (guint i = 0; i < groups->len; i++)
		add_row(table, request->run, &g_array_index(groups, struct ws_group, i));

	if (!facts->is_whole) {
		ws_table_add_note(table,
		                  "The run's detail was removed by a whyslow that didn't compare ranks.");
		return table;
	}
	if (groups->len == 0) {
		ws_note_no_times(table, request);
		return table;
	}
	ws_table_add_note(table, "Times are thread-seconds of the representative's working threads, and "
	                         "function is its hottest. runqueue_s and blocked_s overlap the others.");
	if (!facts->waits.measured[WS_FROM_MPI])
		ws_table_add_note(table, "The time in MPI was not measured, so any of it counts as work.");
	return table;
}

const struct ws_view ws_view_groups = {
	.name = "groups",
	.summary = "ranks that behave alike, and those that stand out",
	.build = build,
};
