#include "analyze/diagnose/io/survey.h"

#include "model/names.h"

struct pass {
	struct ws_survey *survey;
	ws_burst_collector *bursts;
	ws_duration_collector *durations;
	ws_stripe_collector *stripes;
	GArray *closes; // struct ws_call_seen

	const struct ws_resource *latest_file;
	bool latest_is_stored;
};

int ws_survey_file(struct ws_survey *survey, const struct ws_resource *file)
{
	void *index;
	if (!g_hash_table_lookup_extended(survey->file_indexes, file, NULL, &index)) {
		const char *targets = ws_run_attribute(survey->job->run, file->id, WS_KEY_TARGETS);
		index = GINT_TO_POINTER(ws_outline_add_file(survey->outline, file->name, targets));
		g_hash_table_insert(survey->file_indexes, (void *)file, index);
	}
	return GPOINTER_TO_INT(index);
}

int ws_survey_host(struct ws_survey *survey, const struct ws_process *process)
{
	void *index;
	if (!g_hash_table_lookup_extended(survey->host_indexes, &process->host, NULL, &index)) {
		bool is_named = process->host_name && !g_str_equal(process->host_name, WS_HOST_UNKNOWN);
		index = GUINT_TO_POINTER(survey->outline->hosts->len);
		g_ptr_array_add(survey->outline->hosts, ws_host_load_new(is_named ? process->host_name : ""));
		g_hash_table_insert(survey->host_indexes, (void *)&process->host, index);
	}
	return GPOINTER_TO_INT(index);
}

/** Whether @file is on some storage. The standard streams have names like "<STDOUT>" in other tools' logs. */
static bool is_stored(struct pass *pass, const struct ws_resource *file)
{
	static const char *const unstored[] = { "/proc/", "/sys/", "/dev/", "<" };
	if (file == pass->latest_file)
		return pass->latest_is_stored;
	pass->latest_file = file;
	pass->latest_is_stored = true;
	for (size_t i = 0; i < G_N_ELEMENTS(unstored); i++)
		pass->latest_is_stored &= !g_str_has_prefix(file->name, unstored[i]);
	pass->latest_is_stored |= g_str_has_prefix(file->name, "/dev/shm/");
	return pass->latest_is_stored;
}

static void take_total(const struct ws_io_amount *amount, void *data)
{
	struct pass *pass = data;
	const struct ws_process *process = amount->thread->process;
	if (!is_stored(pass, amount->file))
		return;
	bool is_time = amount->counter == WS_IO_READ_TIME || amount->counter == WS_IO_WRITE_TIME;
	if (process->rank) {
		pass->survey->outline->rank_seconds += is_time ? amount->value : 0;
		ws_burst_collector_weigh(pass->bursts, amount);
	} else if (is_time && ws_run_attribute(pass->survey->job->run, process->id, WS_KEY_ALL_RANKS)) {
		pass->survey->outline->folded_seconds += amount->value;
	}
}

static void take_operation(const struct ws_io_operation *operation, void *data)
{
	struct pass *pass = data;
	const struct ws_event *event = operation->event;
	if (!operation->thread->process->rank || !operation->file || !is_stored(pass, operation->file))
		return;
	double start = ws_seconds(event->start - pass->survey->slots.start);
	struct ws_call_seen call = {
		.thread = operation->thread,
		.file = operation->file,
		.op = operation->op,
		.start = start,
		.end = start + ws_seconds(event->duration),
		.seconds = ws_seconds(ws_io_event_time(event)),
		.calls = 1,
		.bytes = (double)MAX(event->arguments[WS_IO_BYTES], 0),
		.offset = event->arguments[WS_IO_OFFSET],
	};
	ws_burst_collector_add(pass->bursts, &call);

	// An asynchronous request lasts until the program looks, which says nothing about the storage.
	if (event->arguments[WS_IO_FLAGS] & WS_IO_ASYNC || event->arguments[WS_IO_ERROR] > 0)
		return;
	ws_duration_collector_add(pass->durations, &call);
	ws_stripe_collector_add(pass->stripes, &call);
}

static void take_sum(const struct ws_io_amount *amount, void *data)
{
	struct pass *pass = data;
	const struct ws_slots *slots = &pass->survey->slots;
	enum ws_io_counter counter = amount->counter;
	if (!amount->thread->process->rank || !is_stored(pass, amount->file))
		return;
	bool is_read = counter == WS_IO_READS || counter == WS_IO_READ_BYTES || counter == WS_IO_READ_TIME;
	struct ws_call_seen sum = {
		.thread = amount->thread,
		.file = amount->file,
		.op = is_read ? WS_IO_READ : WS_IO_WRITE,
		.start = ws_seconds(amount->start - slots->start),
		.end = ws_seconds(amount->end - slots->start),
	};
	switch (counter) {
	case WS_IO_READS:
	case WS_IO_WRITES:
		sum.calls = amount->value;
		break;
	case WS_IO_READ_BYTES:
	case WS_IO_WRITE_BYTES:
		sum.bytes = amount->value;
		break;
	case WS_IO_READ_TIME:
	case WS_IO_WRITE_TIME:
		// Darshan's time in writes includes an fsync after the last.
		sum.seconds = amount->value;
		sum.end = MAX(sum.end, MIN(sum.start + sum.seconds, ws_seconds(slots->end - slots->start)));
		break;
	case WS_IO_OPENS:
		sum.op = WS_IO_CLOSE;
		g_array_append_val(pass->closes, sum);
		return;
	default:
		return;
	}
	ws_burst_collector_add_sum(pass->bursts, &sum);
}

static gboolean survey_io(struct ws_survey *survey, GError **error)
{
	g_autoptr(ws_burst_collector) bursts = ws_burst_collector_new(survey);
	g_autoptr(ws_duration_collector) durations = ws_duration_collector_new(survey);
	g_autoptr(ws_stripe_collector) stripes = ws_stripe_collector_new(survey);
	g_autoptr(GArray) closes = g_array_new(FALSE, FALSE, sizeof(struct ws_call_seen));
	struct pass pass = { .survey = survey,
		             .bursts = bursts,
		             .durations = durations,
		             .stripes = stripes,
		             .closes = closes };
	struct ws_io_estimates estimates = { 0 };
	struct ws_io_query totals = { .job = survey->job, .amount = take_total, .data = &pass };
	struct ws_io_query detail = {
		.job = survey->job, .operation = take_operation, .amount = take_sum, .data = &pass
	};
	if (!ws_io_read_amounts(&totals, &estimates, error) || !ws_io_read_detail(&detail, &estimates, error))
		return FALSE;

	// Only a log of counters times a file from its open to its close.
	for (guint i = 0; estimates.totals && i < closes->len; i++)
		ws_burst_collector_add_sum(bursts, &g_array_index(closes, struct ws_call_seen, i));
	ws_duration_collector_finish(durations);
	ws_stripe_collector_finish(stripes);
	return ws_burst_collector_finish(bursts, error);
}

ws_outline *ws_outline_measure(const ws_job *job, GError **error)
{
	g_autoptr(ws_outline) outline = ws_outline_new();
	g_autoptr(GHashTable) file_indexes = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) host_indexes = g_hash_table_new(g_int64_hash, g_int64_equal);
	struct ws_survey survey = {
		.job = job,
		.slots = ws_slots_of(job->run),
		.outline = outline,
		.file_indexes = file_indexes,
		.host_indexes = host_indexes,
	};
	if (survey.slots.end <= survey.slots.start)
		return g_steal_pointer(&outline);

	g_autoptr(GHashTable) loads = g_hash_table_new(g_int64_hash, g_int64_equal);
	for (guint i = 0; i < job->ranks->len; i++) {
		const struct ws_rank *rank = job->ranks->pdata[i];
		int host = ws_survey_host(&survey, rank->process);
		ws_host_load *load = outline->hosts->pdata[host];
		load->ranks++;
		g_hash_table_insert(loads, (void *)&rank->process->host, load);
	}
	if (!survey_io(&survey, error) ||
	    (outline->folded_seconds > 0 && !ws_survey_shared_files(&survey, error)))
		return NULL;
	if (outline->bursts->len && !ws_host_loads_measure(job->run, loads, error))
		return NULL;
	return g_steal_pointer(&outline);
}
