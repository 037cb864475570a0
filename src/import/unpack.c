// Not through libarchive's filters: they drop up to 64 KiB before a cut, and don't check gzip's checksum.
#include "import/unpack.h"

#include <bzlib.h>
#include <errno.h>
#include <lzma.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "model/error.h"

#define MOST_XZ_MEMORY (256 << 20)
#define GZIP_WINDOW (MAX_WBITS + 16)

enum progress {
	GOES_ON,
	ENDED, // Another stream of the same kind may follow.
	DAMAGED,
};

struct decoder {
	ws_stream stream;
	const struct codec *codec;
	ws_input *packed;
	const char *in;
	size_t in_left;
	char *out;
	size_t out_left;
	bool is_begun;
	bool has_ended;
	union {
		z_stream gzip;
		bz_stream bzip2;
		lzma_stream xz;
		ZSTD_DCtx *zstd;
		struct {
			GIConv converter;
			char held[4]; // Of a character that goes on in the next bytes.
			size_t held_size;
		} text;
	};
};

struct codec {
	const char *name;
	const char *magic;
	bool (*begin)(struct decoder *decoder);
	enum progress (*step)(struct decoder *decoder);
	void (*end)(struct decoder *decoder);
};

static void move_on(struct decoder *decoder, size_t in_left, size_t out_left)
{
	decoder->in += decoder->in_left - in_left;
	decoder->in_left = in_left;
	decoder->out += decoder->out_left - out_left;
	decoder->out_left = out_left;
}

static bool begin_gzip(struct decoder *decoder)
{
	decoder->gzip = (z_stream){ 0 };
	return inflateInit2(&decoder->gzip, GZIP_WINDOW) == Z_OK;
}

static enum progress step_gzip(struct decoder *decoder)
{
	z_stream *gzip = &decoder->gzip;
	gzip->next_in = (Bytef *)decoder->in;
	gzip->avail_in = decoder->in_left;
	gzip->next_out = (Bytef *)decoder->out;
	gzip->avail_out = decoder->out_left;
	int status = inflate(gzip, Z_NO_FLUSH);
	move_on(decoder, gzip->avail_in, gzip->avail_out);
	if (status == Z_STREAM_END)
		return ENDED;
	return status == Z_OK || status == Z_BUF_ERROR ? GOES_ON : DAMAGED;
}

static void end_gzip(struct decoder *decoder)
{
	inflateEnd(&decoder->gzip);
}

static bool begin_bzip2(struct decoder *decoder)
{
	decoder->bzip2 = (bz_stream){ 0 };
	return BZ2_bzDecompressInit(&decoder->bzip2, 0, 0) == BZ_OK;
}

static enum progress step_bzip2(struct decoder *decoder)
{
	bz_stream *bzip2 = &decoder->bzip2;
	bzip2->next_in = (char *)decoder->in;
	bzip2->avail_in = decoder->in_left;
	bzip2->next_out = decoder->out;
	bzip2->avail_out = decoder->out_left;
	int status = BZ2_bzDecompress(bzip2);
	move_on(decoder, bzip2->avail_in, bzip2->avail_out);
	if (status == BZ_STREAM_END)
		return ENDED;
	return status == BZ_OK ? GOES_ON : DAMAGED;
}

static void end_bzip2(struct decoder *decoder)
{
	BZ2_bzDecompressEnd(&decoder->bzip2);
}

static bool begin_xz(struct decoder *decoder)
{
	decoder->xz = (lzma_stream)LZMA_STREAM_INIT;
	return lzma_stream_decoder(&decoder->xz, MOST_XZ_MEMORY, 0) == LZMA_OK;
}

static enum progress step_xz(struct decoder *decoder)
{
	lzma_stream *xz = &decoder->xz;
	xz->next_in = (const uint8_t *)decoder->in;
	xz->avail_in = decoder->in_left;
	xz->next_out = (uint8_t *)decoder->out;
	xz->avail_out = decoder->out_left;
	lzma_ret status = lzma_code(xz, LZMA_RUN);
	move_on(decoder, xz->avail_in, xz->avail_out);
	if (status == LZMA_STREAM_END)
		return ENDED;
	return status == LZMA_OK || status == LZMA_BUF_ERROR ? GOES_ON : DAMAGED;
}

static void end_xz(struct decoder *decoder)
{
	lzma_end(&decoder->xz);
}

static bool begin_zstd(struct decoder *decoder)
{
	decoder->zstd = ZSTD_createDCtx();
	return decoder->zstd;
}

static enum progress step_zstd(struct decoder *decoder)
{
	ZSTD_inBuffer in = { decoder->in, decoder->in_left, 0 };
	ZSTD_outBuffer out = { decoder->out, decoder->out_left, 0 };
	size_t status = ZSTD_decompressStream(decoder->zstd, &out, &in);
	move_on(decoder, in.size - in.pos, out.size - out.pos);
	if (status == 0)
		return ENDED;
	return ZSTD_isError(status) ? DAMAGED : GOES_ON;
}

static void end_zstd(struct decoder *decoder)
{
	ZSTD_freeDCtx(decoder->zstd);
}

static bool begin_text(struct decoder *decoder)
{
	decoder->text.converter = g_iconv_open("UTF-8", "UTF-16");
	decoder->text.held_size = 0;
	return decoder->text.converter != (GIConv)-1;
}

/** Byte by byte, so that a character may lie across two pieces of input. */
static enum progress step_text(struct decoder *decoder)
{
	while (decoder->in_left > 0 && decoder->out_left >= sizeof(decoder->text.held)) {
		decoder->text.held[decoder->text.held_size++] = *decoder->in;
		move_on(decoder, decoder->in_left - 1, decoder->out_left);
		char *held = decoder->text.held;
		gsize size = decoder->text.held_size;
		if (size % 2 != 0)
			continue;
		if (g_iconv(decoder->text.converter, &held, &size, &decoder->out, &decoder->out_left) !=
		    (gsize)-1)
			decoder->text.held_size = 0;
		else if (errno != EINVAL || decoder->text.held_size == sizeof(decoder->text.held))
			return DAMAGED;
	}
	return GOES_ON;
}

static void end_text(struct decoder *decoder)
{
	g_iconv_close(decoder->text.converter);
}

static const struct codec codecs[] = {
	{ "gzip", "\x1f\x8b", begin_gzip, step_gzip, end_gzip },
	{ "bzip2", "BZh", begin_bzip2, step_bzip2, end_bzip2 },
	{ "xz", "\3757zXZ", begin_xz, step_xz, end_xz },
	{ "zstd", "\x28\xb5\x2f\xfd", begin_zstd, step_zstd, end_zstd },
	{ "UTF-16", "\xff\xfe", begin_text, step_text, end_text },
	{ "UTF-16", "\xfe\xff", begin_text, step_text, end_text },
};

static void end_stream(ws_stream *stream)
{
	struct decoder *decoder = (struct decoder *)stream;
	if (decoder->is_begun)
		decoder->codec->end(decoder);
	decoder->is_begun = false;
}

static enum progress step(struct decoder *decoder)
{
	// Streams may be padded with zeros.
	while (!decoder->is_begun && decoder->in_left > 0 && *decoder->in == '\0')
		move_on(decoder, decoder->in_left - 1, decoder->out_left);
	if (!decoder->is_begun && decoder->in_left == 0)
		return GOES_ON;
	if (!decoder->is_begun && !decoder->codec->begin(decoder))
		return DAMAGED;
	decoder->is_begun = true;
	enum progress progress = decoder->codec->step(decoder);
	if (progress == ENDED)
		end_stream(&decoder->stream);
	return progress;
}

static ssize_t read_decoded(ws_stream *stream, char *buffer, size_t size, GError **error)
{
	struct decoder *decoder = (struct decoder *)stream;
	decoder->out = buffer;
	decoder->out_left = size;
	while (decoder->out_left == size && !decoder->has_ended) {
		if (decoder->in_left == 0)
			decoder->in = ws_input_bytes(decoder->packed, &decoder->in_left);
		bool has_input = decoder->in_left > 0;
		if (step(decoder) == DAMAGED) {
			ws_fail(error, WS_ERROR_FORMAT, "its %s data is damaged", decoder->codec->name);
			return -1;
		}
		decoder->has_ended = !has_input && decoder->out_left == size;
	}
	if (!decoder->has_ended)
		return (ssize_t)(size - decoder->out_left);

	bool is_text = decoder->codec->step == step_text;
	stream->was_cut = is_text ? decoder->text.held_size > 0 : decoder->is_begun;
	return ws_input_pass_on_ending(decoder->packed, stream, error) ? 0 : -1;
}

ws_stream *ws_unpack(ws_input *packed)
{
	size_t size;
	const char *head = ws_input_peek(packed, &size);
	for (size_t i = 0; i < G_N_ELEMENTS(codecs); i++) {
		size_t length = strlen(codecs[i].magic);
		if (size < length || memcmp(head, codecs[i].magic, length) != 0)
			continue;
		struct decoder *decoder = g_new0(struct decoder, 1);
		decoder->stream = (ws_stream){ .read = read_decoded, .clear = end_stream };
		decoder->codec = &codecs[i];
		decoder->packed = packed;
		return &decoder->stream;
	}
	return NULL;
}
