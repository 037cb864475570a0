// analyze/trace/trace.h: a stretch of a run's MPI trace, all ranks together, in memory.
#pragma once
#include "analyze/waiting/mpi_life.h"
#include "model/mpi.h"

enum ws_wait_kind {
	WS_LATE_SENDER,
	WS_LATE_RECEIVER,
	WS_LATE_AT_COLLECTIVE,
	WS_WAIT_KINDS,
};

struct ws_call {
	int64_t start;
	int64_t end;
	ws_id frame;
	const char *function; // As in "MPI_Send". One pointer for each name.
	const struct ws_traced_thread *thread;
	const struct ws_call *late; // Another thread's call that this one waited for: see trace/lateness.h.
	float polled;               // The seconds of the fruitless polls after it that were left out.
	uint8_t class;              // enum ws_mpi_class
	uint8_t wait_kind;          // enum ws_wait_kind
};

struct ws_traced_thread {
	ws_id id;
	const struct ws_traced_process *process;
	GArray *calls; // struct ws_call, in order; none overlaps another. Of a run of fruitless polls, only
	               // the ends.
};

#define WS_NO_WORLD (-1)

struct ws_traced_process {
	ws_id host;
	struct ws_mpi_life life;
	int world; // The same for the processes of one launch; WS_NO_WORLD if it can't be told.
	GPtrArray *threads;
};

enum ws_role_in_exchange {
	WS_SENDS,
	WS_HAS_SENT,
	WS_RECEIVES,
	WS_PROBES,
	WS_ENTERS, // A collective.
	WS_LEAVES,
};

/** One rank's side of a message or of a collective. */
struct ws_operation {
	ws_id communicator;
	int64_t tag; // Of a collective: its number on the communicator.
	int64_t posted;
	int64_t bytes;
	const struct ws_traced_thread *thread;
	uint32_t call;       // The index of the thread's call that it is a part of.
	uint32_t stands_for; // If not 0, it has no call, and only keeps the place of so many outside the
	                     // stretch.
	int32_t peer;        // Of a collective: its root.
	uint8_t role;        // enum ws_role_in_exchange
	bool is_doubtful;    // One that was posted before it may be missing, so its place in the order is
	                     // unsure.
};

typedef struct ws_mpi_trace {
	const ws_run *run;
	GPtrArray *processes; // Those that have any call.
	GPtrArray *threads;
	GArray *operations;

	struct ws_interval stretch; // By the clock of rank 0's host. Both 0 if it is the whole trace.
	double untraced_calls;      // Those after a thread's trace was cut.
	guint cut_processes;
	char *cut_reason;
	guint unfinished_calls;
} ws_mpi_trace;

/**
 * Read the whole trace if it has no more than about @most_calls besides polls. Otherwise read that many from
 * the time @from on (0 for the start). Times are by each host's own clock. Needs the run's detail.
 */
ws_mpi_trace *ws_mpi_trace_read(const ws_run *run, int64_t from, size_t most_calls, GError **error);
void ws_mpi_trace_free(ws_mpi_trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_mpi_trace, ws_mpi_trace_free)

/** Whether @run was recorded with a trace. */
bool ws_run_has_mpi_trace(const ws_run *run);

static inline struct ws_call *ws_call_of(const struct ws_operation *operation)
{
	return &g_array_index(operation->thread->calls, struct ws_call, operation->call);
}

/** The index of @thread's first call that ends after @time; the number of its calls if there is none. */
guint ws_first_call_after(const struct ws_traced_thread *thread, int64_t time);

/** The call, of any thread of its process, that posted @operation. */
const struct ws_call *ws_posting_call(const struct ws_operation *operation);
