#include "import/progress.h"

#include "model/error.h"

#define MOST_UNPACKED (INT64_C(1) << 38)
#define ALWAYS_UNPACKED (INT64_C(64) << 20)
#define MOST_GROWTH 1000

struct watched {
	ws_stream stream;
	ws_stream *inner;
	struct ws_watch watch;
	int64_t count;
};

static gboolean check_limits(const struct watched *watched, GError **error)
{
	if (watched->count > MOST_UNPACKED)
		return ws_fail(error, WS_ERROR_FORMAT, "it unpacks to more than the limit of 256 GiB");
	if (watched->count > ALWAYS_UNPACKED && watched->count / MOST_GROWTH > *watched->watch.packed)
		return ws_fail(
		        error, WS_ERROR_FORMAT,
		        "it unpacks to more than the limit of %d times its size; if that is right, unpack it first",
		        MOST_GROWTH);
	return TRUE;
}

static ssize_t read_watched(ws_stream *stream, char *buffer, size_t size, GError **error)
{
	struct watched *watched = (struct watched *)stream;
	const struct ws_watch *watch = &watched->watch;
	ssize_t count = watched->inner->read(watched->inner, buffer, size, error);
	stream->was_cut |= watched->inner->was_cut;
	if (count <= 0)
		return count;
	watched->count += count;
	if (watch->count)
		*watch->count = watched->count;
	if (watch->progress && watch->progress->show)
		watch->progress->show(watch->step, watch->name,
		                      watch->size ? (double)watched->count / (double)watch->size : -1,
		                      watch->progress->data);
	return !watch->packed || check_limits(watched, error) ? count : -1;
}

static void free_inner(ws_stream *stream)
{
	ws_stream_free(((struct watched *)stream)->inner);
}

ws_stream *ws_stream_watch(ws_stream *inner, const struct ws_watch *watch)
{
	struct watched *watched = g_new(struct watched, 1);
	*watched = (struct watched){ .stream = { .read = read_watched, .clear = free_inner },
		                     .inner = inner,
		                     .watch = *watch };
	return &watched->stream;
}
