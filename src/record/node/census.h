// record/node/census.h: the CPU time of one process, or of all, as cheaply as the kernel allows.
#pragma once
#include <sys/types.h>

#include "record/node/files.h"

/** The CPU seconds of the process @pid, whoever owns it; NAN if there is none. */
double ws_census_cpu_seconds(ws_files *files, pid_t pid);

struct ws_census_entry {
	pid_t pid;
	double cpu_seconds;
};

/** Every process, as struct ws_census_entry, or NULL with errno set. Free the array. */
GArray *ws_census_take(ws_files *files);
