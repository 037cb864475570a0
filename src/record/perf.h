// record/perf.h: perf events on the job: its samples, mappings, context switches, births and ends.
#pragma once
#include <poll.h>

#include "record/tasks.h"

typedef struct ws_perf ws_perf;

struct ws_perf_options {
	const pid_t *tids; // What they start from now on is followed too.
	size_t tid_count;
	bool at_exec;   // Wait for their next program.
	int64_t period; // Between samples, in nanoseconds of CPU time; 0 for none.
	size_t budget;  // Bytes, for all rings together.
};

/** Open events on every CPU that the caller may use. The error says which setting stands in the way. */
ws_perf *ws_perf_open(const struct ws_perf_options *options, GError **error);
void ws_perf_close(ws_perf *perf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_perf, ws_perf_close)

/** Whether samples are taken while a thread is in the kernel, which takes privilege. */
bool ws_perf_samples_kernel(const ws_perf *perf);

/** The bytes of all rings. */
size_t ws_perf_size(const ws_perf *perf);

/** Append to @descriptors a struct pollfd for each ring, which is ready when the ring is filling up. */
void ws_perf_add_descriptors(const ws_perf *perf, GArray *descriptors);

/** Pass the records up to @cutoff to @tasks, in the order of their times. */
void ws_perf_drain(ws_perf *perf, struct ws_tasks *tasks, int64_t cutoff);
