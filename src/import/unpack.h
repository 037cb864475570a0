// import/unpack.h: the streams that undo compression and other encodings.
#pragma once
#include "import/input.h"

/**
 * If what is left of @packed is compressed by gzip, bzip2, xz or zstd, or is UTF-16, a stream of its content;
 * else NULL. @packed must outlive it.
 */
ws_stream *ws_unpack(ws_input *packed);
