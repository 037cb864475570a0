// MPI-IO. Its operations also go into the log of I/O, as a layer of their own.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "probe/io/log.h"
#include "probe/io/names.h"
#include "probe/io/state.h"
#include "probe/mpi/requests.h"
#include "probe/mpi/shapes.h"

struct file {
	struct ws_mpi_scope scope;
	uint64_t name; // As the log of I/O knows it.
	bool has_offsets;

	// In a view with gaps, libraries find a place by walking over all the pieces before it.
	bool has_gaps;
	bool has_used_view;

	// The split collective that is under way, if the start isn't 0.
	int64_t split_start;
	struct ws_mpi_transfer split;
	struct ws_mpi_part split_part;
};

static struct file *file_at(const struct ws_mpi_call *call, enum ws_mpi_role role)
{
	// Fortran's handle is unchecked as yet, but both families give a null handle for a bad one.
	if (ws_mpi_is_fortran(call) && !ws_mpi.from_fortran[WS_HANDLE_FILE])
		return NULL;
	if (role == WS_ROLE_OLD_SCOPE && !ws_mpi_pointer(call, role))
		return NULL;
	ws_mpi_handle handle = role == WS_ROLE_SCOPE ? ws_mpi_handle_of(call, role, WS_HANDLE_FILE)
	                                             : ws_mpi_handle_at(call, role, WS_HANDLE_FILE, 0);
	return (struct file *)ws_mpi_scope_find(WS_HANDLE_FILE, handle);
}

static int error_number(int error)
{
	int class = 0;
	if (!error || !WS_MPI_ASK(Error_class, error, &class))
		return error ? EIO : 0;
	for (int i = 0; i < WS_MPI_FILE_ERRORS; i++) {
		if (ws_mpi.abi.file_errors[i].class == class)
			return ws_mpi.abi.file_errors[i].number;
	}
	return EIO;
}

static struct ws_io_operation operation_of(const struct ws_mpi_call *call, enum ws_io_op op, uint64_t name)
{
	return (struct ws_io_operation){
		.op = op,
		.error = error_number(call->error),
		.flags = WS_IO_OF_MPI,
		.file = name,
		.start = call->start,
		.end = call->end,
		.offset = WS_IO_NONE,
		.bytes = WS_IO_NONE,
	};
}

static void record(const struct ws_mpi_call *call, const struct ws_io_operation *operation)
{
	if (!call->is_void && ws_io_is_on())
		ws_log_append(operation);
}

static void join_if_collective(struct ws_mpi_call *call, struct ws_mpi_scope *scope, int64_t bytes)
{
	if (call->signature->class == WS_MPI_FILE_ALL && !call->error)
		ws_mpi_scope_join(call, scope, -1, bytes);
}

// A prefix such as "lustre:" chooses a driver.
static const char *without_driver(const char *path)
{
	size_t length = strcspn(path, ":/");
	return path[length] == ':' && length > 1 ? path + length + 1 : path;
}

// Fortran's has no end but its length, and is padded with blanks. NULL if there is none.
static const char *path_of(const struct ws_mpi_call *call)
{
	const char *text = ws_mpi_pointer(call, WS_ROLE_PATH);
	if (!text || !ws_mpi_is_fortran(call))
		return text;
	size_t length = (uint32_t)call->words[ws_mpi_word_of(call->signature->fortran_error + 1)];
	for (; length > 0 && *text == ' '; length--)
		text++;
	while (length > 0 && text[length - 1] == ' ')
		length--;
	struct ws_mpi_memory *scratch = &call->thread->scratch;
	if (length >= PATH_MAX || (scratch->size < PATH_MAX && !ws_mpi_memory_renew(scratch, PATH_MAX)))
		return NULL;
	*(char *)mempcpy(scratch->start, text, length) = '\0';
	return scratch->start;
}

static void record_on_path(const struct ws_mpi_call *call, enum ws_io_op op)
{
	if (call->is_void || !ws_io_is_on())
		return;
	const char *path = path_of(call);
	struct ws_io_operation operation = operation_of(call, op, WS_IO_NAMELESS_FILE);
	ws_names_append(&operation, (struct ws_typed_path){ AT_FDCWD, path ? without_driver(path) : NULL },
	                NULL);
}

// By asking the kernel, so that it is the file that the POSIX calls below are on.
static uint64_t name_of(const char *path)
{
	if (!path || !ws_io_is_on())
		return WS_IO_NAMELESS_FILE;
	long descriptor = ws_syscall(SYS_openat, AT_FDCWD, path, O_PATH | O_CLOEXEC);
	if (descriptor < 0)
		descriptor = ws_syscall(SYS_openat, AT_FDCWD, without_driver(path), O_PATH | O_CLOEXEC);
	if (descriptor < 0)
		return WS_IO_NAMELESS_FILE;
	struct ws_file_facts facts = ws_names_of_descriptor((int)descriptor);
	ws_syscall(SYS_close, descriptor);
	return facts.file == WS_IO_NO_FILE ? WS_IO_NAMELESS_FILE : facts.file;
}

void ws_mpi_open(struct ws_mpi_call *call)
{
	if (!ws_mpi_make(call)) {
		record_on_path(call, WS_IO_OPEN);
		return;
	}
	struct ws_mpi_scope *parent = ws_mpi_scope_of(call);
	ws_mpi_scope_join(call, parent, -1, 0);
	if (!parent || (ws_mpi_is_fortran(call) && !ws_mpi.from_fortran[WS_HANDLE_FILE]))
		return;
	ws_mpi_handle handle = ws_mpi_handle_at(call, WS_ROLE_NEW_SCOPE, WS_HANDLE_FILE, 0);
	struct file *file = ws_mpi_handles_get(WS_HANDLE_FILE, handle, sizeof(*file));
	if (!file)
		return;
	file->name = name_of(path_of(call));
	file->has_offsets = ws_io_is_on() && ws_mpi.queries[WS_QUERY_File_get_position] &&
	                    ws_mpi.queries[WS_QUERY_File_get_byte_offset] &&
	                    !(ws_mpi_integer(call, WS_ROLE_MODE) & ws_mpi.abi.sequential_mode);
	file->has_gaps = false;
	file->split_start = 0;
	ws_mpi_scope_enter(&file->scope, handle, (struct ws_mpi_origin){ .parent = parent, .is_copy = true });
	struct ws_io_operation operation = operation_of(call, WS_IO_OPEN, file->name);
	record(call, &operation);
}

void ws_mpi_close(struct ws_mpi_call *call)
{
	// Before the call, after which another thread may be given the handle.
	struct file *file = file_at(call, WS_ROLE_OLD_SCOPE);
	if (!file) {
		ws_mpi_make(call);
		return;
	}
	uint64_t name = file->name;
	struct ws_mpi_scope last = { .number = file->scope.number, .sequence = file->scope.sequence };
	file->scope.state = WS_SCOPE_UNKNOWN;
	ws_mpi_make(call);
	join_if_collective(call, &last, 0);
	struct ws_io_operation operation = operation_of(call, WS_IO_CLOSE, name);
	record(call, &operation);
}

void ws_mpi_delete(struct ws_mpi_call *call)
{
	ws_mpi_make(call);
	record_on_path(call, WS_IO_UNLINK);
}

void ws_mpi_use_file(struct ws_mpi_call *call)
{
	static const uint8_t ops[] = {
		[WS_SHAPE_SYNC] = WS_IO_SYNC,         [WS_SHAPE_TRUNCATE] = WS_IO_TRUNCATE,
		[WS_SHAPE_ALLOCATE] = WS_IO_ALLOCATE, [WS_SHAPE_STAT] = WS_IO_STAT,
		[WS_SHAPE_SEEK] = WS_IO_SEEK,
	};
	ws_mpi_make(call);
	struct file *file = file_at(call, WS_ROLE_SCOPE);
	if (!file)
		return;
	file->has_used_view |= call->signature->shape == WS_SHAPE_SEEK;
	join_if_collective(call, &file->scope, 0);
	struct ws_io_operation operation = operation_of(call, ops[call->signature->shape], file->name);
	if (ws_mpi_has(call, WS_ROLE_OFFSET) && !call->error)
		operation.bytes = ws_mpi_offset(call);
	record(call, &operation);
}

static bool is_dense(ws_mpi_handle type)
{
	int64_t start = 0;
	int64_t extent = 0;
	int64_t size = ws_mpi_bytes_in(1, type);
	return size > 0 && WS_MPI_ASK(Type_get_extent_x, type, &start, &extent) && start == 0 &&
	       extent == size;
}

void ws_mpi_set_view(struct ws_mpi_call *call)
{
	struct file *file = ws_mpi_make(call) ? file_at(call, WS_ROLE_SCOPE) : NULL;
	if (!file)
		return;
	file->has_gaps = !is_dense(ws_mpi_handle_of(call, WS_ROLE_TYPE, WS_HANDLE_TYPE));
	file->has_used_view = false;
	join_if_collective(call, &file->scope, 0);
}

static void record_transfer(const struct ws_mpi_call *call, const struct ws_mpi_transfer *transfer,
                            int64_t start, unsigned flags)
{
	struct ws_io_operation operation = operation_of(call, transfer->op, transfer->file);
	operation.start = start;
	operation.flags |= flags;
	operation.offset = transfer->offset;
	operation.bytes = transfer->bytes;
	record(call, &operation);
}

WS_SELDOM void ws_mpi_end_transfer(struct ws_mpi_call call, const struct ws_mpi_transfer *transfer,
                                   int64_t start)
{
	record_transfer(&call, transfer, start, WS_IO_ASYNC);
}

// In the units of the file's view, or -1. A rank with no data may have a view that libraries can't place.
static int64_t position_before(const struct ws_mpi_call *call, struct file *file, enum ws_mpi_side side)
{
	if (!file || !file->has_offsets || call->signature->shares_position || ws_mpi_count(call, side) <= 0)
		return -1;
	if (file->has_gaps && file->has_used_view)
		return -1;
	file->has_used_view = true;
	if (ws_mpi_has(call, WS_ROLE_OFFSET))
		return ws_mpi_offset(call);
	int64_t position = -1;
	return WS_MPI_ASK(File_get_position, file->scope.handle, &position) ? position : -1;
}

static int64_t byte_offset(const struct file *file, int64_t position)
{
	int64_t offset = WS_IO_NONE;
	if (position < 0 || !WS_MPI_ASK(File_get_byte_offset, file->scope.handle, position, &offset))
		return WS_IO_NONE;
	return offset < 0 ? WS_IO_NONE : offset;
}

// A read may meet the end of the file.
static int64_t bytes_moved(const struct ws_mpi_call *call, enum ws_mpi_side side, const void *status)
{
	int64_t asked = ws_mpi_bytes(call, side);
	struct ws_mpi_status facts = { .bytes = asked };
	if (status)
		ws_mpi.abi.read_status(status, &facts);
	return facts.bytes >= 0 && facts.bytes < asked ? facts.bytes : asked;
}

static void follow_transfer(struct ws_mpi_call *call, struct file *file,
                            const struct ws_mpi_transfer *transfer)
{
	bool is_collective = call->signature->class == WS_MPI_FILE_ALL;
	struct ws_mpi_part part = { file->scope.number, -1, -1, transfer->bytes };
	if (is_collective)
		part = ws_mpi_scope_next(&file->scope, -1, transfer->bytes);

	bool goes_on = !ws_mpi_has(call, WS_ROLE_STATUS);
	if (ws_mpi_has(call, WS_ROLE_REQUEST)) {
		struct ws_mpi_request *request = ws_mpi_request_add(call);
		goes_on = request != NULL;
		if (request) {
			request->is_collective = is_collective;
			request->moves_data = true;
			request->out = part;
			request->transfer = *transfer;
		}
	} else if (goes_on) {
		file->split_start = call->start;
		file->split = *transfer;
		file->split_part = part;
	}
	if (!goes_on)
		record_transfer(call, transfer, call->start, 0);
	unsigned type = WS_MPI_RECORD_COLLECTIVE | (goes_on ? 0 : WS_MPI_AND_DONE);
	ws_mpi_trace_part(call, is_collective ? type : WS_MPI_RECORD_DETAIL, &part);
}

void ws_mpi_move_data(struct ws_mpi_call *call)
{
	bool reads = call->signature->shape == WS_SHAPE_READ;
	enum ws_mpi_side side = reads ? WS_MPI_IN : WS_MPI_OUT;
	struct file *file = file_at(call, WS_ROLE_SCOPE);
	int64_t position = position_before(call, file, side);
	struct ws_mpi_spare_status spare;
	const void *status =
	        reads && ws_mpi_has(call, WS_ROLE_STATUS) ? ws_mpi_catch_status(call, &spare) : NULL;
	struct ws_mpi_transfer transfer = {
		.op = reads ? WS_IO_READ : WS_IO_WRITE,
		.file = file ? file->name : WS_IO_NAMELESS_FILE,
		.offset = WS_IO_NONE,
		.bytes = WS_IO_NONE,
	};
	if (ws_mpi_make(call)) {
		transfer.bytes = bytes_moved(call, side, status);
		ws_mpi_count_message(call->site, reads ? -1 : transfer.bytes, reads ? transfer.bytes : -1);
	}
	if (!file || transfer.bytes < 0) {
		record_transfer(call, &transfer, call->start, 0);
		return;
	}
	int saved_errno = errno;
	transfer.offset = transfer.bytes > 0 ? byte_offset(file, position) : WS_IO_NONE;
	errno = saved_errno;
	follow_transfer(call, file, &transfer);
}

void ws_mpi_end_split(struct ws_mpi_call *call)
{
	ws_mpi_make(call);
	struct file *file = file_at(call, WS_ROLE_SCOPE);
	if (!file || !file->split_start)
		return;
	ws_mpi_end_transfer(*call, &file->split, file->split_start);
	ws_mpi_trace_earlier_part(call, WS_MPI_RECORD_COLLECTIVE_DONE, &file->split_part, file->split_start);
	file->split_start = 0;
}
