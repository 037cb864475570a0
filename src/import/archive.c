#include "import/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "model/error.h"

#define ZIP_MAGIC "PK\3\4"
#define TAR_MAGIC "ustar"
#define TAR_MAGIC_AT 257

typedef struct archive archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive, archive_read_free)

struct member {
	ws_stream stream;
	archive *reader;
};

static bool has_at(const char *head, size_t size, size_t offset, const char *magic)
{
	return size >= offset + strlen(magic) && memcmp(head + offset, magic, strlen(magic)) == 0;
}

bool ws_is_archive(const char *head, size_t size)
{
	return has_at(head, size, 0, ZIP_MAGIC) || has_at(head, size, TAR_MAGIC_AT, TAR_MAGIC);
}

static la_ssize_t read_packed(G_GNUC_UNUSED archive *reader, void *packed, const void **bytes)
{
	size_t size;
	*bytes = ws_input_bytes(packed, &size);
	return (la_ssize_t)size;
}

static const char *problem_of(archive *reader)
{
	return archive_error_string(reader) ? archive_error_string(reader) : "it ends too soon";
}

static ssize_t read_member(ws_stream *stream, char *buffer, size_t size, GError **error)
{
	archive *reader = ((struct member *)stream)->reader;
	la_ssize_t count = archive_read_data(reader, buffer, size);
	if (count >= 0)
		return count;
	ws_fail(error, WS_ERROR_FORMAT, "its archive is damaged: %s", problem_of(reader));
	return -1;
}

gboolean ws_each_member(ws_input *packed, const struct ws_watch *watch,
                        gboolean (*take)(ws_input *member, void *data, GError **error), void *data,
                        GError **error)
{
	g_autoptr(archive) reader = archive_read_new();
	archive_read_support_format_tar(reader);
	archive_read_support_format_zip_streamable(reader);
	int status = archive_read_open(reader, packed, NULL, read_packed, NULL);
	struct archive_entry *entry;
	while (status >= ARCHIVE_WARN && (status = archive_read_next_header(reader, &entry)) != ARCHIVE_EOF) {
		if (status < ARCHIVE_WARN || archive_entry_filetype(entry) != AE_IFREG ||
		    !archive_entry_pathname(entry))
			continue;
		struct member *member = g_new(struct member, 1);
		*member = (struct member){ .stream = { .read = read_member }, .reader = reader };
		g_autofree char *name =
		        g_build_filename(ws_input_name(packed), archive_entry_pathname(entry), NULL);
		g_autoptr(ws_input) input = ws_input_new(name, ws_stream_watch(&member->stream, watch));
		if (!take(input, data, error))
			return FALSE;
	}

	// A checksum around the archive comes after its end.
	for (size_t size = 1; status == ARCHIVE_EOF && size > 0;)
		ws_input_bytes(packed, &size);
	ws_stream ending = { 0 };
	if (!ws_input_pass_on_ending(packed, &ending, error))
		return FALSE;
	return status == ARCHIVE_EOF || ws_fail(error, WS_ERROR_FORMAT, "%s: the archive is damaged: %s",
	                                        ws_input_name(packed), problem_of(reader));
}
