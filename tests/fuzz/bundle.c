// The libFuzzer target of the reader of bundles. Each input is a bundle, so "whyslow report" replays a
// finding.
#include <sys/mman.h>
#include <unistd.h>

#include "show.h"
#include "store/bundle.h"
#include "store/reader.h"

// The rest are changed within a block, whose checksum would stop nearly every plain change.
#define ONE_PLAIN_IN 4
#define ROOM_TO_GROW 64

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

struct found_block {
	struct ws_block block;
	size_t offset;
	size_t size;
};

/** The blocks with rows, up to the first damage. */
static GArray *find_blocks(const uint8_t *bytes, size_t size)
{
	GArray *blocks = g_array_new(FALSE, FALSE, sizeof(struct found_block));
	struct found_block found = { .offset = WS_BUNDLE_HEADER_SIZE };
	for (; found.offset + WS_BLOCK_PREFIX_SIZE <= size; found.offset += found.size) {
		found.size = ws_block_size(bytes + found.offset);
		if (found.size > size - found.offset ||
		    !ws_block_parse(bytes + found.offset, found.size, &found.block))
			break;
		if (found.block.kind != WS_BLOCK_END)
			g_array_append_val(blocks, found);
	}
	return blocks;
}

/** Append @block to @output with other columns, and a checksum that fits them. */
static bool write_changed(const struct ws_block *block, GByteArray *output)
{
	g_autoptr(ZSTD_DCtx) decompressor = ZSTD_createDCtx();
	g_autoptr(GByteArray) columns = g_byte_array_new();
	if (!ws_block_unpack(block, decompressor, columns))
		return false;
	size_t size = columns->len;
	g_byte_array_set_size(columns, size + ROOM_TO_GROW);
	g_byte_array_set_size(columns, LLVMFuzzerMutate(columns->data, size, columns->len));
	g_autoptr(ZSTD_CCtx) compressor = ZSTD_createCCtx();
	return ws_block_write(block, columns, compressor, output, NULL);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
	g_autoptr(GArray) blocks = find_blocks(bytes, size);
	if (blocks->len == 0 || seed % ONE_PLAIN_IN == 0)
		return LLVMFuzzerMutate(bytes, size, room);
	const struct found_block *found =
	        &g_array_index(blocks, struct found_block, seed / ONE_PLAIN_IN % blocks->len);
	g_autoptr(GByteArray) changed = g_byte_array_new();
	g_byte_array_append(changed, bytes, found->offset);
	bool is_changed = write_changed(&found->block, changed);
	size_t end = found->offset + found->size;
	g_byte_array_append(changed, bytes + end, size - end);
	if (!is_changed || changed->len > room)
		return LLVMFuzzerMutate(bytes, size, room);
	memcpy(bytes, changed->data, changed->len);
	return changed->len;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
	int fd = memfd_create("bundle", MFD_CLOEXEC);
	if (fd < 0 || write(fd, bytes, size) != (ssize_t)size)
		g_error("can't write the bundle to memory");
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

	g_autoptr(GError) error = NULL;
	g_autoptr(ws_run) run = ws_read_bundle(path, &error);
	g_assert(!run != !error);
	if (run)
		show_run(run);
	close(fd);
	return 0;
}
