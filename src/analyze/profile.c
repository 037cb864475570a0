#include "analyze/profile.h"

#include <string.h>

#include "analyze/sums.h"
#include "analyze/words.h"
#include "model/error.h"
#include "model/foreign.h"
#include "model/names.h"

// Results are added up by path before the path is walked; this many paths are held at a time.
#define PENDING_PATHS 32768
// Deeper than any stack that is recorded. It ends a loop of frames in a damaged run.
#define MAX_DEPTH 65536
#define CANDIDATES_SHOWN 8
#define CANDIDATE_COLUMNS 100

// Time in a frame that a damaged run doesn't describe is still time.
static const struct ws_resource unknown_function = { .id = 1,
	                                             .type = WS_FUNCTION,
	                                             .name = WS_FUNCTION_UNKNOWN };

static void collect_functions(const ws_run *run, ws_id innermost, GPtrArray *functions)
{
	g_ptr_array_set_size(functions, 0);
	const struct ws_resource *frame = ws_run_resource(run, innermost);
	for (; frame && functions->len < MAX_DEPTH; frame = ws_run_resource(run, frame->parent)) {
		const struct ws_resource *function = ws_run_resource(run, frame->target);
		g_ptr_array_add(functions, (void *)(function ? function : &unknown_function));
	}
	if (functions->len == 0)
		g_ptr_array_add(functions, (void *)&unknown_function);
}

struct ws_stack ws_stack_at(const ws_run *run, ws_id frame, ws_id line, GPtrArray *functions)
{
	collect_functions(run, frame, functions);
	return (struct ws_stack){
		.functions = (const struct ws_resource *const *)functions->pdata,
		.depth = functions->len,
		.frame = frame,
		.line = ws_run_resource(run, line),
	};
}

const char *ws_profile_metric(const ws_run *run)
{
	bool is_counted =
	        ws_run_metric(run, WS_METRIC_SAMPLE_PROFILE) && !ws_run_metric(run, WS_METRIC_PROFILE);
	return is_counted ? WS_METRIC_SAMPLE_PROFILE : WS_METRIC_PROFILE;
}

void ws_profile_replay(ws_spreads *spreads, enum ws_owner owner, const struct ws_profile_query *query)
{
	const GPtrArray *sites = ws_spreads_rows(spreads, query->metric, owner, WS_UNCUT)->rows;
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	for (guint i = 0; i < sites->len; i++) {
		const struct ws_spread *site = sites->pdata[i];
		if (site->key.first == WS_RUN || !(site->sum > 0))
			continue;
		struct ws_stack stack = ws_stack_at(query->run, site->key.first,
		                                    query->with_lines ? site->key.second : WS_RUN, functions);
		stack.seconds = site->sum;
		query->visit(&stack, query->data);
	}
}

struct pending {
	struct ws_key key; // The stand-in's index, the frame and the line.
	double seconds;
};

struct reading {
	const ws_job *job;
	const struct ws_profile_query *query;
	ws_sums *pending;
};

static void flush(struct reading *reading)
{
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	for (guint i = 0; i < reading->pending->rows->len; i++) {
		const struct pending *pending = reading->pending->rows->pdata[i];
		struct ws_stack stack =
		        ws_stack_at(reading->query->run, pending->key.first, pending->key.second, functions);
		stack.thread = reading->job->threads->pdata[pending->key.group];
		stack.seconds = pending->seconds;
		reading->query->visit(&stack, reading->query->data);
	}
	ws_sums_clear(reading->pending);
}

static void add_result(const struct ws_result *result, void *data)
{
	struct reading *reading = data;
	const struct ws_profile_query *query = reading->query;
	const struct ws_thread *thread = ws_job_thread_of(reading->job, result);
	if (!thread || result->focus_size < 2 || !g_str_equal(result->metric, query->metric))
		return;
	const struct ws_thread *stand_in = query->stand_ins[thread->index];
	double seconds = ws_result_within(result, &query->window);
	if (!stand_in || !(seconds > 0))
		return;

	struct ws_key key = {
		.group = stand_in->index,
		.first = result->focus[1],
		.second = query->with_lines && result->focus_size > 2 ? result->focus[2] : WS_RUN,
	};
	struct pending *pending = ws_sums_row(reading->pending, key);
	pending->seconds += seconds;
	if (reading->pending->rows->len >= PENDING_PATHS)
		flush(reading);
}

gboolean ws_profile_read(const ws_job *job, const struct ws_profile_query *query, GError **error)
{
	g_autoptr(ws_sums) pending = ws_sums_new(sizeof(struct pending));
	struct reading reading = { .job = job, .query = query, .pending = pending };
	struct ws_selection selection = query->window;
	selection.prefix = query->metric;
	struct ws_visitor visitor = { .result = add_result, .data = &reading };
	if (!ws_run_visit(job->run, &selection, &visitor, error))
		return FALSE;
	flush(&reading);
	return TRUE;
}

const char *ws_function_module(const ws_run *run, const struct ws_resource *function)
{
	const struct ws_resource *module = ws_run_resource(run, function->parent);
	return module ? ws_base_name(module->name) : NULL;
}

char *ws_frame_path(const ws_run *run, ws_id frame)
{
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	collect_functions(run, frame, functions);
	GString *path = g_string_new(NULL);
	for (guint i = functions->len; i > 0; i--) {
		const struct ws_resource *function = functions->pdata[i - 1];
		g_string_append(path, function->name);
		if (i > 1)
			g_string_append_c(path, ';');
	}
	return g_string_free(path, FALSE);
}

static void fail_ambiguous(const char *wanted, GHashTable *names, GError **error)
{
	g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
	g_autoptr(GString) list = g_string_new(NULL);
	const GList *next = sorted;
	for (int i = 0; next && i < CANDIDATES_SHOWN; i++, next = next->next) {
		g_autofree char *name = ws_shorten(next->data, CANDIDATE_COLUMNS);
		g_string_append_printf(list, "\n  %s", name);
	}
	ws_fail(error, WS_ERROR_USAGE, "%u functions have '%s' in their names; give one of:%s%s",
	        g_hash_table_size(names), wanted, list->str, next ? "\n  ..." : "");
}

const char *ws_function_choose(const ws_run *run, const char *wanted, GError **error)
{
	g_autoptr(GPtrArray) functions = ws_run_resources(run, WS_FUNCTION);
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	const char *match = NULL;
	for (guint i = 0; i < functions->len; i++) {
		const struct ws_resource *function = functions->pdata[i];
		if (g_str_equal(function->name, wanted))
			return function->name;
		if (strstr(function->name, wanted)) {
			match = function->name;
			g_hash_table_add(names, (char *)match);
		}
	}
	if (g_hash_table_size(names) == 1)
		return match;
	if (match)
		fail_ambiguous(wanted, names, error);
	else
		ws_fail(error, WS_ERROR_NOT_FOUND,
		        "no sampled function has '%s' in its name; 'whyslow report functions' lists them",
		        wanted);
	return NULL;
}
