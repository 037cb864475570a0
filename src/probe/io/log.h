// probe/io/log.h: the calling thread's records of I/O.
//
// All of it is safe in a signal handler, even one that interrupted it, and leaves errno alone.
#pragma once
#include "spool/io.h"

/** A writer puts records at @next and moves it on. */
struct ws_log {
	struct ws_io_chunk *chunk;
	uint8_t *next;
	uint8_t *limit; // Of the memory that is reserved.
	uint32_t index;
	uintptr_t holder;   // Where on the stack it was taken; 0 while it is free.
	int64_t full_until; // Brief operations don't look for room again before this.
	struct ws_io_memory memory;
};

/** The thread's log with room for @size bytes, or NULL. It is the caller's until ws_log_commit(). */
struct ws_log *ws_log_take(size_t size);
void ws_log_commit(struct ws_log *log);

/** Put @operation in a log that has been taken with room for it. */
void ws_log_put(struct ws_log *log, const struct ws_io_operation *operation);

/** Say that the thread is in this call, so that it is seen if it never returns. */
void ws_log_enter(const struct ws_io_operation *operation);

/** Say that it is in none. */
void ws_log_leave(void);

/** Record @operation. Without room, only its totals are. */
void ws_log_append(const struct ws_io_operation *operation);

/** In a new child, whose thread has its parent's log. */
void ws_log_forget(void);

/** From now on, a thread that ends hands its log back. */
void ws_log_follow_threads(void);
