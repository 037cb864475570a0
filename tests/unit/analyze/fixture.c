#include "fixture.h"

#include <math.h>
#include <string.h>

#include "model/error.h"

void assert_text(const char *text, const char *part, bool expected)
{
	g_assert_nonnull(text);
	if (text && (strstr(text, part) != NULL) != expected)
		g_error("\"%s\" should %sbe in:\n%s", part, expected ? "" : "not ", text);
}

int64_t at(double seconds)
{
	return RUN_START_S * WS_NS_PER_S + llround(seconds * WS_NS_PER_S);
}

struct plan plan_run(double wall)
{
	struct plan plan = { .batch = ws_batch_new(), .last_pid = 100 };
	plan_host(&plan, "n1");
	ws_batch_metric(plan.batch, WS_METRIC_WALL, "s", WS_GAUGE);
	ws_batch_amount(plan.batch, WS_RUN, WS_METRIC_WALL, at(0), at(wall), wall);
	return plan;
}

void plan_host(struct plan *plan, const char *name)
{
	plan->host = ws_batch_resource(plan->batch, WS_RUN, WS_HOST, name);
}

ws_run *plan_finish(struct plan *plan)
{
	return ws_run_from_batch(g_steal_pointer(&plan->batch));
}

static ws_id add_numbered(struct plan *plan, ws_id parent, const char *type, int number)
{
	g_autofree char *name = g_strdup_printf("%d", number);
	return ws_batch_resource(plan->batch, parent, type, name);
}

ws_id add_thread(struct plan *plan, ws_id process, const char *name)
{
	ws_id thread = add_numbered(plan, process, WS_THREAD, ++plan->last_pid);
	ws_batch_attributef(plan->batch, thread, WS_KEY_TID, "%d", plan->last_pid);
	ws_batch_attribute(plan->batch, thread, WS_KEY_NAME, name);
	return thread;
}

struct task add_process(struct plan *plan, ws_id parent, const char *name)
{
	int pid = plan->last_pid + 1;
	ws_id process = add_numbered(plan, plan->host, WS_PROCESS, pid);
	ws_batch_attributef(plan->batch, process, WS_KEY_PID, "%d", pid);
	ws_batch_attribute(plan->batch, process, WS_KEY_NAME, name);
	if (parent != WS_RUN)
		ws_batch_link(plan->batch, process, WS_KEY_PARENT, parent);
	return (struct task){ .process = process, .thread = add_thread(plan, process, name) };
}

void set_rank(struct plan *plan, ws_id process, const char *variable, int rank)
{
	ws_batch_attributef(plan->batch, process, WS_KEY_RANK, "%d", rank);
	ws_batch_attribute(plan->batch, process, WS_KEY_RANK_VARIABLE, variable);
}

struct task add_rank(struct plan *plan, ws_id parent, const char *name, int rank)
{
	struct task task = add_process(plan, parent, name);
	set_rank(plan, task.process, "OMPI_COMM_WORLD_RANK", rank);
	return task;
}

void spend(struct plan *plan, ws_id thread, enum ws_state state, double from, double to, double share)
{
	ws_batch_amount(plan->batch, thread, ws_states[state].metric, at(from), at(to), share * (to - from));
}

static void add_on_cpu(struct plan *plan, ws_id owner, const char *metric, int cpu, double from, double to,
                       double share)
{
	ws_id focus[] = { owner, add_numbered(plan, plan->host, WS_CPU, cpu) };
	struct ws_result result = { focus,         2,
		                    metric,        .start = at(from),
		                    .end = at(to), .value = share * (to - from) };
	ws_batch_result(plan->batch, &result);
}

void compete(struct plan *plan, ws_id thread, int cpu, double from, double to, double queued)
{
	spend(plan, thread, WS_STATE_USER, from, to, 1 - queued);
	spend(plan, thread, WS_STATE_RUNQUEUE, from, to, queued);
	add_on_cpu(plan, thread, WS_METRIC_PLACEMENT, cpu, from, to, 1);
}

void add_other(struct plan *plan, const char *name, int pid, int cpu, double from, double to, double share)
{
	ws_id other = add_numbered(plan, plan->host, WS_OTHER_PROCESS, pid);
	ws_batch_attributef(plan->batch, other, WS_KEY_PID, "%d", pid);
	ws_batch_attribute(plan->batch, other, WS_KEY_NAME, name);
	add_on_cpu(plan, other, WS_METRIC_OTHER_CPU, cpu, from, to, share);
}

ws_id add_module(struct plan *plan, const char *path, const char *build_id)
{
	ws_id build = ws_batch_resource(plan->batch, WS_RUN, WS_BUILD, build_id);
	return ws_batch_instance(plan->batch, WS_RUN, WS_MODULE, path, build);
}

ws_id add_frames(struct plan *plan, ws_id caller, ws_id module, const char *path)
{
	g_auto(GStrv) names = g_strsplit(path, ";", -1);
	for (char **name = names; *name; name++) {
		ws_id function =
		        ws_batch_resource(plan->batch, **name == '[' ? WS_RUN : module, WS_FUNCTION, *name);
		caller = ws_batch_instance(plan->batch, caller, WS_FRAME, "", function);
	}
	return caller;
}

ws_id add_line(struct plan *plan, const char *file, int number)
{
	return add_numbered(plan, ws_batch_resource(plan->batch, WS_RUN, WS_SOURCE_FILE, file), WS_LINE,
	                    number);
}

void add_samples(struct plan *plan, struct task task, ws_id frame, ws_id line, double seconds)
{
	ws_id focus[] = { task.thread, frame, line };
	struct ws_result result = { focus,          line ? 3 : 2,  WS_METRIC_PROFILE,
		                    .start = at(0), .end = at(10), .value = seconds };
	ws_batch_result(plan->batch, &result);
	ws_batch_amount(plan->batch, task.process, WS_METRIC_SAMPLES, at(0), at(10), 100 * seconds);
	ws_batch_attribute(plan->batch, WS_RUN, WS_KEY_SAMPLER, "perf");
}

ws_table *view(const ws_run *run, const char *name, const struct ws_view_options *options)
{
	g_autoptr(GError) error = NULL;
	ws_table *table = ws_view_table(ws_view_find(name), run, options, &error);
	g_assert_no_error(error);
	return table;
}

char *view_error(const ws_run *run, const char *name, const struct ws_view_options *options, int code)
{
	g_autoptr(GError) error = NULL;
	g_assert_null(ws_view_table(ws_view_find(name), run, options, &error));
	g_assert_error(error, WS_ERROR, code);
	return g_strdup(error ? error->message : NULL);
}

const struct ws_cell *cell(const ws_table *table, size_t row, const char *column)
{
	int index = ws_table_find_column(table, column);
	if (index < 0 || row >= ws_table_rows(table))
		g_error("there is no %s in row %zu", column, row);
	return ws_table_cell(table, row, index);
}

double number(const ws_table *table, size_t row, const char *column)
{
	const struct ws_cell *found = cell(table, row, column);
	g_assert_true(found->known);
	switch (g_array_index(table->columns, struct ws_column, ws_table_find_column(table, column)).type) {
	case WS_INTEGER:
		return (double)found->integer;
	case WS_TIME:
		return ws_seconds(found->integer - at(0));
	default:
		return found->number;
	}
}

const char *text(const ws_table *table, size_t row, const char *column)
{
	const struct ws_cell *found = cell(table, row, column);
	return found->known ? found->text : NULL;
}

size_t row_with(const ws_table *table, const char *column, const char *value)
{
	size_t row = 0;
	while (g_strcmp0(text(table, row, column), value) != 0)
		row++;
	return row;
}

size_t row_of(const ws_table *table, const char *column, int64_t value)
{
	size_t row = 0;
	while (!cell(table, row, column)->known || cell(table, row, column)->integer != value)
		row++;
	return row;
}

bool has_note(const ws_table *table, const char *part)
{
	for (guint i = 0; i < table->notes->len; i++) {
		if (strstr(table->notes->pdata[i], part))
			return true;
	}
	return false;
}
