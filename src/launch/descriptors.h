// launch/descriptors.h: keeping whyslow's own processes from holding on to the job's files.
//
// A pipe ends only when its last holder closes it, and a launcher waits for that.
#pragma once
#include <stddef.h>

/** Occupy any of 0, 1 and 2 that are closed, so that none of our files lands there. The job sees them closed.
 */
void ws_descriptors_hold_standard(void);

/** Close every descriptor but the @count in @kept. Standard ones are pointed at /dev/null instead. */
void ws_descriptors_keep_only(const int *kept, size_t count);
