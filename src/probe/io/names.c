// Paths are read straight into the log, since a signal handler's stack may have no room for one.
#include "probe/io/names.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "probe/core/spool.h"
#include "probe/core/sys.h"
#include "probe/io/log.h"

#define DELETED " (deleted)"
#define TEXT_ROOM (sizeof(struct ws_io_text) + PATH_MAX)
#define OTHER_DEVICES 8

static char *body_of(const struct ws_log *log)
{
	return (char *)log->next + sizeof(struct ws_io_text);
}

static void put_text(struct ws_log *log, enum ws_io_text_kind kind, struct ws_io_text text)
{
	text.tag = WS_IO_OP_BITS | kind << 4;
	memcpy(log->next, &text, sizeof(text));
	log->next += sizeof(text) + text.size;
}

static long read_link(int descriptor, char *text, size_t size)
{
	char path[48];
	ws_sys_put_number(stpcpy(path, "/proc/thread-self/fd/"), descriptor);
	return ws_syscall(SYS_readlinkat, AT_FDCWD, path, text, size);
}

// A plain fstat() would have a network file system ask its servers for the size.
static bool read_status(int descriptor, struct statx *status)
{
	long result = ws_syscall(SYS_statx, descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
	                         STATX_TYPE | STATX_NLINK, status);
	struct stat plain;
	if (result == 0 || result == -EBADF || ws_syscall(SYS_fstat, descriptor, &plain) < 0)
		return result == 0;
	*status = (struct statx){
		.stx_mode = plain.st_mode,
		.stx_nlink = plain.st_nlink,
		.stx_blksize = plain.st_blksize,
		.stx_rdev_major = major(plain.st_rdev),
		.stx_dev_major = major(plain.st_dev),
		.stx_dev_minor = minor(plain.st_dev),
	};
	return true;
}

// By the kernel's list of devices: asking would mean an ioctl() on one that may take it for something else.
static bool is_terminal(unsigned major)
{
	return (major >= 2 && major <= 5) || (major >= 128 && major <= 143) || major == 166 || major == 188 ||
	       major == 204 || major == 229;
}

static enum ws_file_kind kind_of(const struct statx *status)
{
	if (S_ISREG(status->stx_mode) || S_ISBLK(status->stx_mode))
		return WS_FILE_PLACED;
	if (S_ISDIR(status->stx_mode) || S_ISLNK(status->stx_mode))
		return WS_FILE_UNPLACED;
	return S_ISCHR(status->stx_mode) && !is_terminal(status->stx_rdev_major) ? WS_FILE_UNPLACED
	                                                                         : WS_FILE_NONE;
}

static bool starts_with(const char *text, long length, const char *start)
{
	return length >= (long)strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

static void notice_uring(int descriptor)
{
	char name[32];
	if (starts_with(name, read_link(descriptor, name, sizeof(name)), "anon_inode:[io_uring]"))
		ws_spool_header()->io.remarks |= WS_IO_SAW_URING;
}

static void put_name(struct ws_log *log, int descriptor, const struct statx *status,
                     struct ws_file_facts *facts)
{
	char *path = body_of(log);
	long length = read_link(descriptor, path, PATH_MAX);
	if (length <= 0)
		return;
	if (path[0] != '/' || starts_with(path, length, "/memfd:")) {
		facts->kind = WS_FILE_NONE;
		return;
	}
	long stem = length - (long)strlen(DELETED);
	if (status->stx_nlink == 0 && stem > 0 && starts_with(path + stem, length - stem, DELETED))
		length = stem;
	facts->file = ws_io_hash(path, length);
	struct ws_io_text text = { .size = length,
		                   .block_size = status->stx_blksize,
		                   .device = facts->device,
		                   .file = facts->file };
	put_text(log, WS_IO_TEXT_NAME, text);
}

struct ws_file_facts ws_names_of_descriptor(int descriptor)
{
	struct statx status;
	if (!read_status(descriptor, &status))
		return (struct ws_file_facts){ .kind = WS_FILE_UNKNOWN };
	struct ws_file_facts facts = {
		.kind = kind_of(&status),
		.file = WS_IO_NAMELESS_FILE,
		.device = makedev(status.stx_dev_major, status.stx_dev_minor),
	};
	struct ws_log *log = facts.kind == WS_FILE_NONE ? NULL : ws_log_take(TEXT_ROOM);
	if (log) {
		put_name(log, descriptor, &status, &facts);
		ws_log_commit(log);
	}
	if (facts.kind == WS_FILE_NONE && !S_ISSOCK(status.stx_mode) && !S_ISFIFO(status.stx_mode))
		notice_uring(descriptor);
	return facts;
}

static long read_folder(int folder, char *text)
{
	if (folder == AT_FDCWD)
		return ws_syscall(SYS_getcwd, text, PATH_MAX) - 1;
	return folder < 0 ? -1 : read_link(folder, text, PATH_MAX);
}

// The text is empty if the folder is unknown.
static void put_typed(struct ws_log *log, struct ws_typed_path typed, size_t length)
{
	char *text = body_of(log);
	long start = 0;
	if (typed.path[0] != '/') {
		start = read_folder(typed.folder, text);
		if (start <= 0 || text[0] != '/') {
			put_text(log, WS_IO_TEXT_TYPED, (struct ws_io_text){ 0 });
			return;
		}
		text[start++] = '/';
	}
	memcpy(text + start, typed.path, length);
	put_text(log, WS_IO_TEXT_TYPED, (struct ws_io_text){ .size = start + length });
}

// A call can fail before the kernel has looked at its path. This one reads a word, and then refuses to act.
static bool can_read(const char *path, int error)
{
	const int no_action = -1;
	uintptr_t word = (uintptr_t)path / sizeof(uint64_t) * sizeof(uint64_t);
	if (!word || error == EFAULT)
		return false;
	return !error || ws_syscall(SYS_rt_sigprocmask, no_action, word, NULL, sizeof(uint64_t)) != -EFAULT;
}

void ws_names_append(struct ws_io_operation *operation, struct ws_typed_path path,
                     const struct ws_typed_path *new_path)
{
	int error = operation->error;
	bool is_readable = can_read(path.path, error) && (!new_path || can_read(new_path->path, error));
	size_t length = is_readable ? strnlen(path.path, PATH_MAX) : 0;
	size_t new_length = is_readable && new_path ? strnlen(new_path->path, PATH_MAX) : 0;
	size_t room = TEXT_ROOM + 1 + length + (new_path ? TEXT_ROOM + 1 + new_length : 0);
	struct ws_log *log = is_readable ? ws_log_take(room + WS_IO_LONGEST_OPERATION) : NULL;
	if (!log) {
		operation->file = WS_IO_NAMELESS_FILE;
		ws_log_append(operation);
		return;
	}
	if (new_path)
		put_typed(log, *new_path, new_length);
	put_typed(log, path, length);
	operation->file = WS_IO_TYPED_FILE;
	ws_log_put(log, operation);
	ws_log_commit(log);
	ws_log_leave();
}

// Returns an error number.
static int put_layout(int descriptor, uint64_t file, size_t room)
{
	struct ws_log *log = ws_log_take(sizeof(struct ws_io_text) + room);
	if (!log)
		return 0;
	int saved_errno = errno;
	ssize_t size = fgetxattr(descriptor, "lustre.lov", body_of(log), room);
	int error = size < 0 ? errno : 0;
	errno = saved_errno;
	if (size > 0)
		put_text(log, WS_IO_TEXT_LAYOUT, (struct ws_io_text){ .size = size, .file = file });
	ws_log_commit(log);
	return error;
}

WS_SELDOM bool ws_names_note_layout(int descriptor, const struct ws_file_facts *facts)
{
	static _Atomic uint64_t other_devices[OTHER_DEVICES];
	static _Atomic unsigned replaced;
	for (int i = 0; i < OTHER_DEVICES; i++) {
		if (other_devices[i] == facts->device)
			return false;
	}
	int error = put_layout(descriptor, facts->file, PATH_MAX);
	if (error == ERANGE)
		error = put_layout(descriptor, facts->file, WS_IO_CHUNK_ROOM - sizeof(struct ws_io_text));
	if (error == EOPNOTSUPP)
		other_devices[replaced++ % OTHER_DEVICES] = facts->device;
	return error != EOPNOTSUPP;
}
