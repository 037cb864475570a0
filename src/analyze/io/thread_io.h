// analyze/io/thread_io.h: each thread's time in calls on files, a second cut across its states.
#pragma once
#include "analyze/times.h"

/** Of one thread or of several together. The zero value holds none. */
struct ws_io_time {
	double seconds;
	guint traced;   // The threads that it is of. With none, nothing is known.
	guint untraced; // Those whose calls nobody saw.
};

void ws_io_time_add(struct ws_io_time *sum, const struct ws_io_time *time);

/**
 * A new array, indexed like the job's threads, for the @window (NULL for all) that @times were read for. No
 * thread has more than its own time there. @whole is the run that @job is a part of.
 */
struct ws_io_time *ws_io_times_read(const ws_run *whole, const ws_job *job, const ws_times *times,
                                    const struct ws_selection *window, GError **error);
