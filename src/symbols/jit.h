// symbols/jit.h: the names that a process gives its generated code in /tmp/perf-PID.map.
#pragma once
#include <stdint.h>
#include <sys/types.h>

typedef struct ws_jit ws_jit;

/** @parent, unless NULL, names the code that the process inherited by fork, and must outlive the result. */
ws_jit *ws_jit_new(pid_t pid, ws_jit *parent);
void ws_jit_free(ws_jit *jit);

/** The latest name of the code at @address, or NULL. Reads whatever the file has gained since the last call.
 */
const char *ws_jit_find(ws_jit *jit, uint64_t address);
