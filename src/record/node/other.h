// record/node/other.h: what is written about one process that isn't the job's.
#pragma once
#include "record/node/source.h"
#include "record/node/task.h"

typedef struct ws_other ws_other;

/**
 * Add the process as a resource, by way of @source. @absent_at is a time during the run when it didn't exist
 * yet, or 0.
 */
ws_other *ws_other_new(ws_source *source, pid_t pid, const struct ws_task *task, int64_t absent_at);
void ws_other_free(ws_other *other);

/** Whether @task is still this process, and not a later one with its pid. */
bool ws_other_is(const ws_other *other, const struct ws_task *task);

/**
 * Write that it used @seconds of CPU time between @since and now. @quiet_until is a time up to which it is
 * known to have used next to none of them, or 0.
 */
void ws_other_put_cpu(ws_other *other, const struct ws_task *task, double seconds, int64_t since,
                      int64_t quiet_until);

void ws_other_put_memory(ws_other *other, const struct ws_task *task);

/** Write its disk traffic, once it has had some. Another user's is closed to all but root. */
void ws_other_put_disk(ws_other *other);
