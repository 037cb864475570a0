#include "analyze/views/wait_columns.h"

#include "analyze/words.h"

#define NOTABLE_SHARE 0.001

static const struct {
	const char *name;
	double (*seconds)(const struct ws_wait_time *time);
	enum ws_wait_source source;
	bool data_only;
} columns[] = {
	{ .name = "mpi_s", .seconds = ws_wait_mpi, .source = WS_FROM_MPI },
	{ .name = "lock_s", .seconds = ws_wait_lock, .source = WS_FROM_LOCKS },
	{ .name = "openmp_s", .seconds = ws_wait_openmp, .source = WS_FROM_OPENMP },
	{ .name = "idle_s", .seconds = ws_wait_idle, .source = WS_FROM_LOCKS, .data_only = true },
	{ .name = "mpiio_s", .seconds = ws_wait_mpi_file, .source = WS_FROM_MPI, .data_only = true },
};

void ws_add_wait_columns(ws_table *table)
{
	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		ws_add_column(
		        table,
		        (struct ws_column){ .name = columns[i].name, .type = WS_SECONDS, .data_only = true });
}

void ws_add_wait_cells(ws_table *table, const struct ws_wait_time *time)
{
	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		ws_add_cell(table, ws_number(columns[i].seconds(time)));
}

void ws_explain_waits(ws_table *table, const struct ws_wait_time *all, double seconds)
{
	g_autoptr(GString) shown = g_string_new(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
		if (columns[i].data_only || !(columns[i].seconds(all) > NOTABLE_SHARE * seconds))
			continue;
		ws_table_show_column(table, columns[i].name, true);
		g_string_append_printf(shown, "%s%s", shown->len ? ", " : "", columns[i].name);
		guint lacking = all->unmeasured[columns[i].source];
		if (lacking)
			ws_table_add_note(table, "%s lacks %u thread%s that could not be measured.",
			                  columns[i].name, lacking, ws_plural(lacking));
	}
	if (shown->len)
		ws_table_add_note(table,
		                  "%s: time spent waiting, whatever the state. A thread that spins is "
		                  "running, but does no work.",
		                  shown->str);
}
