// import/stream.h: bytes that are pulled from a file, from memory, or through a decoder.
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/** The first member of each kind of stream. */
typedef struct ws_stream {
	/** Returns some bytes, 0 at the end, or -1 with an error that doesn't name the file. */
	ssize_t (*read)(struct ws_stream *stream, char *buffer, size_t size, GError **error);
	void (*clear)(struct ws_stream *stream); // May be NULL.
	bool was_cut;                            // It ended before its own format said so.
} ws_stream;

void ws_stream_free(ws_stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_stream, ws_stream_free)

/** Takes over @fd. */
ws_stream *ws_stream_of_fd(int fd);

/** The same, but it ends after @size bytes, even if the file has grown. */
ws_stream *ws_stream_of_start(int fd, size_t size);

/** @bytes must outlive the stream. */
ws_stream *ws_stream_of_bytes(const void *bytes, size_t size);
