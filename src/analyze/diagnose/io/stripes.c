// Adds up the reads and writes of striped files by the storage targets that they touched.
#include "analyze/diagnose/io/survey.h"

// Calls that touch more targets than this say little about any one of them.
#define MOST_TOUCHED 16

/** A range of a file with one way of striping: see WS_KEY_LAYOUT. */
struct component {
	int64_t start;
	int64_t stripe_size;
	GArray *targets; // Of int.
};

struct rank_use {
	struct ws_key key; // Rank, operation, target.
	const struct ws_rank *rank;
	const struct ws_resource *file;
	struct ws_target_use use;
};

struct host_use {
	struct ws_key key; // Host, operation, target.
	struct ws_target_use use;
};

struct ws_stripe_collector {
	struct ws_survey *survey;
	GHashTable *layouts; // From a layout's text to an array of struct component.
	ws_sums *uses;
	const struct ws_resource *file;
	const GArray *layout; // Of that file; NULL if it has none.
};

ws_stripe_collector *ws_stripe_collector_new(struct ws_survey *survey)
{
	ws_stripe_collector *collector = g_new0(ws_stripe_collector, 1);
	collector->survey = survey;
	collector->layouts =
	        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
	collector->uses = ws_sums_new(sizeof(struct rank_use));
	return collector;
}

void ws_stripe_collector_free(ws_stripe_collector *collector)
{
	g_hash_table_unref(collector->layouts);
	ws_sums_free(collector->uses);
	g_free(collector);
}

static void clear_component(void *data)
{
	g_array_unref(((struct component *)data)->targets);
}

static void parse_component(const char *text, GArray *layout)
{
	g_auto(GStrv) fields = g_strsplit_set(text, ":,", -1);
	if (g_strv_length(fields) < 3)
		return;
	struct component component = {
		.start = g_ascii_strtoll(fields[0], NULL, 10),
		.stripe_size = g_ascii_strtoll(fields[1], NULL, 10),
	};
	if (component.start < 0 || component.stripe_size <= 0)
		return;
	component.targets = g_array_new(FALSE, FALSE, sizeof(int));
	for (char **field = fields + 2; *field; field++) {
		int target = (int)g_ascii_strtoll(*field, NULL, 10);
		g_array_append_val(component.targets, target);
	}
	g_array_append_val(layout, component);
}

static const GArray *layout_of(ws_stripe_collector *collector, const struct ws_resource *file)
{
	const char *text = ws_run_attribute(collector->survey->job->run, file->id, WS_KEY_LAYOUT);
	if (!text || !strpbrk(text, ",;")) // A file on one target is judged by how its rank fared.
		return NULL;
	GArray *layout = g_hash_table_lookup(collector->layouts, text);
	if (layout)
		return layout;
	layout = g_array_new(FALSE, FALSE, sizeof(struct component));
	g_array_set_clear_func(layout, clear_component);
	g_auto(GStrv) components = g_strsplit(text, ";", -1);
	for (char **component = components; *component; component++)
		parse_component(*component, layout);
	g_hash_table_insert(collector->layouts, (void *)text, layout);
	return layout;
}

static void merge_use(struct ws_target_use *sum, const struct ws_target_use *use)
{
	sum->start = sum->calls ? MIN(sum->start, use->start) : use->start;
	sum->end = MAX(sum->end, use->end);
	sum->calls += use->calls;
	sum->seconds += use->seconds;
	sum->bytes += use->bytes;
	sum->op = use->op;
	sum->target = use->target;
}

static void add_use(ws_stripe_collector *collector, const struct ws_call_seen *call, int target)
{
	const struct ws_rank *rank = call->thread->process->rank;
	struct rank_use *row = ws_sums_row(collector->uses, (struct ws_key){ rank->index, call->op, target });
	row->rank = rank;
	row->file = call->file;
	struct ws_target_use use = {
		.start = call->start,
		.end = call->end,
		.calls = 1,
		.seconds = call->seconds,
		.bytes = call->bytes,
		.op = call->op,
		.target = target,
	};
	merge_use(&row->use, &use);
}

void ws_stripe_collector_add(ws_stripe_collector *collector, const struct ws_call_seen *call)
{
	if ((call->op != WS_IO_READ && call->op != WS_IO_WRITE) || call->offset < 0 || call->bytes <= 0)
		return;
	if (call->file != collector->file) {
		collector->file = call->file;
		collector->layout = layout_of(collector, call->file);
	}
	const struct component *component = NULL;
	for (guint i = 0; collector->layout && i < collector->layout->len; i++) {
		if (g_array_index(collector->layout, struct component, i).start <= call->offset)
			component = &g_array_index(collector->layout, struct component, i);
	}
	if (!component)
		return;
	uint64_t first = call->offset / component->stripe_size;
	double reach = (double)(call->offset % component->stripe_size) + call->bytes - 1;
	guint touched = (guint)MIN(reach / (double)component->stripe_size + 1, component->targets->len);
	for (guint i = 0; touched <= MOST_TOUCHED && i < touched; i++)
		add_use(collector, call,
		        g_array_index(component->targets, int, (first + i) % component->targets->len));
}

void ws_stripe_collector_finish(ws_stripe_collector *collector)
{
	struct ws_survey *survey = collector->survey;
	g_autoptr(ws_sums) by_host = ws_sums_new(sizeof(struct host_use));
	for (guint i = 0; i < collector->uses->rows->len; i++) {
		const struct rank_use *row = collector->uses->rows->pdata[i];
		int host = ws_survey_host(survey, row->rank->process);
		struct host_use *sum =
		        ws_sums_row(by_host, (struct ws_key){ host, row->use.op, row->use.target });
		merge_use(&sum->use, &row->use);
		if (row->use.seconds >= sum->use.most_seconds) {
			sum->use.most_seconds = row->use.seconds;
			sum->use.rank = row->rank->number;
			sum->use.host = host;
			sum->use.file = ws_survey_file(survey, row->file);
		}
	}
	for (guint i = 0; i < by_host->rows->len; i++)
		g_array_append_val(survey->outline->target_uses,
		                   ((struct host_use *)by_host->rows->pdata[i])->use);
}
