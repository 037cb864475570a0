// record/sync/reading.h: what one program's threads have put on their stopwatches since they were last read.
//
// The job can write anything to that memory by mistake, so no index in it is trusted.
#pragma once
#include "record/io/clock.h"
#include "record/sync/totals.h"

#define WS_SYNC_RECENT_THREADS 256

struct ws_sync_program {
	struct ws_tasks *tasks;
	const struct ws_io_clock *clock;
	struct ws_spool_header *header;
	ws_sync_sites *sites;
	GHashTable *totals;
	GArray *rows; // What was last read from each.

	// A lock's holder may have gone by the time that a wait for it is read.
	struct ws_sync_recent {
		pid_t tid;
		ws_id id;
	} recent[WS_SYNC_RECENT_THREADS];
};

/** What is remembered of a slot. The zero value is that of a new one. */
struct ws_sync_thread {
	ws_id id;
	int64_t read_until;
	bool is_finished;
	int64_t idle; // These two are in ticks.
	int64_t parallel;
};

/** One look at a thread. */
struct ws_sync_look {
	struct ws_thread_stopwatches *stopwatches;
	int64_t time;
	int64_t sampled; // When the thread was last seen to run.
	bool is_last;
};

void ws_sync_program_init(struct ws_sync_program *program, const struct ws_process *process);
void ws_sync_program_clear(struct ws_sync_program *program);

/** Say that the program has @thread. */
void ws_sync_note_thread(struct ws_sync_program *program, const struct ws_thread *thread);

/** Write @thread's own results up to the look's time, and add to the program's totals. */
void ws_sync_read_thread(struct ws_sync_program *program, struct ws_sync_thread *thread,
                         const struct ws_sync_look *look);

/** Hand back the rows of a thread that has ended. */
void ws_sync_free_rows(struct ws_sync_program *program, struct ws_thread_stopwatches *stopwatches);
