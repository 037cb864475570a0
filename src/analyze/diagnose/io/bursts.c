// Cuts each rank's reads, and its writes, into bursts.
//
// Calls are first added up by slot, which merges a rank's threads and bounds the memory.
#include <math.h>
#include <stdlib.h>

#include "analyze/diagnose/io/survey.h"
#include "model/names.h"

// A file that has less than this share of the bytes of a rank's largest is a log or the like.
#define LEAST_FILE_SHARE 0.05
// A pause ends a burst if it takes this share of the run, and this long.
#define PAUSE_SHARE 0.01
#define LEAST_PAUSE_SECONDS 0.1
// A host's record holds about this many bursts. A rank with too many loses its shortest pauses.
#define HOST_BURSTS 1024
#define LEAST_BURSTS 4
#define MOST_BURSTS 64

#define OTHER_CALLS 2 // A row of cells beside WS_IO_READ and WS_IO_WRITE.
#define CELL_ROWS 3

/** The calls that began in one slot. */
struct cell {
	struct ws_burst burst;
	const struct ws_resource *file; // Of the longest call.
	double longest;
};

struct rank_state {
	struct cell **cells[CELL_ROWS]; // By slot. Each array and each cell is made when it is needed.
	double largest_file[2];
	double *user; // Seconds by slot; NULL if the rank has no thread times.
};

struct thread_state {
	const struct ws_resource *file; // Of the latest read or write, until that is closed.
	struct cell *cell;
	double synced;

	double latest_end;
	double longest_pause; // Since the latest read or write.
	bool pause_ended_in_open;

	const struct ws_resource *weighed[2];
	bool is_data[2];
};

struct file_weight {
	struct ws_key key; // Rank, file, direction.
	double bytes;
};

struct ws_burst_collector {
	struct ws_survey *survey;
	struct rank_state *ranks;
	struct thread_state *threads;
	ws_sums *weights;
	double slot_seconds;
};

ws_burst_collector *ws_burst_collector_new(struct ws_survey *survey)
{
	ws_burst_collector *collector = g_new(ws_burst_collector, 1);
	*collector = (ws_burst_collector){
		.survey = survey,
		.ranks = g_new0(struct rank_state, survey->job->ranks->len),
		.threads = g_new0(struct thread_state, survey->job->threads->len),
		.weights = ws_sums_new(sizeof(struct file_weight)),
		.slot_seconds = ws_slots_seconds(&survey->slots),
	};
	return collector;
}

void ws_burst_collector_free(ws_burst_collector *collector)
{
	for (guint i = 0; i < collector->survey->job->ranks->len; i++) {
		struct rank_state *rank = &collector->ranks[i];
		for (int row = 0; row < CELL_ROWS; row++) {
			for (int slot = 0; rank->cells[row] && slot < collector->survey->slots.count; slot++)
				g_free(rank->cells[row][slot]);
			g_free(rank->cells[row]);
		}
		g_free(rank->user);
	}
	g_free(collector->ranks);
	g_free(collector->threads);
	ws_sums_free(collector->weights);
	g_free(collector);
}

static struct rank_state *rank_of(const ws_burst_collector *collector, const struct ws_thread *thread)
{
	return &collector->ranks[thread->process->rank->index];
}

static struct ws_key weight_key(const struct ws_thread *thread, const struct ws_resource *file,
                                enum ws_io_op op)
{
	return (struct ws_key){ .group = thread->process->rank->index, .first = file->id, .second = op };
}

void ws_burst_collector_weigh(ws_burst_collector *collector, const struct ws_io_amount *amount)
{
	if (amount->counter != WS_IO_READ_BYTES && amount->counter != WS_IO_WRITE_BYTES)
		return;
	enum ws_io_op op = amount->counter == WS_IO_READ_BYTES ? WS_IO_READ : WS_IO_WRITE;
	struct file_weight *weight =
	        ws_sums_row(collector->weights, weight_key(amount->thread, amount->file, op));
	weight->bytes += amount->value;
	double *largest = &rank_of(collector, amount->thread)->largest_file[op];
	*largest = MAX(*largest, weight->bytes);
}

static bool moves_data(ws_burst_collector *collector, const struct ws_call_seen *call)
{
	if (call->op != WS_IO_READ && call->op != WS_IO_WRITE)
		return false;
	struct thread_state *thread = &collector->threads[call->thread->index];
	if (thread->weighed[call->op] != call->file) {
		const struct file_weight *weight =
		        ws_sums_find(collector->weights, weight_key(call->thread, call->file, call->op));
		double largest = rank_of(collector, call->thread)->largest_file[call->op];
		thread->weighed[call->op] = call->file;
		thread->is_data[call->op] = weight && weight->bytes >= LEAST_FILE_SHARE * largest;
	}
	return thread->is_data[call->op];
}

static int slot_at(const ws_burst_collector *collector, double time)
{
	return (int)CLAMP(time / collector->slot_seconds, 0, collector->survey->slots.count - 1);
}

static struct cell *add_to_cell(ws_burst_collector *collector, const struct ws_call_seen *call, int row)
{
	struct rank_state *rank = rank_of(collector, call->thread);
	if (!rank->cells[row])
		rank->cells[row] = g_new0(struct cell *, collector->survey->slots.count);
	struct cell **place = &rank->cells[row][slot_at(collector, call->start)];
	if (!*place) {
		*place = g_new(struct cell, 1);
		**place = (struct cell){ .burst = { .start = call->start, .end = call->end, .closed = NAN },
			                 .longest = -1 };
	}
	struct cell *cell = *place;
	cell->burst.start = MIN(cell->burst.start, call->start);
	if (call->end > cell->burst.end) {
		cell->burst.end = call->end;
		cell->burst.closed = NAN;
	}
	cell->burst.busy += call->seconds;
	cell->burst.bytes += call->bytes;
	cell->burst.calls += call->calls;
	if (call->seconds > cell->longest) {
		cell->longest = call->seconds;
		cell->file = call->file;
	}
	return cell;
}

static void add_other_call(ws_burst_collector *collector, struct thread_state *thread,
                           const struct ws_call_seen *call)
{
	add_to_cell(collector, call, OTHER_CALLS);
	if (call->file != thread->file)
		return;
	if (call->op == WS_IO_SYNC)
		thread->synced += call->seconds;
	if (call->op == WS_IO_CLOSE) {
		thread->cell->burst.closed = call->end;
		thread->cell->burst.synced = thread->synced;
		thread->file = NULL;
		thread->longest_pause = 0;
	}
}

void ws_burst_collector_add(ws_burst_collector *collector, const struct ws_call_seen *call)
{
	struct thread_state *thread = &collector->threads[call->thread->index];

	// A slow open holds a rank up just as a pause before it does.
	double pause = (call->op == WS_IO_OPEN ? call->end : call->start) - thread->latest_end;
	if (pause > thread->longest_pause) {
		thread->longest_pause = pause;
		thread->pause_ended_in_open = call->op == WS_IO_OPEN;
	}
	thread->latest_end = call->end;
	if (!moves_data(collector, call)) {
		add_other_call(collector, thread, call);
		return;
	}
	thread->cell = add_to_cell(collector, call, call->op);
	if (thread->cell->burst.start == call->start)
		thread->cell->burst.after_open = thread->pause_ended_in_open;
	thread->file = call->file;
	thread->synced = 0;
	thread->longest_pause = 0;
	thread->pause_ended_in_open = false;
}

/** The close belongs to the file's latest reads or writes before it. */
static void add_close(ws_burst_collector *collector, const struct ws_call_seen *close)
{
	const struct rank_state *rank = rank_of(collector, close->thread);
	struct cell *latest = NULL;
	for (int row = WS_IO_READ; row <= WS_IO_WRITE; row++) {
		for (int slot = slot_at(collector, close->start);
		     rank->cells[row] && slot <= slot_at(collector, close->end); slot++) {
			struct cell *cell = rank->cells[row][slot];
			if (cell && (!latest || cell->burst.end > latest->burst.end))
				latest = cell;
		}
	}
	if (latest && latest->file == close->file && close->end >= latest->burst.end)
		latest->burst.closed = close->end;
}

void ws_burst_collector_add_sum(ws_burst_collector *collector, const struct ws_call_seen *sum)
{
	if (sum->op == WS_IO_CLOSE)
		add_close(collector, sum);
	else
		add_to_cell(collector, sum, moves_data(collector, sum) ? (int)sum->op : OTHER_CALLS);
}

static void take_user_time(const struct ws_result *result, void *data)
{
	ws_burst_collector *collector = data;
	const struct ws_thread *thread = ws_job_thread_of(collector->survey->job, result);
	if (!thread || !thread->process->rank)
		return;
	struct rank_state *rank = rank_of(collector, thread);
	if (!rank->user)
		rank->user = g_new0(double, collector->survey->slots.count);
	if (g_str_equal(result->metric, WS_METRIC_USER))
		ws_slots_add(&collector->survey->slots, result, rank->user);
}

static double share_inside(double start, double end, double from, double to)
{
	if (end <= start)
		return start >= from && start <= to;
	return MAX(MIN(end, to) - MAX(start, from), 0) / (end - start);
}

/** The user time from @from to @to as a share of what was spent outside @calls seconds of calls. */
static double share_computing(const ws_burst_collector *collector, const struct rank_state *rank, double from,
                              double to, double calls)
{
	if (!rank->user)
		return NAN;
	double user = 0;
	for (int slot = slot_at(collector, from); slot <= slot_at(collector, to); slot++) {
		double start = slot * collector->slot_seconds;
		user += rank->user[slot] * share_inside(start, start + collector->slot_seconds, from, to);
	}
	return to - from > calls ? MIN(user / (to - from - calls), 1) : 0;
}

/** Add to @burst what the rank did besides, during it and before it. */
static void add_surroundings(const ws_burst_collector *collector, const struct rank_state *rank,
                             struct ws_burst *burst)
{
	double previous_end = 0;
	for (int row = 0; row < CELL_ROWS; row++) {
		for (int slot = 0; rank->cells[row] && slot <= slot_at(collector, burst->end); slot++) {
			if (!rank->cells[row][slot])
				continue;
			const struct ws_burst *calls = &rank->cells[row][slot]->burst;
			if (row != burst->op)
				burst->other += calls->busy * share_inside(calls->start, calls->end,
				                                           burst->start, burst->end);
			if (row != OTHER_CALLS && calls->end < burst->start)
				previous_end = MAX(previous_end, calls->end);
		}
	}
	burst->computing = share_computing(collector, rank, burst->start, fmax(burst->end, burst->closed),
	                                   burst->busy + burst->other + burst->synced);
	burst->computing_before = share_computing(collector, rank, previous_end, burst->start, 0);
}

static int compare_pauses(const void *left, const void *right)
{
	return ws_compare_descending(*(const double *)left, *(const double *)right);
}

/** The longest pause among @cells that doesn't end a burst, so that there are at most @most. */
static double find_longest_inner_pause(const ws_burst_collector *collector, struct cell *const *cells,
                                       int most)
{
	const struct ws_slots *slots = &collector->survey->slots;
	double pauses[WS_MAX_SLOTS];
	int count = 0;
	double end = NAN;
	for (int slot = 0; slot < slots->count; slot++) {
		if (!cells[slot])
			continue;
		if (!isnan(end))
			pauses[count++] = cells[slot]->burst.start - end;
		end = fmax(end, cells[slot]->burst.end);
	}
	qsort(pauses, count, sizeof(*pauses), compare_pauses);
	double usual = MAX(PAUSE_SHARE * ws_seconds(slots->end - slots->start), LEAST_PAUSE_SECONDS);
	return count >= most ? MAX(usual, pauses[most - 1]) : usual;
}

static void merge_cell(struct cell *into, const struct cell *cell)
{
	if (cell->burst.end >= into->burst.end) {
		into->burst.end = cell->burst.end;
		into->burst.closed = cell->burst.closed;
		into->burst.synced = cell->burst.synced;
	}
	into->burst.busy += cell->burst.busy;
	into->burst.bytes += cell->burst.bytes;
	into->burst.calls += cell->burst.calls;
	if (cell->longest > into->longest) {
		into->longest = cell->longest;
		into->file = cell->file;
	}
}

static void add_burst(ws_burst_collector *collector, const struct ws_rank *rank, enum ws_io_op op,
                      struct cell merged)
{
	struct ws_survey *survey = collector->survey;
	merged.burst.rank = rank->number;
	merged.burst.op = op;
	merged.burst.host = ws_survey_host(survey, rank->process);
	merged.burst.file = ws_survey_file(survey, merged.file);
	add_surroundings(collector, &collector->ranks[rank->index], &merged.burst);
	g_array_append_val(survey->outline->bursts, merged.burst);
}

static void add_bursts(ws_burst_collector *collector, const struct ws_rank *rank, enum ws_io_op op, int most)
{
	struct cell *const *cells = collector->ranks[rank->index].cells[op];
	if (!cells)
		return;
	double longest_inner_pause = find_longest_inner_pause(collector, cells, most);
	struct cell merged = { 0 };
	for (int slot = 0; slot < collector->survey->slots.count; slot++) {
		if (!cells[slot])
			continue;
		if (merged.file && cells[slot]->burst.start - merged.burst.end <= longest_inner_pause) {
			merge_cell(&merged, cells[slot]);
			continue;
		}
		if (merged.file)
			add_burst(collector, rank, op, merged);
		merged = *cells[slot];
	}
	if (merged.file)
		add_burst(collector, rank, op, merged);
}

gboolean ws_burst_collector_finish(ws_burst_collector *collector, GError **error)
{
	struct ws_survey *survey = collector->survey;
	struct ws_selection selection = { .prefix = WS_STATE_METRIC_PREFIX };
	struct ws_visitor visitor = { .result = take_user_time, .data = collector };
	if (collector->weights->rows->len && !ws_run_visit(survey->job->run, &selection, &visitor, error))
		return FALSE;
	for (guint i = 0; i < survey->job->ranks->len; i++) {
		const struct ws_rank *rank = survey->job->ranks->pdata[i];
		ws_host_load *host = survey->outline->hosts->pdata[ws_survey_host(survey, rank->process)];
		host->has_thread_times |= collector->ranks[i].user != NULL;
		int most = CLAMP(HOST_BURSTS / 2 / (int)host->ranks, LEAST_BURSTS, MOST_BURSTS);
		add_bursts(collector, rank, WS_IO_READ, most);
		add_bursts(collector, rank, WS_IO_WRITE, most);
	}
	return TRUE;
}
