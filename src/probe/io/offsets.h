// probe/io/offsets.h: where in its file a read or write took place.
//
// A descriptor's position may be shared with copies, threads and other processes. While none is known, it is
// counted here and checked now and then. Otherwise the kernel is asked before and after the call, and the
// offset is unknown unless the two answers differ by just what was moved.
#pragma once
#include "probe/io/descriptors.h"

/** In place of an offset: the call is at the descriptor's position, or appends whatever its flags. */
#define WS_AT_POSITION INT64_MIN
#define WS_AT_END (INT64_MIN + 1)

enum ws_offset_method {
	WS_OFFSET_GIVEN, // Or there is none.
	WS_OFFSET_COUNTED,
	WS_OFFSET_ASKED,
	WS_OFFSET_APPENDED,
	WS_OFFSET_BY_SIZE,
};

struct ws_offset {
	enum ws_offset_method method;
	int64_t before;
};

/** Before @operation, whose op, offset and start are set. Moves its start past any time taken here. */
struct ws_offset ws_offsets_before(int number, struct ws_descriptor *descriptor,
                                   struct ws_io_operation *operation);

/** After it, when its end and bytes are set too. */
int64_t ws_offsets_after(int number, struct ws_descriptor *descriptor, struct ws_offset offset,
                         const struct ws_io_operation *operation);

/** After a seek that ended at @time. */
void ws_offsets_seek(struct ws_descriptor *descriptor, int64_t position, int64_t time);
