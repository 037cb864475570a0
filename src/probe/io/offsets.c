#include "probe/io/offsets.h"

#include <sys/stat.h>
#include <unistd.h>

#include "probe/io/state.h"

// No wrapper may see a child made by vfork(), but none can start and write in this part of a millisecond. One
// that is running already is noticed by a check every 256 calls.
#define PAUSE_DIVISOR 16

#define IN_CALL (-2)

static WS_THREAD_LOCAL char this_thread;

static WS_SELDOM int64_t ask_position(int number)
{
	return ws_syscall(SYS_lseek, number, 0, SEEK_CUR);
}

static WS_SELDOM int64_t ask_size(int number)
{
	struct stat status;
	return ws_syscall(SYS_fstat, number, &status) == 0 ? status.st_size : -1;
}

static inline bool is_sole(const struct ws_descriptor *descriptor)
{
	return descriptor->is_own && !descriptor->twin &&
	       descriptor->forks == atomic_load_explicit(&ws_descriptors_forks, memory_order_relaxed);
}

static WS_SELDOM void meet_user(struct ws_descriptor *descriptor)
{
	const void *nobody = NULL;
	if (descriptor->is_own && !__atomic_compare_exchange_n(&descriptor->user, &nobody, &this_thread,
	                                                       false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		descriptor->is_own = false;
}

// @counted is the position as it was known here.
static WS_SELDOM struct ws_offset ask(int number, struct ws_descriptor *descriptor, int64_t counted)
{
	if (descriptor->appends && is_sole(descriptor))
		return (struct ws_offset){ WS_OFFSET_APPENDED, -1 };
	int64_t position = ask_position(number);
	if (descriptor->appends)
		return (struct ws_offset){ WS_OFFSET_APPENDED, position };
	if (is_sole(descriptor) && counted >= 0 && counted != position)
		descriptor->is_own = false;
	bool counts_on = is_sole(descriptor) && position >= 0;
	return (struct ws_offset){ counts_on ? WS_OFFSET_COUNTED : WS_OFFSET_ASKED, position };
}

// A signal handler that uses the descriptor meanwhile finds no position, and leaves one.
static inline int64_t take_position(struct ws_descriptor *descriptor)
{
	int64_t position = descriptor->position;
	return is_sole(descriptor) && ws_arch_swap_here(&descriptor->position, position, IN_CALL) ? position
	                                                                                          : -1;
}

// False if somebody else has used the descriptor since.
static inline bool return_position(struct ws_descriptor *descriptor, int64_t position)
{
	if (is_sole(descriptor) && ws_arch_swap_here(&descriptor->position, IN_CALL, position))
		return true;
	descriptor->position = -1;
	return false;
}

static inline bool is_fresh(struct ws_descriptor *descriptor, int64_t now)
{
	return now - descriptor->last_used < ws_io_settings->millisecond / PAUSE_DIVISOR &&
	       ++descriptor->unchecked != 0;
}

struct ws_offset ws_offsets_before(int number, struct ws_descriptor *descriptor,
                                   struct ws_io_operation *operation)
{
	if (descriptor->facts.kind != WS_FILE_PLACED)
		return (struct ws_offset){ WS_OFFSET_GIVEN, WS_IO_NONE };

	struct ws_offset offset;
	if (operation->offset == WS_AT_POSITION) {
		if (descriptor->user != &this_thread)
			meet_user(descriptor);
		int64_t counted = take_position(descriptor);
		if (counted >= 0 && !descriptor->appends && is_fresh(descriptor, operation->start))
			return (struct ws_offset){ WS_OFFSET_COUNTED, counted };
		offset = ask(number, descriptor, counted);
	} else if (operation->offset == WS_AT_END || (descriptor->appends && operation->op == WS_IO_WRITE)) {
		// On Linux even pwrite() appends, and it leaves no position to ask for.
		descriptor->position = -1;
		offset = (struct ws_offset){ WS_OFFSET_BY_SIZE, ask_size(number) };
	} else {
		return (struct ws_offset){ WS_OFFSET_GIVEN,
			                   operation->offset < 0 ? WS_IO_NONE : operation->offset };
	}
	operation->start = ws_io_now();
	return offset;
}

static int64_t if_consistent(int64_t before, int64_t after, int64_t bytes)
{
	return before >= 0 && after - before == bytes ? before : WS_IO_NONE;
}

// An append leaves the position at its own end. Before a descriptor's first, that is still 0.
static int64_t after_append(int number, struct ws_descriptor *descriptor, int64_t before, int64_t bytes)
{
	int64_t after = ask_position(number);
	if (after >= bytes && (return_position(descriptor, -1) || before == 0))
		return after - bytes;
	return if_consistent(before, after, bytes);
}

int64_t ws_offsets_after(int number, struct ws_descriptor *descriptor, struct ws_offset offset,
                         const struct ws_io_operation *operation)
{
	int64_t bytes = operation->bytes > 0 ? operation->bytes : 0;
	switch (offset.method) {
	case WS_OFFSET_GIVEN:
		return offset.before;
	case WS_OFFSET_COUNTED:
		descriptor->last_used = operation->end;
		if (return_position(descriptor, offset.before + bytes))
			return offset.before;
		return if_consistent(offset.before, ask_position(number), bytes);
	case WS_OFFSET_APPENDED:
		if (operation->op == WS_IO_WRITE && bytes == 0)
			return WS_IO_NONE;
		return after_append(number, descriptor, offset.before, bytes);
	case WS_OFFSET_BY_SIZE:
		return if_consistent(offset.before, ask_size(number), bytes);
	default:
		return if_consistent(offset.before, ask_position(number), bytes);
	}
}

void ws_offsets_seek(struct ws_descriptor *descriptor, int64_t position, int64_t time)
{
	if (descriptor->user && descriptor->user != &this_thread)
		meet_user(descriptor);
	if (!is_sole(descriptor))
		return;
	descriptor->position = position;
	descriptor->last_used = time;
}
