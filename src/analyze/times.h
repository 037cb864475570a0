// analyze/times.h: the time of each thread, process and rank, and which threads are only helpers.
#pragma once
#include "analyze/states.h"
#include "model/job.h"

/** Each array is indexed like the job's array of that name. */
typedef struct ws_times {
	struct ws_time *threads;
	struct ws_time *processes;
	struct ws_time *ranks; // Of the working threads of the rank and its children.
	bool *working;         // By thread: it belongs to a rank and is no helper.

	// Every thread is in one of these.
	struct ws_time all_working;
	struct ws_time all_helpers;
	struct ws_time all_launchers;
} ws_times;

/** Read the part of the threads' times that is inside @window (NULL for all), and sort out the helpers. */
ws_times *ws_times_read(const ws_job *job, const struct ws_selection *window, GError **error);
void ws_times_free(ws_times *times);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_times, ws_times_free)
