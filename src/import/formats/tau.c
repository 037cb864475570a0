// TAU's profiles: a file for each thread and metric, and a run for each folder.
#include <inttypes.h>
#include <math.h>

#include "import/formats/tau/timers.h"
#include "import/importer.h"
#include "import/words.h"
#include "model/error.h"
#include "model/names.h"

#define METRIC_FOLDER_PREFIX "MULTI__"
#define NS_PER_US 1000

// The metrics that are microseconds.
static const char *const wall_clocks[] = { "TIME",           "Time",          "GET_TIME_OF_DAY",
	                                   "CLOCK_GET_TIME", "LINUX_TIMERS",  "P_WALL_CLOCK_TIME",
	                                   "CRAY_TIMERS",    "BGL_TIMERS",    "BGP_TIMERS",
	                                   "BGQ_TIMERS",     "TAU_MPI_WTIME", NULL };
static const char *const other_clocks[] = { "CPU_TIME", "P_VIRTUAL_TIME", "TAUGPU_TIME", NULL };

/** Whose profile a file is, by its name: profile.NODE.CONTEXT.THREAD. */
struct owner {
	int rank;
	int context;
	int thread;
	size_t stem_length; // Of the name before the numbers; 0 if it doesn't have them.
};

static int fetch_number(const GMatchInfo *match, int group)
{
	g_autofree char *digits = g_match_info_fetch(match, group);
	return (int)g_ascii_strtoll(digits, NULL, 10);
}

static struct owner owner_of(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autoptr(GRegex) form = g_regex_new("\\.(-1|\\d{1,9})\\.(\\d{1,9})\\.(\\d{1,9})(\\.[a-zA-Z]\\w*)?$",
	                                     G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	if (!g_regex_match(form, name, 0, &match))
		return (struct owner){ 0 };
	int start = 0;
	g_match_info_fetch_pos(match, 0, &start, NULL);
	int node = fetch_number(match, 1);
	return (struct owner){
		.rank = MAX(node, 0), // A program without MPI may never set its node.
		.context = fetch_number(match, 2),
		.thread = fetch_number(match, 3),
		.stem_length = start + 1,
	};
}

/** The folder of the whole run. */
static char *folder_of(const char *path)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_autofree char *folder = g_path_get_dirname(absolute);
	g_autofree char *name = g_path_get_basename(folder);
	return g_str_has_prefix(name, METRIC_FOLDER_PREFIX) ? g_path_get_dirname(folder)
	                                                    : g_steal_pointer(&folder);
}

static bool recognise(ws_input *head)
{
	char *line = ws_input_line(head);
	while (line && !*g_strstrip(line))
		line = ws_input_line(head);
	return line && ws_tau_is_first_line(line);
}

static gboolean survey(ws_input *input, GPtrArray *clues, G_GNUC_UNUSED GError **error)
{
	const char *path = ws_input_name(input);
	g_autofree char *folder = folder_of(path);
	g_autofree char *name = g_path_get_basename(path);
	size_t stem_length = owner_of(path).stem_length;
	if (stem_length)
		name[stem_length] = '\0';
	ws_clue_add(clues, WS_FOUNDS)->place = g_strdup_printf("tau:%s/%s", folder, name);
	return TRUE;
}

/** What holds for all of a job's files. */
struct profiles {
	char *metric; // The one that the views of code show: the first time that was read.
	int64_t end;  // In UTC; 0 if unknown.
};

static void *new_profiles(void)
{
	return g_new0(struct profiles, 1);
}

static void free_profiles(void *data)
{
	struct profiles *profiles = data;
	g_free(profiles->metric);
	g_free(profiles);
}

struct reading {
	ws_import_job *job;
	struct profiles *profiles;
	const ws_input *input;
	const ws_tau_file *file;
	struct owner owner;
	char label[32]; // Tells the thread from the rank's others.
	ws_id thread;
};

static bool is_first_thread(const struct owner *owner)
{
	return owner->context == 0 && owner->thread == 0;
}

static void add_thread(struct reading *reading)
{
	ws_import_job *job = reading->job;
	const struct owner *owner = &reading->owner;
	const char *host = ws_tau_metadata(reading->file, "Hostname");
	if (host && *host)
		ws_import_place_rank(job, owner->rank, host);
	if (owner->context)
		g_snprintf(reading->label, sizeof(reading->label), "%d.%d", owner->context, owner->thread);
	else
		g_snprintf(reading->label, sizeof(reading->label), "%d", owner->thread);
	g_autofree char *name = g_strconcat("thread ", reading->label, NULL);
	reading->thread =
	        is_first_thread(owner)
	                ? ws_import_thread(job, owner->rank)
	                : ws_batch_resource(job->batch, ws_import_process(job, owner->rank), WS_THREAD, name);
	ws_batch_attribute(job->batch, reading->thread, WS_KEY_NAME, name);
}

static void copy_number(const struct reading *reading, ws_id resource, const char *key)
{
	int64_t number;
	if (ws_parse_integer(ws_tau_metadata(reading->file, key), &number))
		ws_batch_attributef(reading->job->batch, resource, key, "%" PRId64, number);
}

/** The first file speaks for the run. */
static gboolean add_metadata(const struct reading *reading, GError **error)
{
	ws_import_job *job = reading->job;
	const GPtrArray *metadata = reading->file->metadata;
	bool is_of_run = ws_import_claim(job, "tau metadata");
	for (guint i = 0; i < metadata->len; i += 2) {
		const char *name = metadata->pdata[i];
		const char *value = metadata->pdata[i + 1];
		g_autofree char *key =
		        g_strdup_printf(WS_KEY_METADATA_PREFIX "thread.%s.%s", reading->label, name);
		if (!ws_import_stated_attribute(job, reading->input, reading->thread, key, value, error) ||
		    (is_of_run &&
		     !ws_import_stated_attribute(job, reading->input, WS_RUN, name, value, error)))
			return FALSE;
	}
	copy_number(reading, reading->thread, WS_KEY_TID);
	if (reading->owner.context == 0)
		copy_number(reading, ws_import_process(job, reading->owner.rank), WS_KEY_PID);
	ws_import_offer(&job->command, ws_tau_metadata(reading->file, "Command Line"));
	ws_import_offer(&job->command, ws_tau_metadata(reading->file, "Executable"));
	return TRUE;
}

static void add_events(const struct reading *reading)
{
	static const char *const suffixes[WS_TAU_STATISTICS] = { "count", "max", "min", "mean",
		                                                 "sum_of_squares" };
	for (guint i = 0; i < reading->file->events->len; i++) {
		const struct ws_tau_event *event = reading->file->events->pdata[i];
		// An event that never happened has only placeholders for the rest.
		int known = event->statistics[WS_TAU_COUNT] > 0 ? WS_TAU_STATISTICS : 1;
		for (int statistic = 0; statistic < known; statistic++) {
			g_autofree char *metric = g_strdup_printf("%s.%s", event->name, suffixes[statistic]);
			struct ws_stated_result result = {
				.focus = &reading->thread,
				.focus_size = 1,
				.metric = metric,
				.unit = "",
				.tool = WS_TAU_TOOL,
				.value = event->statistics[statistic],
			};
			if (isfinite(result.value))
				ws_import_stated_result(reading->job, &result);
		}
	}
}

/** 0 if unknown. */
static int64_t start_of(const ws_tau_file *file)
{
	int64_t microseconds;
	bool is_known = ws_parse_integer(ws_tau_metadata(file, "Starting Timestamp"), &microseconds) &&
	                microseconds > 0 && microseconds < WS_MOST_SECONDS * G_USEC_PER_SEC;
	return is_known ? microseconds * NS_PER_US : 0;
}

/** A thread lived for as long as its flat timers add up to. */
static void add_span(const struct reading *reading)
{
	ws_import_job *job = reading->job;
	double seconds = 0;
	for (guint i = 0; i < reading->file->timers->len; i++) {
		const struct ws_tau_timer *timer = reading->file->timers->pdata[i];
		if (timer->kind == WS_TAU_FLAT)
			seconds += timer->exclusive * WS_TAU_SECONDS_PER_UNIT;
	}
	if (!reading->file->has_all_timers || !(seconds > 0 && seconds < WS_MOST_SECONDS))
		return;
	if (is_first_thread(&reading->owner) && ws_import_claim(job, "tau wall %d", reading->owner.rank)) {
		ws_batch_metric(job->batch, WS_METRIC_PROCESS_WALL, "s", WS_GAUGE);
		ws_batch_amount(job->batch, ws_import_process(job, reading->owner.rank),
		                WS_METRIC_PROCESS_WALL, 0, 0, seconds);
	}
	int64_t start = start_of(reading->file);
	int64_t duration = llround(seconds * WS_NS_PER_S);
	job->duration = MAX(job->duration, duration);
	if (!start)
		return;
	job->start = job->start ? MIN(job->start, start) : start;
	reading->profiles->end = MAX(reading->profiles->end, start + duration);
	job->duration = MAX(job->duration, reading->profiles->end - job->start);
}

static void add_profile(const struct reading *reading)
{
	ws_batch *batch = reading->job->batch;
	ws_batch_attributef(batch, WS_RUN, WS_KEY_PROFILE_OF, "%s in TAU's timers",
	                    g_strv_contains(wall_clocks, reading->file->metric) ? "wall time"
	                                                                        : reading->file->metric);
	enum ws_tau_paths paths = ws_tau_write_profile(reading->job, reading->thread, reading->file);
	if (paths == WS_TAU_NO_PATHS)
		ws_batch_missing(batch, WS_RUN, WS_SOURCE_CALL_PATHS,
		                 "TAU kept flat timers; TAU_CALLPATH=1 adds their callers");
	if (paths == WS_TAU_CUT_PATHS)
		ws_batch_missing(batch, WS_RUN, WS_SOURCE_CALL_PATHS,
		                 "TAU kept only their ends; a higher TAU_CALLPATH_DEPTH keeps more");
}

static void add_timers(const struct reading *reading)
{
	const ws_tau_file *file = reading->file;
	bool is_wall = g_strv_contains(wall_clocks, file->metric);
	bool is_time = is_wall || g_strv_contains(other_clocks, file->metric);
	if (is_wall)
		add_span(reading);
	if (is_time)
		ws_import_offer(&reading->profiles->metric, file->metric);
	if (g_strcmp0(reading->profiles->metric, file->metric) == 0) {
		add_profile(reading);
		return;
	}
	for (guint i = 0; i < file->timers->len; i++) {
		ws_tau_write_results(reading->job, reading->thread, file, file->timers->pdata[i], is_time);
		ws_import_flush(reading->job);
	}
}

static gboolean add_file(struct reading *reading, GError **error)
{
	ws_import_job *job = reading->job;
	const char *path = ws_input_name(reading->input);
	add_thread(reading);
	if (!ws_import_claim(job, "tau %" PRIx64 " %s", reading->thread, reading->file->metric)) {
		ws_import_warn(job, "%s was left out: another file has the same thread and metric", path);
		return TRUE;
	}
	if (!reading->owner.stem_length)
		ws_import_warn(job, "%s is not named profile.NODE.CONTEXT.THREAD, so it is taken as rank 0",
		               path);
	add_timers(reading);
	// Each metric's file repeats the thread's metadata and events.
	if (!ws_import_claim(job, "tau %" PRIx64, reading->thread))
		return TRUE;
	add_events(reading);
	if (!add_metadata(reading, error))
		return FALSE;
	if (!job->command) {
		g_autofree char *folder = folder_of(path);
		g_autofree char *name = g_path_get_basename(folder);
		ws_import_offer(&job->name, name);
	}
	return TRUE;
}

static gboolean read_profile(ws_input *input, G_GNUC_UNUSED const ws_clue *clue, ws_import_job *job,
                             GError **error)
{
	if (job->recorded)
		return ws_fail(
		        error, WS_ERROR_FAILED,
		        "%s: a recorded run has ranks and a profile of its own; import this without --into",
		        ws_input_name(input));
	g_autoptr(ws_tau_file) file = ws_tau_file_new();
	struct reading reading = {
		.job = job,
		.profiles = ws_import_state(job, "tau", new_profiles, free_profiles),
		.input = input,
		.file = file,
		.owner = owner_of(ws_input_name(input)),
	};
	if (reading.owner.rank >= WS_MOST_RANKS)
		return ws_fail(error, WS_ERROR_FORMAT, "%s: ranks are limited to %d", ws_input_name(input),
		               WS_MOST_RANKS);
	g_autoptr(GError) problem = NULL;
	gboolean is_whole = ws_tau_file_read(file, input, &problem);
	if (is_whole && file->events->len > 0)
		ws_import_doubt_open_line(job, input);
	if ((is_whole || (problem->domain == WS_CUT_SHORT && file->metric)) && !add_file(&reading, error))
		return FALSE;
	if (problem)
		g_propagate_error(error, g_steal_pointer(&problem));
	return is_whole;
}

const struct ws_importer ws_importer_tau = {
	.name = "tau",
	.name_matters = true,
	.recognise = recognise,
	.survey = survey,
	.read = read_profile,
};
