// analyze/waiting/behaviour.h: a few figures for each rank, by which ranks are compared.
#pragma once
#include "analyze/digest/rank_code.h"
#include "analyze/waiting/mpi_life.h"
#include "analyze/waiting/thread_waits.h"

/** Stored, so the numbers can't change. */
enum ws_activity {
	WS_DOING_WORK, // Whatever is not in the next five, and not idle. It includes sleeping.
	WS_DOING_MPI,
	WS_DOING_IO, // On files, or MPI-IO if that is more.
	WS_DOING_LOCK,
	WS_DOING_OPENMP,
	WS_DOING_RUNQUEUE, // This and the next are states, and so overlap those above.
	WS_DOING_BLOCKED,
	WS_ACTIVITIES,
};

#define WS_TOP_FUNCTIONS 2

/** Stored as it is. What is unknown is NAN. */
struct ws_behaviour {
	double thread_seconds; // Of the working threads, as are the activities.
	double seconds[WS_ACTIVITIES];
	double span;   // From the end of MPI_Init to the start of MPI_Finalize.
	double useful; // Of the span, the time outside MPI.

	ws_id functions[WS_TOP_FUNCTIONS];  // The hottest of its own code; WS_RUN for none.
	uint16_t percent[WS_TOP_FUNCTIONS]; // Their shares of the CPU time in its own code.
	uint32_t own_ms;                    // That CPU time.
	uint32_t program;                   // A hash of the name of its busiest process.
	int32_t rank;
};

#define WS_BEHAVIOUR_TYPE "(ddddddddddttqquui)"

/** What is known of one node. The arrays are indexed like the job's threads, and processes. */
struct ws_node_waits {
	const ws_job *job;
	const ws_times *times;
	const struct ws_wait_time *threads;
	const struct ws_mpi_life *lives;
};

/** A new array of struct ws_behaviour, for the ranks whose times are known. */
GArray *ws_behaviours_measure(const struct ws_node_waits *node, const ws_rank_code *code, GError **error);

/** The seconds that @process had between starting and ending MPI; NAN if it didn't start it. */
double ws_mpi_span(const struct ws_node_waits *node, const struct ws_process *process);

/** A thread's time in MPI calls within that span, without MPI-IO. */
double ws_mpi_within_span(const struct ws_wait_time *time);
