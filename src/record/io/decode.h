// record/io/decode.h: reading the records of one chunk into the books.
//
// The job can write to the chunk, so nothing in it is trusted.
#pragma once
#include "record/io/books.h"
#include "record/io/clock.h"

/** How far a chunk has been read. The zero value is its start. */
struct ws_io_bookmark {
	uint32_t read;
	int64_t busy_until; // When the latest call that held the thread ended.
	struct ws_io_memory memory;
	struct ws_io_file *typed[2]; // The latest first.
};

struct ws_io_decoder {
	const struct ws_io_clock *clock;
	struct ws_io_files *files;
	struct ws_io_books *books;
	struct ws_io_books *mpi_books;
	bool is_impatient; // A name that is still missing is never going to come.
};

/**
 * Read on, up to @used bytes, and return how many records that was. It stops early at a file whose name is
 * still to come.
 */
size_t ws_io_decode(const struct ws_io_decoder *decoder, const struct ws_io_chunk *chunk, uint32_t used,
                    ws_id thread, struct ws_io_bookmark *bookmark);
