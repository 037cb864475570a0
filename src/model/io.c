#include "model/io.h"

#include <string.h>

#define KINDS(op, name) [op] = { WS_EVENT_IO_PREFIX name, WS_EVENT_MPIIO_PREFIX name }

static const char *const kinds[WS_IO_OPS][WS_LAYERS] = {
	KINDS(WS_IO_READ, "read"),         KINDS(WS_IO_WRITE, "write"),       KINDS(WS_IO_OPEN, "open"),
	KINDS(WS_IO_CLOSE, "close"),       KINDS(WS_IO_SEEK, "seek"),         KINDS(WS_IO_SYNC, "sync"),
	KINDS(WS_IO_TRUNCATE, "truncate"), KINDS(WS_IO_ALLOCATE, "allocate"), KINDS(WS_IO_STAT, "stat"),
	KINDS(WS_IO_UNLINK, "unlink"),     KINDS(WS_IO_RENAME, "rename"),     KINDS(WS_IO_MKDIR, "mkdir"),
	KINDS(WS_IO_RMDIR, "rmdir"),       KINDS(WS_IO_MMAP, "mmap"),         KINDS(WS_IO_WAIT, "wait"),
};

const char *ws_io_op_name(enum ws_io_op op)
{
	return ws_io_op_kind(op) + strlen(WS_EVENT_IO_PREFIX);
}

const char *ws_io_op_kind(enum ws_io_op op)
{
	return ws_io_layer_kind(WS_LAYER_POSIX, op);
}

enum ws_io_op ws_io_op_of_kind(const char *kind)
{
	return ws_io_layer_op(WS_LAYER_POSIX, kind);
}

const char *ws_io_layer_kind(enum ws_layer layer, enum ws_io_op op)
{
	return kinds[op][layer];
}

enum ws_io_op ws_io_layer_op(enum ws_layer layer, const char *kind)
{
	enum ws_io_op op = 0;
	while (op < WS_IO_OPS && strcmp(kind, kinds[op][layer]) != 0)
		op++;
	return op;
}

const char *ws_io_event_prefix(enum ws_layer layer)
{
	return layer == WS_LAYER_MPIIO ? WS_EVENT_MPIIO_PREFIX : WS_EVENT_IO_PREFIX;
}

const char *ws_io_totals_prefix(enum ws_layer layer)
{
	return layer == WS_LAYER_MPIIO ? WS_MPIIO_TOTALS_PREFIX : "";
}
