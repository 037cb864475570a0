// record/node/task.h: what /proc says of one process or thread, and which CPUs a process's time went to.
#pragma once
#include <sys/types.h>

#include "record/node/files.h"

struct ws_task {
	char name[64];
	bool runnable;
	double cpu_seconds; // Of its whole life, to a hundredth.
	int threads;
	uint64_t start_ticks; // With the pid, tells it from every other process since the boot.
	double resident_bytes;
	int cpu; // Where it last ran.
};

/** Read the process @pid as a whole. False if it is gone or hidden. */
bool ws_task_read(ws_files *files, pid_t pid, struct ws_task *task);

/** The numbers among the names in the folder @path, as pid_t, or NULL with errno set. Free the array. */
GArray *ws_task_list(ws_files *files, const char *path);

/** What is remembered of one process's threads from one split to the next. */
typedef struct ws_splitter ws_splitter;

ws_splitter *ws_splitter_new(pid_t pid);
void ws_splitter_free(ws_splitter *splitter);

struct ws_cpu_share {
	int cpu;
	double seconds;
};

/**
 * Divide the @seconds that @process used since the last split, over @elapsed seconds, among the CPUs where
 * its threads are. Returns struct ws_cpu_share that add up to @seconds. Free the array.
 */
GArray *ws_splitter_split(ws_splitter *splitter, ws_files *files, const struct ws_task *process,
                          double seconds, double elapsed);
