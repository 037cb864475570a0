// record/io/mounts.h: the file systems that the job's processes see, by the text of /proc alone.
#pragma once
#include <sys/types.h>

#include "model/batch.h"

typedef struct ws_mounts ws_mounts;

/** Those of one mount namespace, which @pid is in. */
ws_mounts *ws_mounts_new(ws_batch *batch, ws_id host, pid_t pid);
void ws_mounts_free(ws_mounts *mounts);

/** The resource to put the file at @path under: its file system, else the host. The rest are 0 if unknown. */
ws_id ws_mounts_parent(ws_mounts *mounts, const char *path, dev_t device, unsigned block_size);
