// spool/mpi.h: how the probe hands over MPI calls. Needs libc only.
//
// Each thread has a table: entries that are added once and then counted up in place, so a call leaves no
// record and the recorder reads differences. With a trace, a thread also appends a few bytes for each call.
// Both lie in chunks of the pool in spool/io.h. Times are in ticks.
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define WS_MPI_SIZE_CLASSES 33
#define WS_MPI_PATH_DEPTH 192
#define WS_MPI_MOST_COMMUNICATORS 20000

/** What the recorder asks of every probe. */
struct ws_spool_mpi_settings {
	bool is_on;
	bool with_trace;
	bool uses_counter;  // As in struct ws_spool_io_settings.
	int64_t floor;      // The trace leaves so much of the node's budget.
	int64_t most_calls; // In one thread's trace.
};

/** Why a trace ends early. */
enum ws_mpi_cut {
	WS_MPI_NOT_CUT,
	WS_MPI_CUT_BUDGET,
	WS_MPI_CUT_NO_ROOM,
	WS_MPI_CUT_UNSEEN,
	WS_MPI_CUT_COMMUNICATORS,
	WS_MPI_CUT_LOST_MESSAGE,
	WS_MPI_CUTS,
};

enum ws_mpi_milestone {
	WS_MPI_INIT,
	WS_MPI_FINALIZE,
	WS_MPI_MILESTONES,
};

/** A process's own figures. */
struct ws_spool_mpi {
	_Atomic uint32_t is_used; // It has chunks, or has tried to get one.
	_Atomic uint32_t cut;
	_Atomic uint32_t lacked_room; // So some totals are short.
	struct ws_mpi_span {
		int64_t start;
		_Atomic int64_t end; // 0 until the call has succeeded.
	} milestones[WS_MPI_MILESTONES];
};

/** Begins the records of each chunk. */
struct ws_mpi_chunk_head {
	uint32_t thread;  // Numbered from 1 in the process. With 0, the chunk has one note and is closed.
	uint32_t ordinal; // Among that thread's chunks of this kind.
};

enum ws_mpi_entry_type {
	WS_MPI_ENTRY_THREAD, // A table's first.
	WS_MPI_ENTRY_SITE,
	WS_MPI_ENTRY_PAIR,
	WS_MPI_ENTRY_PATH,
	WS_MPI_ENTRY_MEMBERS,
	WS_MPI_ENTRY_LIBRARY, // These two are notes.
	WS_MPI_ENTRY_UNSEEN,
};

/** Begins each entry. Sites and paths are each numbered from 0 in their thread, in the order of entry. */
struct ws_mpi_entry {
	_Alignas(8) uint32_t type;
	uint32_t size; // A multiple of 8, this included.
};

enum ws_mpi_account {
	WS_MPI_IN_MESSAGES, // All that is neither of the others.
	WS_MPI_IN_SETUP,
	WS_MPI_IN_FILES,
	WS_MPI_ACCOUNTS,
};

struct ws_mpi_thread_entry {
	struct ws_mpi_entry entry;
	int64_t birth;

	// Each total has the start of the call in progress taken off, as in struct ws_spool_slot.
	_Atomic int64_t ticks[WS_MPI_ACCOUNTS];

	// The latest call.
	int64_t start;
	uint32_t site;
	uint32_t path;

	// The recorder frees the table of a thread that has ended.
	_Atomic uint32_t has_ended;
	uint32_t table_chunks;
	uint32_t trace_chunks;
};

enum ws_mpi_site_sum {
	WS_MPI_SITE_CALLS,
	WS_MPI_SITE_TICKS,
	WS_MPI_SITE_SENT,
	WS_MPI_SITE_RECEIVED,
	WS_MPI_SITE_SUMS,
};

struct ws_mpi_site_entry {
	struct ws_mpi_entry entry;
	uint32_t function; // Its row in model/mpi_functions.h.
	uint32_t number;
	uint64_t return_address;
	int64_t sums[WS_MPI_SITE_SUMS];
	uint32_t sizes[WS_MPI_SIZE_CLASSES]; // They may wrap, but not between two readings.
};

enum ws_mpi_pair_sum {
	WS_MPI_PAIR_SENT,
	WS_MPI_PAIR_SENT_BYTES,
	WS_MPI_PAIR_RECEIVED,
	WS_MPI_PAIR_RECEIVED_BYTES,
	WS_MPI_PAIR_SUMS,
};

struct ws_mpi_pair_entry {
	struct ws_mpi_entry entry;
	int32_t peer;
	int64_t sums[WS_MPI_PAIR_SUMS];
};

struct ws_mpi_path_entry {
	struct ws_mpi_entry entry;
	uint32_t function;
	uint32_t is_complete;
	uint64_t return_addresses[]; // The innermost first.
};

/** Some of a communicator's members. The rest follow in further entries of the same thread. */
struct ws_mpi_members_entry {
	struct ws_mpi_entry entry;
	uint64_t identity;
	uint32_t number; // From 1 in the process. The trace calls it by this.
	uint32_t size;
	struct ws_mpi_run {
		int32_t first; // A world rank, or -1.
		int32_t count;
	} runs[];
};

struct ws_mpi_note_entry {
	struct ws_mpi_entry entry;
	int32_t rank; // These two with WS_MPI_ENTRY_LIBRARY.
	int32_t size;
	char text[240];
};

// A record of the trace is one of these bytes and then numbers, as in spool/numbers.h.
//
// A call has its path, its start (signed, from the end of the thread's call before) and its duration. A part
// has its communicator, and its rank, tag and bytes, each plus 1. A call's first part is in the same chunk.
enum ws_mpi_record {
	WS_MPI_RECORD_CALL,
	WS_MPI_RECORD_DETAIL, // Only gives the call its arguments.
	WS_MPI_RECORD_SEND,
	WS_MPI_RECORD_SEND_DONE,
	WS_MPI_RECORD_COLLECTIVE,
	WS_MPI_RECORD_COLLECTIVE_DONE,
	WS_MPI_RECORD_RECEIVE,
	WS_MPI_RECORD_PROBE,

	WS_MPI_RECORD_BITS = 7,
	WS_MPI_AND_DONE = 8, // Stands for a record of the next type too.
	WS_MPI_EARLIER = 16, // One more number: how long before the call's end it was posted.
};

#define WS_MPI_LONGEST_RECORD 56
