// probe/io/paths.h: the call paths of operations on files.
#pragma once
#include <stdint.h>

/** The calling thread has just spent @ticks in one: perhaps copy its stack, for the recorder to unwind. */
void ws_paths_note(int64_t ticks);
