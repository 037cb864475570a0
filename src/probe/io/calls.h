// probe/io/calls.h: what a wrapper does before and after the real call.
//
// Each kind of call has a pair of functions. The second takes the call's result, which is negative if it
// failed with errno. All leave errno alone, and are safe in a signal handler.
#pragma once
#include "probe/io/offsets.h"

struct ws_call {
	bool is_traced;
	int number;
	struct ws_descriptor *descriptor; // Set for what is no file too, if its bytes count.
	struct ws_offset offset;
	struct ws_io_operation operation;
};

/** A read or write at @offset, which may be WS_AT_POSITION or WS_AT_END. */
void ws_call_transfer(struct ws_call *call, enum ws_io_op op, int descriptor, int64_t offset);
void ws_call_transferred(struct ws_call *call, int64_t result);

/** A read and a write in one. The offsets are NULL for the descriptors' own. */
struct ws_copy_end {
	int descriptor;
	const int64_t *offset;
};

void ws_call_copy(struct ws_call calls[2], struct ws_copy_end from, struct ws_copy_end to);
void ws_call_copied(struct ws_call calls[2], struct ws_copy_end from, struct ws_copy_end to, int64_t result);

/** Any other operation on a descriptor. After a close, the descriptor is forgotten. */
void ws_call_use(struct ws_call *call, enum ws_io_op op, int descriptor);
void ws_call_used(struct ws_call *call, int64_t result, int64_t offset, int64_t bytes);

/** An operation on a path, or on no file. */
void ws_call_name(struct ws_call *call, enum ws_io_op op);
void ws_call_named(struct ws_call *call, int64_t result, struct ws_typed_path path, int64_t bytes);
void ws_call_renamed(struct ws_call *call, int64_t result, struct ws_typed_path from,
                     struct ws_typed_path to);
void ws_call_opened(struct ws_call *call, int descriptor, struct ws_typed_path path);

/** The same for a call that may be given an empty path, to mean the descriptor. */
void ws_call_stat_at(struct ws_call *call, int folder, int flags);
void ws_call_stated_at(struct ws_call *call, int64_t result, struct ws_typed_path path);

/** For calls that change descriptors, and are no operations themselves. */
void ws_call_duplicated(int from, int result);
void ws_call_controlled(int descriptor, int command, long argument, int result);
void ws_call_forget(unsigned first, unsigned last);

/** Note where a file on Lustre lies, at its first read or write. */
void ws_call_note_use(int number, struct ws_descriptor *descriptor, enum ws_io_op op);
