// record/io/stacks.h: the call paths and source lines of time in I/O.
#pragma once
#include "record/io/clock.h"
#include "record/tasks.h"

typedef struct ws_io_stacks ws_io_stacks;

ws_io_stacks *ws_io_stacks_new(ws_batch *batch, const struct ws_io_clock *clock);
void ws_io_stacks_free(ws_io_stacks *stacks);

/** Charge @ticks that @thread spent up to @time to @stack, which is changed. With NULL, to no known code. */
void ws_io_stacks_add(ws_io_stacks *stacks, struct ws_tasks *tasks, ws_id thread, struct ws_stack *stack,
                      int64_t ticks, int64_t time);

void ws_io_stacks_write(ws_io_stacks *stacks);
