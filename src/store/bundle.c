#include "store/bundle.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "model/error.h"
#include "store/files.h"

#define MAGIC "whyslow\n"
#define MAGIC_SIZE 8
#define SEARCH_WINDOW 4096

void ws_bundle_write_header(GByteArray *output, uint32_t version)
{
	guint start = output->len;
	g_byte_array_append(output, (const guint8 *)MAGIC, MAGIC_SIZE);
	ws_put_fixed(output, version, sizeof(version));
	ws_put_fixed(output, ws_checksum(output->data + start, output->len - start), sizeof(uint64_t));
}

/** The version that @header states, or 0. The checksum keeps damage from passing for a newer version. */
static uint32_t parse_header(const uint8_t header[WS_BUNDLE_HEADER_SIZE])
{
	struct ws_cursor cursor = { .next = header + MAGIC_SIZE, .end = header + WS_BUNDLE_HEADER_SIZE };
	uint32_t version = ws_take_fixed(&cursor, sizeof(version));
	g_autoptr(GByteArray) expected = g_byte_array_new();
	ws_bundle_write_header(expected, version);
	return memcmp(header, expected->data, WS_BUNDLE_HEADER_SIZE) == 0 ? version : 0;
}

/** The size of the whole block at @offset, which is read into @buffer; 0 if there is none, -1 on error. */
static ssize_t read_block(int fd, off_t offset, off_t file_size, GByteArray *buffer, struct ws_block *block)
{
	uint8_t prefix[WS_BLOCK_PREFIX_SIZE] = { 0 };
	if (ws_read_at(fd, prefix, sizeof(prefix), offset) < 0)
		return -1;
	size_t size = ws_block_size(prefix);
	if (size == 0 || (off_t)size > file_size - offset)
		return 0;

	g_byte_array_set_size(buffer, size);
	ssize_t count = ws_read_at(fd, buffer->data, size, offset);
	if (count < 0)
		return -1;
	return ws_block_parse(buffer->data, count, block) ? count : 0;
}

/** The offset of the first marker from @offset on; @file_size if there is none, -1 on error. */
static off_t find_marker(int fd, off_t offset, off_t file_size)
{
	uint8_t window[SEARCH_WINDOW];
	for (; offset < file_size; offset += SEARCH_WINDOW - WS_BLOCK_MARKER_SIZE) {
		ssize_t count = ws_read_at(fd, window, sizeof(window), offset);
		if (count < 0)
			return -1;
		const uint8_t *marker = memmem(window, count, WS_BLOCK_MARKER, WS_BLOCK_MARKER_SIZE);
		if (marker)
			return offset + (marker - window);
	}
	return file_size;
}

/** Stops after @most blocks. False if a read fails. */
static bool scan_blocks(int fd, size_t most, ws_block_found found, void *data, struct ws_bundle_state *state)
{
	g_autoptr(GByteArray) buffer = g_byte_array_new();
	off_t offset = WS_BUNDLE_HEADER_SIZE;
	while (offset < state->size && most > 0) {
		struct ws_block block;
		ssize_t size = read_block(fd, offset, state->size, buffer, &block);
		if (size < 0)
			return false;
		if (size > 0) {
			state->is_closed = block.kind == WS_BLOCK_END;
			if (!state->is_closed)
				found(&block, offset, size, data);
			offset += size;
			most--;
			continue;
		}

		off_t next = find_marker(fd, offset + 1, state->size);
		if (next < 0)
			return false;
		if (state->bad_bytes == 0)
			state->first_bad = offset;
		state->bad_bytes += next - offset;
		offset = next;
	}
	return true;
}

gboolean ws_bundle_check_version(const uint8_t header[WS_BUNDLE_HEADER_SIZE], const char *path,
                                 GError **error)
{
	uint32_t version = parse_header(header);
	if (version <= WS_BUNDLE_VERSION)
		return TRUE;
	return ws_fail(error, WS_ERROR_FORMAT,
	               "%s is in bundle format %u, and this whyslow reads up to %d; use a newer whyslow",
	               path, version, WS_BUNDLE_VERSION);
}

static gboolean scan(int fd, const char *path, size_t most, ws_block_found found, void *data,
                     struct ws_bundle_state *state, GError **error)
{
	*state = (struct ws_bundle_state){ 0 };
	struct stat status;
	uint8_t header[WS_BUNDLE_HEADER_SIZE] = { 0 };
	if (fstat(fd, &status) != 0 || ws_read_at(fd, header, sizeof(header), 0) < 0)
		return ws_fail_errno(error, "can't read %s", path);

	if (!ws_bundle_check_version(header, path, error))
		return FALSE;
	state->size = status.st_size;
	state->has_header = parse_header(header) != 0;
	if (!scan_blocks(fd, most, found, data, state))
		return ws_fail_errno(error, "can't read %s", path);
	return TRUE;
}

gboolean ws_bundle_scan(int fd, const char *path, ws_block_found found, void *data,
                        struct ws_bundle_state *state, GError **error)
{
	return scan(fd, path, SIZE_MAX, found, data, state, error);
}

static void note_place(const struct ws_block *block, G_GNUC_UNUSED off_t offset, G_GNUC_UNUSED size_t size,
                       void *data)
{
	struct ws_block_place *place = data;
	*place = block->place;
}

gboolean ws_bundle_peek(const char *path, struct ws_block_place *place, GError **error)
{
	*place = (struct ws_block_place){ 0 };
	g_auto(ws_fd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return ws_fail_errno(error, "can't read %s", path);
	struct ws_bundle_state state;
	return scan(fd, path, 1, note_place, place, &state, error);
}

char *ws_bundle_describe_damage(const struct ws_bundle_state *state)
{
	if (state->size == 0)
		return g_strdup("is empty");
	if (!state->is_closed)
		return g_strdup_printf("is cut short or damaged at its end (it has %jd bytes)",
		                       (intmax_t)state->size);
	if (state->bad_bytes > 0)
		return g_strdup_printf("has %jd damaged bytes, from byte %jd on", (intmax_t)state->bad_bytes,
		                       (intmax_t)state->first_bad);
	if (!state->has_header)
		return g_strdup("has a damaged header");
	return NULL;
}
