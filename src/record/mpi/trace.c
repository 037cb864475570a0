#include "record/mpi/trace.h"

#include "store/bytes.h"

static const char *const part_kinds[WS_MPI_RECORD_BITS + 2] = {
	[WS_MPI_RECORD_SEND] = WS_EVENT_MPI_SEND,
	[WS_MPI_RECORD_SEND_DONE] = WS_EVENT_MPI_SEND_DONE,
	[WS_MPI_RECORD_COLLECTIVE] = WS_EVENT_MPI_COLLECTIVE,
	[WS_MPI_RECORD_COLLECTIVE_DONE] = WS_EVENT_MPI_COLLECTIVE_DONE,
	[WS_MPI_RECORD_RECEIVE] = WS_EVENT_MPI_RECEIVE,
	[WS_MPI_RECORD_PROBE] = WS_EVENT_MPI_PROBE,
};

struct part {
	unsigned type;
	int64_t arguments[WS_EVENT_ARGUMENTS];
	int64_t age; // In ticks, at its call's end.
};

// False if its communicator is still to come, from a table.
static bool take_part(const struct ws_mpi_program *program, struct ws_cursor *cursor, struct part *part)
{
	part->type = *cursor->next++;
	uint64_t number = ws_take_unsigned(cursor);
	for (int i = WS_MPI_RANK; i <= WS_MPI_BYTES; i++)
		part->arguments[i] = (int64_t)(ws_take_unsigned(cursor) - 1);
	part->age = part->type & WS_MPI_EARLIER ? (int64_t)ws_take_unsigned(cursor) : 0;

	const GArray *communicators = program->communicators;
	ws_id id = number < communicators->len
	                   ? g_array_index(communicators, struct ws_mpi_communicator, number).id
	                   : WS_RUN;
	part->arguments[WS_MPI_COMM] = (int64_t)id;
	return !cursor->failed && (id != WS_RUN || number == 0);
}

static void add_part(struct ws_mpi_program *program, const struct ws_mpi_thread *thread,
                     const struct part *part)
{
	struct ws_event event = thread->call;
	memcpy(event.arguments, part->arguments, sizeof(event.arguments));
	if (part->type & WS_MPI_EARLIER) {
		int64_t end = event.start + event.duration;
		event.start = ws_timeline_time(program->timeline,
		                               ws_wrapping_subtract(thread->traced_until, part->age));
		event.duration = MAX(0, end - event.start);
	}
	unsigned type = part->type & WS_MPI_RECORD_BITS;
	for (unsigned last = type + ((part->type & WS_MPI_AND_DONE) != 0); type <= last; type++) {
		event.kind = part_kinds[type];
		if (event.kind && thread->traced_calls)
			ws_batch_lasting_event(program->tasks->batch, &event);
	}
}

static struct ws_event call_on(const struct ws_mpi_thread *thread, uint64_t path_number)
{
	struct ws_event event = { .thread = thread->id,
		                  .arguments = { WS_RUN, WS_MPI_NONE, WS_MPI_NONE, WS_MPI_NONE } };
	if (path_number < thread->paths->len) {
		const struct ws_mpi_path *path =
		        &g_array_index(thread->paths, struct ws_mpi_path, path_number);
		event.kind = path->kind;
		event.resource = path->frame;
	}
	return event;
}

// With its first part, which gives it its arguments. Changes nothing but @cursor if it returns false.
static bool take_call(struct ws_mpi_program *program, struct ws_mpi_thread *thread, struct ws_cursor *cursor)
{
	cursor->next++;
	struct ws_event event = call_on(thread, ws_take_unsigned(cursor));
	int64_t start = ws_wrapping_add(thread->traced_until, ws_take_signed(cursor));
	int64_t end = ws_wrapping_add(start, (int64_t)ws_take_unsigned(cursor));
	struct part part;
	bool has_part = cursor->next < cursor->end && *cursor->next != WS_MPI_RECORD_CALL;
	if (!event.kind || cursor->failed || (has_part && !take_part(program, cursor, &part)))
		return false;

	event.start = ws_timeline_time(program->timeline, start);
	event.duration = MAX(0, ws_timeline_time(program->timeline, end) - event.start);
	if (has_part)
		memcpy(event.arguments, part.arguments, sizeof(event.arguments));
	ws_batch_lasting_event(program->tasks->batch, &event);
	thread->call = event;
	thread->traced_until = end;
	thread->traced_calls++;
	if (has_part)
		add_part(program, thread, &part);
	return true;
}

static bool take_record(struct ws_mpi_program *program, struct ws_mpi_thread *thread,
                        struct ws_cursor *cursor)
{
	if (*cursor->next == WS_MPI_RECORD_CALL)
		return take_call(program, thread, cursor);
	struct part part;
	if (!take_part(program, cursor, &part))
		return false;
	add_part(program, thread, &part);
	return true;
}

size_t ws_mpi_read_trace(struct ws_mpi_program *program, struct ws_mpi_thread *thread, size_t most)
{
	const GArray *events = program->tasks->batch->events;
	size_t before = events->len;
	struct ws_mpi_chain *chain = &thread->trace;
	while (events->len - before < most) {
		uint32_t index;
		const struct ws_io_chunk *chunk = ws_mpi_chain_chunk(program, chain, &index);
		if (!chunk)
			break;
		bool is_closed;
		uint32_t used = ws_mpi_chunk_used(program, index, &is_closed);
		struct ws_cursor cursor = { .next = chunk->records + chain->read,
			                    .end = chunk->records + used };
		while (cursor.next < cursor.end && take_record(program, thread, &cursor))
			chain->read = cursor.next - chunk->records;
		if (!is_closed || chain->read < used)
			break;
		ws_mpi_chain_advance(chain);
		ws_mpi_chunk_free(program, index);
	}
	return events->len - before;
}

void ws_mpi_close_trace(struct ws_mpi_program *program, const struct ws_mpi_thread *thread)
{
	ws_batch *batch = program->tasks->batch;
	if (!program->with_trace)
		return;
	if (thread->calls > thread->traced_calls) {
		ws_batch_metric(batch, WS_METRIC_MPI_UNTRACED, "", WS_GAUGE);
		ws_batch_amount(batch, thread->id, WS_METRIC_MPI_UNTRACED, thread->birth, thread->timed_until,
		                (double)(thread->calls - thread->traced_calls));
		return;
	}
	struct ws_event event = call_on(thread, thread->stuck.path);
	if (!thread->stuck.start || thread->stuck.start < thread->traced_until || !event.kind)
		return;
	event.start = ws_timeline_time(program->timeline, thread->stuck.start);
	event.duration = thread->stuck.end - event.start;
	event.arguments[WS_MPI_BYTES] = WS_MPI_UNFINISHED;
	ws_batch_lasting_event(batch, &event);
}
