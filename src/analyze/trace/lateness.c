// A receive needs its send, and a barrier needs everybody. Other things may be waited for, as the library
// chooses: a send for its receive, a broadcast's root for the rest. Those are taken as waited for if they
// came while the call lasted, unless something that it needed came about as late.
#include "analyze/trace/lateness.h"

#include "analyze/sums.h"
#include "analyze/trace/matching.h"

// Something that may have been waited for has to explain this much more than what was needed.
#define MARGIN 1.1
// What was needed may seem to come after the call's end by this share of it, for the clocks' sake.
#define SLACK 0.1

struct judging {
	GHashTable *possible; // The calls whose `late` is not something that they needed.
	size_t incomplete;
};

static void offer(struct judging *judging, const struct ws_operation *completed, const struct ws_call *late,
                  enum ws_wait_kind kind, bool is_needed)
{
	struct ws_call *call = ws_call_of(completed);
	double wait = (double)(late->start - call->start);
	double length = (double)(call->end - call->start);
	if (wait <= 0 || late->thread == call->thread || wait >= length * (is_needed ? 1 + SLACK : 1))
		return;
	if (call->late) {
		bool was_needed = !g_hash_table_contains(judging->possible, call);
		double known = (double)(call->late->start - call->start);
		if (wait * (is_needed ? MARGIN : 1) <= known * (was_needed ? MARGIN : 1))
			return;
	}
	call->late = late;
	call->wait_kind = kind;
	if (is_needed)
		g_hash_table_remove(judging->possible, call);
	else
		g_hash_table_add(judging->possible, call);
}

/**
 * The receiver's call that @sending may have waited for. A receive that was posted in time is still served
 * only inside the library, so if the receiver then stayed out of MPI, that is the call that completed it.
 */
static const struct ws_call *receiver_arrival(const struct ws_operation *receive,
                                              const struct ws_call *sending)
{
	const struct ws_call *completing = ws_call_of(receive);
	bool stayed_out = receive->call > 0 && completing[-1].end <= sending->start;
	return receive->posted < sending->start && stayed_out ? completing : ws_posting_call(receive);
}

static void judge_message(const struct ws_message *message, void *judging)
{
	offer(judging, message->receive, ws_call_of(message->send), WS_LATE_SENDER, true);
	if (message->sent)
		offer(judging, message->sent, receiver_arrival(message->receive, ws_call_of(message->sent)),
		      WS_LATE_RECEIVER, false);
}

/** The last to enter no later than @time; NULL if none did. */
static const struct ws_operation *last_entry_by(const struct ws_collective *collective, int64_t time)
{
	size_t low = 0;
	size_t high = collective->entry_count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (collective->entries[middle].posted <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &collective->entries[low - 1] : NULL;
}

/** The entry without which @exit's rank could not leave, if its class tells. */
static const struct ws_operation *needed_by(const struct ws_collective *collective,
                                            const struct ws_operation *exit)
{
	const struct ws_operation *root = collective->root;
	const struct ws_operation *last =
	        collective->is_whole ? &collective->entries[collective->entry_count - 1] : NULL;
	switch (collective->class) {
	case WS_MPI_BARRIER:
	case WS_MPI_ALL_TO_ALL:
		return last;
	case WS_MPI_ONE_TO_ALL:
		return root;
	case WS_MPI_ALL_TO_ONE:
		return root && root->thread->process == exit->thread->process ? last : NULL;
	default:
		return NULL;
	}
}

static void judge_collective(const struct ws_collective *collective, void *data)
{
	struct judging *judging = data;
	judging->incomplete += !collective->is_whole;
	for (size_t i = 0; i < collective->exit_count; i++) {
		const struct ws_operation *exit = &collective->exits[i];
		// Among members that are missing may be the one that came last.
		const struct ws_operation *possible =
		        collective->is_whole ? last_entry_by(collective, ws_call_of(exit)->end) : NULL;
		const struct ws_operation *needed = needed_by(collective, exit);
		if (needed)
			offer(judging, exit, ws_call_of(needed), WS_LATE_AT_COLLECTIVE, true);
		if (possible && possible != needed)
			offer(judging, exit, ws_call_of(possible), WS_LATE_AT_COLLECTIVE, false);
	}
}

/** The calls of MPI_Finalize in one launch. */
struct ending {
	struct ws_key key;
	const struct ws_call *last;
	int entered;
};

static struct ws_call *finalize_of(const struct ws_traced_thread *thread)
{
	if (thread->calls->len == 0 || thread->process->world == WS_NO_WORLD)
		return NULL;
	struct ws_call *call = &g_array_index(thread->calls, struct ws_call, thread->calls->len - 1);
	return g_str_equal(call->function, "MPI_Finalize") ? call : NULL;
}

static struct ending *ending_of(ws_sums *endings, const struct ws_call *call)
{
	return ws_sums_row(endings, (struct ws_key){ .first = (uint64_t)call->thread->process->world });
}

/** MPI_Finalize is a collective without parts. It need not wait, so it did only if the last came during it.
 */
static void judge_endings(const ws_mpi_trace *trace)
{
	g_autoptr(ws_sums) endings = ws_sums_new(sizeof(struct ending));
	for (guint i = 0; i < trace->threads->len; i++) {
		const struct ws_call *call = finalize_of(trace->threads->pdata[i]);
		if (!call)
			continue;
		struct ending *ending = ending_of(endings, call);
		ending->entered++;
		if (!ending->last || call->start > ending->last->start)
			ending->last = call;
	}
	for (guint i = 0; i < trace->threads->len; i++) {
		struct ws_call *call = finalize_of(trace->threads->pdata[i]);
		const struct ending *ending = call ? ending_of(endings, call) : NULL;
		if (!ending || ending->entered != call->thread->process->life.size)
			continue;
		if (ending->last->start > call->start && ending->last->start < call->end) {
			call->late = ending->last;
			call->wait_kind = WS_LATE_AT_COLLECTIVE;
		}
	}
}

size_t ws_find_lateness(ws_mpi_trace *trace)
{
	g_autoptr(GHashTable) possible = g_hash_table_new(NULL, NULL);
	struct judging judging = { .possible = possible };
	struct ws_match_visitor visitor = { .message = judge_message,
		                            .collective = judge_collective,
		                            .data = &judging };
	size_t unmatched = ws_mpi_trace_match(trace, &visitor);
	judge_endings(trace);
	return unmatched + judging.incomplete;
}
