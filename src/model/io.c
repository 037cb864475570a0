#include "model/io.h"

#include <string.h>

#define KIND(op, name) [op] = WS_EVENT_IO_PREFIX name

static const char *const kinds[WS_IO_OPS] = {
	KIND(WS_IO_READ, "read"),         KIND(WS_IO_WRITE, "write"),       KIND(WS_IO_OPEN, "open"),
	KIND(WS_IO_CLOSE, "close"),       KIND(WS_IO_SEEK, "seek"),         KIND(WS_IO_SYNC, "sync"),
	KIND(WS_IO_TRUNCATE, "truncate"), KIND(WS_IO_ALLOCATE, "allocate"), KIND(WS_IO_STAT, "stat"),
	KIND(WS_IO_UNLINK, "unlink"),     KIND(WS_IO_RENAME, "rename"),     KIND(WS_IO_MKDIR, "mkdir"),
	KIND(WS_IO_RMDIR, "rmdir"),       KIND(WS_IO_MMAP, "mmap"),         KIND(WS_IO_WAIT, "wait"),
};

const char *ws_io_op_name(enum ws_io_op op)
{
	return kinds[op] + strlen(WS_EVENT_IO_PREFIX);
}

const char *ws_io_op_kind(enum ws_io_op op)
{
	return kinds[op];
}

enum ws_io_op ws_io_op_of_kind(const char *kind)
{
	enum ws_io_op op = 0;
	while (op < WS_IO_OPS && strcmp(kind, kinds[op]) != 0)
		op++;
	return op;
}
