// The summary's figures on work and waiting, for programs.
#include <math.h>

#include "analyze/waiting/groups.h"
#include "analyze/waiting/wait_text.h"
#include "model/format.h"

#define PLACES_LISTED 3

static void add_row(ws_table *table, const char *figure, double value, const char *unit, const char *text)
{
	const struct ws_cell cells[] = { ws_text(figure), ws_number(value), ws_text(unit), ws_text(text) };
	ws_table_add_cells(table, cells, G_N_ELEMENTS(cells));
}

static void add_times(ws_table *table, const ws_wait_facts *facts)
{
	const struct ws_wait_time *waits = &facts->waits;
	bool any_measured = false;
	for (int source = 0; source < WS_WAIT_SOURCES; source++)
		any_measured |= waits->measured[source] > 0;
	double work = MAX(facts->thread_seconds - ws_wait_total(waits), 0);
	add_row(table, "work_s", any_measured ? work : NAN, "s", NULL);
	add_row(table, "mpi_s", ws_wait_mpi(waits), "s", NULL);
	add_row(table, "mpiio_s", ws_wait_mpi_file(waits), "s", NULL);
	add_row(table, "lock_s", ws_wait_lock(waits), "s", NULL);
	add_row(table, "openmp_s", ws_wait_openmp(waits), "s", NULL);
	add_row(table, "idle_s", ws_wait_idle(waits), "s", NULL);
}

static void add_efficiencies(ws_table *table, const ws_wait_facts *facts)
{
	struct ws_efficiency ranks = ws_efficiency_of(&facts->ranks);
	add_row(table, "mpi_span_s", facts->ranks.count > 0 ? facts->ranks.span : NAN, "s", NULL);
	add_row(table, "parallel_efficiency", ranks.parallel, NULL, NULL);
	add_row(table, "load_balance", ranks.balance, NULL, NULL);
	add_row(table, "communication_efficiency", ranks.communication, NULL, NULL);
	struct ws_efficiency threads = ws_efficiency_of(&facts->threads);
	add_row(table, "thread_parallel_efficiency", threads.parallel, NULL, NULL);
	add_row(table, "thread_load_balance", threads.balance, NULL, NULL);
	add_row(table, "thread_communication_efficiency", threads.communication, NULL, NULL);
}

static void add_places(ws_table *table, const char *figure, const ws_sums *places)
{
	for (guint i = 0; i < MIN(places->rows->len, PLACES_LISTED); i++) {
		const struct ws_costly_wait *place = places->rows->pdata[i];
		g_autofree char *text = g_strjoin(" in ", place->what, place->function, NULL);
		add_row(table, figure, place->seconds, "s", text);
	}
}

static void add_ranks(ws_table *table, const GPtrArray *behaviours)
{
	struct ws_straggler straggler;
	if (ws_straggler_find(behaviours, &straggler))
		add_row(table, "late_rank", straggler.rank->rank, NULL, ws_straggler_doing(&straggler));

	g_autoptr(GArray) groups = ws_groups_find(behaviours);
	for (guint i = 0; i < groups->len; i++) {
		const struct ws_group *group = &g_array_index(groups, struct ws_group, i);
		g_autofree char *ranks = ws_format_ranges((const int *)group->ranks->data, group->ranks->len);
		add_row(table, group->is_outlier ? "outlier" : "group", group->representative->rank, NULL,
		        ranks);
	}
}

void ws_waits_add_figures(const ws_wait_facts *facts, ws_table *table)
{
	add_times(table, facts);
	add_efficiencies(table, facts);
	add_places(table, "mpi_call", facts->mpi_calls);
	add_places(table, "lock_wait", facts->locks);
	add_ranks(table, facts->behaviours);
}
