// store/bundle.h: a bundle's file: a header, blocks, and a closing block. A journal is one not yet closed.
#pragma once
#include <sys/types.h>

#include "store/block.h"

#define WS_BUNDLE_VERSION 1
#define WS_BUNDLE_HEADER_SIZE 20
#define WS_BUNDLE_SUFFIX ".wsb"

void ws_bundle_write_header(GByteArray *output, uint32_t version);

/** What a scan found besides blocks. */
struct ws_bundle_state {
	off_t size;
	bool has_header;
	bool is_closed;
	off_t bad_bytes; // After the header, and in no whole block.
	off_t first_bad;
};

/** @block lives for the call. */
typedef void (*ws_block_found)(const struct ws_block *block, off_t offset, size_t size, void *data);

/**
 * Check the file @fd, called @path, and pass each whole block with rows to @found, however damaged the rest.
 * Fails only if the file can't be read, or is of a newer format.
 */
gboolean ws_bundle_scan(int fd, const char *path, ws_block_found found, void *data,
                        struct ws_bundle_state *state, GError **error);

/** What is wrong with a bundle, as words to follow its name, or NULL. */
char *ws_bundle_describe_damage(const struct ws_bundle_state *state);

/** The place of the first whole block in the bundle at @path; all 0 if it has none. Fails as a scan does. */
gboolean ws_bundle_peek(const char *path, struct ws_block_place *place, GError **error);

/** Fails if @header, of the file @path, is whole and states a newer format. */
gboolean ws_bundle_check_version(const uint8_t header[WS_BUNDLE_HEADER_SIZE], const char *path,
                                 GError **error);
