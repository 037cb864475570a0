// record/io/books.h: one program's operations, as events while its budget lasts and always as totals.
#pragma once
#include "record/io/files.h"

/** An operation that takes so long is kept whatever the budget. */
#define WS_IO_SLOW WS_NS_PER_MS

struct ws_io_books {
	ws_batch *batch;
	enum ws_layer layer; // Only that of POSIX has results of threads alone.
	int64_t events_left;
	int64_t moved[2];    // All the bytes read and written.
	GHashTable *threads; // Of what has not been written to the batch yet.
	GHashTable *pages;
};

/** Where one thread's operations on one file go. Valid until the books are next written. */
struct ws_io_page;

void ws_io_books_init(struct ws_io_books *books, ws_batch *batch, enum ws_layer layer, int64_t budget);
void ws_io_books_clear(struct ws_io_books *books);

/** @file is NULL for operations on none. */
struct ws_io_page *ws_io_books_page(struct ws_io_books *books, ws_id thread, struct ws_io_file *file);

/**
 * Enter @event, which needs no thread, kind or resource yet. @thread_time is how much of it counts as its
 * thread's time in I/O.
 */
void ws_io_books_enter(struct ws_io_books *books, struct ws_io_page *page, enum ws_io_op op,
                       struct ws_event *event, int64_t thread_time);

/** Enter operations for which the spool had no room. */
void ws_io_books_enter_sum(struct ws_io_books *books, struct ws_io_page *page, enum ws_io_op op,
                           const struct ws_io_sum *sum, int64_t thread_time);

/** Write the results that have short intervals; with @all, the rest too. */
void ws_io_books_write(struct ws_io_books *books, bool all);

/** About how many results are waiting to be written. */
size_t ws_io_books_rows(const struct ws_io_books *books);
