#include "import/stream.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "model/error.h"

struct fd_stream {
	ws_stream stream;
	int fd;
	size_t left;
};

struct memory_stream {
	ws_stream stream;
	const char *next;
	size_t left;
};

void ws_stream_free(ws_stream *stream)
{
	if (stream && stream->clear)
		stream->clear(stream);
	g_free(stream);
}

static ssize_t read_fd(ws_stream *stream, char *buffer, size_t size, GError **error)
{
	struct fd_stream *file = (struct fd_stream *)stream;
	ssize_t count = TEMP_FAILURE_RETRY(read(file->fd, buffer, MIN(size, file->left)));
	if (count < 0)
		ws_fail_errno(error, "it can't be read");
	else
		file->left -= count;
	return count;
}

static void close_fd(ws_stream *stream)
{
	close(((struct fd_stream *)stream)->fd);
}

ws_stream *ws_stream_of_fd(int fd)
{
	return ws_stream_of_start(fd, SIZE_MAX);
}

ws_stream *ws_stream_of_start(int fd, size_t size)
{
	struct fd_stream *file = g_new(struct fd_stream, 1);
	*file = (struct fd_stream){ .stream = { .read = read_fd, .clear = close_fd },
		                    .fd = fd,
		                    .left = size };
	return &file->stream;
}

static ssize_t read_memory(ws_stream *stream, char *buffer, size_t size, G_GNUC_UNUSED GError **error)
{
	struct memory_stream *memory = (struct memory_stream *)stream;
	size_t count = MIN(size, memory->left);
	if (count == 0)
		return 0;
	memcpy(buffer, memory->next, count);
	memory->next += count;
	memory->left -= count;
	return (ssize_t)count;
}

ws_stream *ws_stream_of_bytes(const void *bytes, size_t size)
{
	struct memory_stream *memory = g_new(struct memory_stream, 1);
	*memory = (struct memory_stream){ .stream = { .read = read_memory }, .next = bytes, .left = size };
	return &memory->stream;
}
