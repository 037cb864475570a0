// record/mpi/program.h: what the recorder keeps about one program that uses MPI, and about its threads.
//
// The job can write anything to the spool by mistake, so no size or index in it is trusted.
#pragma once
#include "model/mpi.h"
#include "record/chunk_map.h"
#include "record/mpi/timeline.h"
#include "record/tasks.h"

/** One thread's chunks of one kind, which are read in order. */
struct ws_mpi_chain {
	GHashTable *waiting; // Each chunk's index plus 1, by its ordinal.
	uint32_t ordinal;    // Of the chunk that is being read.
	uint32_t read;       // Of its records.
};

struct ws_mpi_site {
	size_t offset; // Of its entry, among the chunks.
	uint32_t function;
	struct ws_address caller;
	int64_t sums[WS_MPI_SITE_SUMS]; // These two are what has been written to a batch.
	uint32_t sizes[WS_MPI_SIZE_CLASSES];
};

struct ws_mpi_pair {
	size_t offset;
	int peer;
	int64_t sums[WS_MPI_PAIR_SUMS];
};

struct ws_mpi_path {
	const char *kind;
	ws_id frame;
};

/** A call that had not returned at the end. */
struct ws_mpi_stuck {
	int64_t start; // In ticks; 0 if there is none.
	int64_t end;   // In nanoseconds.
	uint32_t path;
};

struct ws_mpi_thread {
	pid_t tid;
	ws_id id;         // WS_RUN until it is known.
	bool has_waited;  // For a drain, to learn of the thread or of an address.
	int64_t died;     // 0 if it isn't known to have.
	bool is_complete; // Its table has been read and written for the last time.

	struct ws_mpi_chain table;
	GArray *table_chunks; // Indices of those that have been read to their ends.
	size_t entry_offset;  // 0 until its first entry has been read.
	GArray *sites;        // struct ws_mpi_site
	GArray *pairs;        // struct ws_mpi_pair
	GArray *paths;        // struct ws_mpi_path

	// What has been written to a batch, and up to when.
	int64_t ticks[WS_MPI_ACCOUNTS];
	int64_t calls;
	int64_t birth;
	int64_t timed_until;
	int64_t summed_until;

	struct ws_mpi_chain trace;
	uint32_t trace_chunks; // In all, if it has ended.
	int64_t traced_calls;
	int64_t traced_until; // In ticks.
	struct ws_event call; // The latest in the trace.
	struct ws_mpi_stuck stuck;
};

struct ws_mpi_communicator {
	ws_id id; // WS_RUN until its first entry has been read.
	GString *members;
	uint32_t listed;
};

struct ws_mpi_program {
	struct ws_tasks *tasks;
	struct ws_timeline *timeline;
	bool with_trace;
	struct ws_chunk_map chunks;
	GByteArray *is_taken; // For each chunk: it is in a chain.
	GHashTable *threads;  // By number.
	GArray *communicators;

	ws_id process;
	ws_id first_thread;
	int64_t seen;   // When its process last was.
	int64_t died;   // 0 if it isn't known to have.
	bool has_ended; // Nothing more is looked for.
	bool has_passed[WS_MPI_MILESTONES];
	bool has_noted_cut;
	bool has_noted_unseen;
};

/** The name of the function in that row of model/mpi_functions.h, after WS_EVENT_MPI_PREFIX; or NULL. */
const char *ws_mpi_kind_of_row(uint32_t function);

void ws_mpi_program_init(struct ws_mpi_program *program);
void ws_mpi_program_clear(struct ws_mpi_program *program);

/** Read what has been added to the tables, while threads and code can be named. @process may be NULL. */
void ws_mpi_program_look(struct ws_mpi_program *program, struct ws_process *process);

/** Read about @most records of the trace, and let go of the threads that are done. Returns how many. */
size_t ws_mpi_program_read(struct ws_mpi_program *program, size_t most);

/** The chunk that @chain is at, with its @index; or NULL if that hasn't come. */
const struct ws_io_chunk *ws_mpi_chain_chunk(const struct ws_mpi_program *program,
                                             const struct ws_mpi_chain *chain, uint32_t *index);

void ws_mpi_chain_advance(struct ws_mpi_chain *chain);

/** How many bytes of records chunk @index has, and whether it will get no more. */
uint32_t ws_mpi_chunk_used(const struct ws_mpi_program *program, uint32_t index, bool *is_closed);

/** Hand it back to the probe. */
void ws_mpi_chunk_free(struct ws_mpi_program *program, uint32_t index);

static inline const void *ws_mpi_entry_at(const struct ws_mpi_program *program, size_t offset)
{
	return program->chunks.mapped + offset;
}
