// The mirror of probe/io/log.c.
#include "record/io/decode.h"

#include "store/bytes.h"

struct place {
	struct ws_io_file *file;
	struct ws_io_page *page; // NULL if not looked up yet.
};

struct reading {
	const struct ws_io_decoder *decoder;
	ws_id thread;
	struct ws_io_bookmark *bookmark;
	struct ws_cursor cursor;
	struct place places[2]; // Of the memory's recent files.
};

static void take_text(struct reading *reading)
{
	struct ws_io_text text = { 0 };
	const uint8_t *header = ws_take_bytes(&reading->cursor, sizeof(text));
	if (header)
		memcpy(&text, header, sizeof(text));
	const uint8_t *body = ws_take_bytes(&reading->cursor, text.size);
	if (reading->cursor.failed)
		return;
	enum ws_io_text_kind kind = text.tag >> 4;
	struct ws_io_file *file = ws_io_files_learn(reading->decoder->files, kind, &text, body);
	if (kind == WS_IO_TEXT_TYPED) {
		reading->bookmark->typed[1] = reading->bookmark->typed[0];
		reading->bookmark->typed[0] = file;
	}
}

// False if its name is still to come.
static bool find_place(const struct reading *reading, uint64_t hash, struct place *place)
{
	const struct ws_io_decoder *decoder = reading->decoder;
	struct ws_io_file *file = NULL;
	if (hash == WS_IO_TYPED_FILE)
		file = reading->bookmark->typed[0];
	if (!file && hash != WS_IO_NO_FILE) {
		file = ws_io_files_find(decoder->files, hash);
		if (!file && !decoder->is_impatient)
			return false;
		file = file ? file : ws_io_files_others(decoder->files);
	}
	*place = (struct place){ file, ws_io_books_page(decoder->books, reading->thread, file) };
	return true;
}

// Changes nothing but the cursor if it returns false.
static inline bool take_file(struct reading *reading, unsigned first)
{
	struct ws_io_memory *memory = &reading->bookmark->memory;
	unsigned latest = memory->latest ^ ((first & WS_IO_HAS_FILE) != 0);
	bool is_new = first & WS_IO_HAS_FILE && ws_take_unsigned(&reading->cursor);
	uint64_t hash = is_new ? ws_take_fixed(&reading->cursor, sizeof(hash)) : memory->recent[latest].file;
	struct place *place = &reading->places[latest];
	if ((is_new || !place->page || hash == WS_IO_TYPED_FILE) && !find_place(reading, hash, place))
		return false;
	memory->latest = latest;
	if (is_new)
		memory->recent[latest] = (struct ws_io_recent){ .file = hash };
	return true;
}

static inline bool is_misaligned(const struct ws_io_file *file, int64_t offset)
{
	uint32_t block = file ? file->block_size : 0;
	if (block == 0 || offset <= 0)
		return false;
	bool is_power_of_two = (block & (block - 1)) == 0; // Which spares a division.
	return (is_power_of_two ? offset & (block - 1) : offset % block) != 0;
}

// One call may lie within another, as a flush does in freopen(), and a copy is two at once.
static inline int64_t thread_time(struct ws_io_bookmark *bookmark, const struct ws_event *event)
{
	if (event->arguments[WS_IO_FLAGS] & WS_IO_ASYNC)
		return 0;
	int64_t end = event->start + event->duration;
	int64_t time = MAX(0, end - MAX(event->start, bookmark->busy_until));
	bookmark->busy_until = end;
	return time;
}

static void enter_of_mpi(const struct reading *reading, struct ws_io_file *file, enum ws_io_op op,
                         struct ws_event *event)
{
	struct ws_io_books *books = reading->decoder->mpi_books;
	event->arguments[WS_IO_FLAGS] &= ~WS_IO_OF_MPI;
	ws_io_books_enter(books, ws_io_books_page(books, reading->thread, file), op, event, 0);
}

static inline void enter(struct reading *reading, enum ws_io_op op, int64_t start, int64_t end)
{
	struct ws_io_bookmark *bookmark = reading->bookmark;
	const struct ws_io_recent *recent = &bookmark->memory.recent[bookmark->memory.latest];
	const struct place *place = &reading->places[bookmark->memory.latest];
	const struct ws_io_clock *clock = reading->decoder->clock;
	struct ws_event event = {
		.start = ws_io_clock_time(clock, start),
		.arguments = { [WS_IO_OFFSET] = recent->offset,
		               [WS_IO_BYTES] = recent->bytes,
		               [WS_IO_ERROR] = recent->error,
		               [WS_IO_FLAGS] = recent->flags },
	};
	event.duration = MAX(0, ws_io_clock_time(clock, end) - event.start);
	if (op <= WS_IO_WRITE && recent->bytes > 0 && is_misaligned(place->file, recent->offset))
		event.arguments[WS_IO_FLAGS] |= WS_IO_MISALIGNED;
	if (op == WS_IO_RENAME && recent->file == WS_IO_TYPED_FILE && bookmark->typed[1])
		event.arguments[WS_IO_OFFSET] = (int64_t)bookmark->typed[1]->id;
	if (recent->flags & WS_IO_OF_MPI)
		enter_of_mpi(reading, place->file, op, &event);
	else
		ws_io_books_enter(reading->decoder->books, place->page, op, &event,
		                  thread_time(bookmark, &event));
}

static inline bool take_operation(struct reading *reading)
{
	struct ws_cursor *cursor = &reading->cursor;
	struct ws_io_memory *memory = &reading->bookmark->memory;
	unsigned first = *cursor->next++;
	int64_t start = ws_wrapping_add(memory->end, ws_take_signed(cursor));
	int64_t end = ws_wrapping_add(start, ws_take_signed(cursor));
	if (!take_file(reading, first))
		return false;

	memory->end = end;
	struct ws_io_recent *recent = &memory->recent[memory->latest];
	if (first & WS_IO_HAS_OFFSET)
		recent->offset = ws_wrapping_add(recent->offset, ws_take_signed(cursor));
	if (first & WS_IO_HAS_BYTES)
		recent->bytes = ws_take_signed(cursor);
	if (first & WS_IO_HAS_OUTCOME) {
		recent->flags = ws_take_unsigned(cursor);
		recent->error = (int)ws_take_unsigned(cursor);
	}
	cursor->failed |= recent->bytes < WS_IO_NONE || recent->error < 0;
	if (!cursor->failed)
		enter(reading, first & WS_IO_OP_BITS, start, end);
	recent->offset = ws_io_next_offset(recent->offset, recent->bytes);
	return true;
}

size_t ws_io_decode(const struct ws_io_decoder *decoder, const struct ws_io_chunk *chunk, uint32_t used,
                    ws_id thread, struct ws_io_bookmark *bookmark)
{
	_Static_assert((int)WS_IO_OPS == (int)WS_IO_OP_BITS, "any other value is an operation");
	struct reading reading = {
		.decoder = decoder,
		.thread = thread,
		.bookmark = bookmark,
		.cursor = { .next = chunk->records + bookmark->read, .end = chunk->records + used },
	};
	size_t count = 0;
	for (; reading.cursor.next < reading.cursor.end; count++) {
		if ((*reading.cursor.next & WS_IO_OP_BITS) == WS_IO_OP_BITS)
			take_text(&reading);
		else if (!take_operation(&reading))
			break;
		if (reading.cursor.failed)
			reading.cursor.next = reading.cursor.end;
		bookmark->read = reading.cursor.next - chunk->records;
	}
	return count;
}
