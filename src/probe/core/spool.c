#include "probe/core/spool.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "probe/core/sys.h"

// Enough when the cells carry no samples, and little enough not to matter under a limit on address space.
#define FEW_CELLS 128

#define FOLDER_LENGTH 512
#define PATH_LENGTH (FOLDER_LENGTH + 64)
#define MOST_PAGES                                                                                           \
	((WS_SPOOL_CELLS_OFFSET + (size_t)WS_SPOOL_MOST_CELLS * WS_SPOOL_CELL_SIZE) / WS_SPOOL_PAGE)

// The kernel zeroes this in every child, also one made by a bare clone(), so none writes to its parent's
// file.
struct own {
	struct ws_spool_header *header;
	_Atomic uint32_t next_slot;
	_Atomic uint8_t reserved_pages[MOST_PAGES];
};

static struct own *own;
static struct ws_spool_node *node;
static char folder[FOLDER_LENGTH];
static bool without_perf;

static struct ws_spool_node *map_node_file(void)
{
	char path[PATH_LENGTH];
	stpcpy(stpcpy(path, folder), "/" WS_SPOOL_NODE_FILE);
	long file = ws_syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
	if (file < 0)
		return NULL;
	struct ws_spool_node *mapped = ws_sys_map(sizeof(*mapped), MAP_SHARED, (int)file);
	ws_syscall(SYS_close, file);
	return mapped;
}

static bool shares_pid_namespace(void)
{
	struct stat status = { 0 };
	ws_syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status, 0);
	return status.st_ino == node->pid_namespace;
}

static bool shares_host(void)
{
	struct utsname system = { 0 };
	ws_syscall(SYS_uname, &system);
	return strcmp(system.nodename, node->host) == 0;
}

bool ws_spool_join(void)
{
	const char *path = getenv(WS_SPOOL_VARIABLE);
	if (!path || strlen(path) >= sizeof(folder))
		return false;
	stpcpy(folder, path);
	node = map_node_file();
	if (!node || node->magic != WS_SPOOL_MAGIC || !shares_host())
		return false;
	without_perf = getenv(WS_NO_PERF_VARIABLE) != NULL;

	struct own *mapped = ws_sys_map(sizeof(*mapped), MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (!mapped || ws_syscall(SYS_madvise, mapped, sizeof(*mapped), MADV_WIPEONFORK) < 0)
		return false;
	own = mapped;
	return true;
}

struct ws_spool_node *ws_spool_node(void)
{
	return node;
}

bool ws_spool_is_without_perf(void)
{
	return without_perf;
}

struct ws_spool_header *ws_spool_header(void)
{
	return own ? own->header : NULL;
}

// Give a page of the sparse file its memory. A store to it would raise SIGBUS on a full file system; a system
// call that writes to it fails instead. Adding 0 to a futex is such a write, and changes nothing.
static bool reserve_page(struct ws_spool_header *header, size_t page)
{
	if (own->reserved_pages[page])
		return true;
	if (node->budget < WS_SPOOL_PAGE)
		return false;

	enum {
		WAKE_OP_PRIVATE = 5 | 128,
		ADD_ZERO = 1 << 28,
	};
	uint32_t unused = 0;
	char *address = (char *)header + page * WS_SPOOL_PAGE;
	if (ws_syscall(SYS_futex, &unused, WAKE_OP_PRIVATE, 0, 0, address, ADD_ZERO) < 0)
		return false;
	if (!atomic_exchange(&own->reserved_pages[page], 1)) {
		node->budget -= WS_SPOOL_PAGE;
		header->reserved += WS_SPOOL_PAGE;
	}
	return true;
}

static bool reserve(struct ws_spool_header *header, const void *start, size_t size)
{
	size_t offset = (const char *)start - (const char *)header;
	for (size_t page = offset / WS_SPOOL_PAGE; page <= (offset + size - 1) / WS_SPOOL_PAGE; page++) {
		if (!reserve_page(header, page))
			return false;
	}
	return true;
}

static rlim_t limit_of(int resource)
{
	struct rlimit limit = { 0 };
	ws_syscall(SYS_prlimit64, 0, resource, NULL, &limit);
	return limit.rlim_cur;
}

static struct ws_spool_header *create_file(const char *path, uint64_t size)
{
	// Past this limit ftruncate() would raise SIGXFSZ.
	if (limit_of(RLIMIT_FSIZE) < size)
		return NULL;
	long file = ws_syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file < 0)
		return NULL;
	ws_syscall(SYS_fchmod, file, 0600); // Whatever the job's umask.
	bool sized = ws_syscall(SYS_ftruncate, file, size) == 0;
	struct ws_spool_header *header = sized ? ws_sys_map(size, MAP_SHARED, (int)file) : NULL;
	ws_syscall(SYS_close, file);

	if (header && reserve_page(header, 0)) {
		ws_syscall(SYS_madvise, header, size, MADV_DONTFORK);
		ws_syscall(SYS_madvise, header, size, MADV_DONTDUMP);
		return header;
	}
	if (header)
		ws_syscall(SYS_munmap, header, size);
	ws_syscall(SYS_unlinkat, AT_FDCWD, path, 0);
	return NULL;
}

bool ws_spool_open(bool forked, int64_t birth, int parent)
{
	if (!own || !shares_pid_namespace())
		return false;

	int pid = (int)ws_syscall(SYS_getpid);
	int64_t start = ws_sys_clock(CLOCK_MONOTONIC);
	char path[PATH_LENGTH];
	char *end = stpcpy(stpcpy(path, folder), "/" WS_SPOOL_PROCESS_PREFIX);
	end = stpcpy(ws_sys_put_number(end, pid), ".");
	ws_sys_put_number(end, start);

	bool roomy = without_perf && node->period && limit_of(RLIMIT_AS) == RLIM_INFINITY;
	uint32_t cells = roomy ? WS_SPOOL_MOST_CELLS : FEW_CELLS;
	struct ws_spool_header *header = create_file(path, ws_spool_size(cells));
	if (!header) {
		node->dropped++;
		return false;
	}
	header->pid = pid;
	header->parent = parent;
	header->birth = birth;
	header->start = start;
	header->forked = forked;
	header->cells = cells;
	header->magic = WS_SPOOL_MAGIC;
	own->header = header;
	return true;
}

static void raise_mark(_Atomic uint32_t *mark, uint32_t value)
{
	uint32_t seen = *mark;
	while (seen < value && !atomic_compare_exchange_weak(mark, &seen, value))
		continue;
}

static bool try_slot(struct ws_spool_header *header, uint32_t index)
{
	uint32_t expected = WS_SLOT_FREE;
	return atomic_compare_exchange_strong(&ws_spool_slot(header, index)->state, &expected,
	                                      WS_SLOT_CLAIMED);
}

// The recorder frees slots in the order that they were taken, so the one after the latest is the likeliest.
static int find_slot(struct ws_spool_header *header)
{
	uint32_t used = header->slots_used;
	uint32_t first = own->next_slot;
	for (uint32_t step = 0; step < used; step++) {
		uint32_t index = (first + step) % used;
		if (ws_spool_slot(header, index)->state == WS_SLOT_FREE && try_slot(header, index))
			return (int)index;
	}

	// Growing by many leaves free slots for the next threads to find at once.
	enum {
		GROWTH = WS_SPOOL_PAGE / sizeof(struct ws_spool_slot)
	};
	for (uint32_t index = used; index < WS_SPOOL_SLOTS; index++) {
		uint32_t end = index + GROWTH < WS_SPOOL_SLOTS ? index + GROWTH : WS_SPOOL_SLOTS;
		if (!reserve(header, ws_spool_slot(header, index),
		             (end - index) * sizeof(struct ws_spool_slot)))
			break;
		raise_mark(&header->slots_used, end);
		if (try_slot(header, index))
			return (int)index;
	}
	return -1;
}

struct ws_spool_slot *ws_spool_claim_slot(void)
{
	struct ws_spool_header *header = ws_spool_header();
	if (!header)
		return NULL;
	int index = find_slot(header);
	if (index < 0) {
		node->dropped++;
		return NULL;
	}
	own->next_slot = index + 1;
	struct ws_spool_slot *slot = ws_spool_slot(header, index);
	size_t kept = offsetof(struct ws_spool_slot, tid);
	memset((char *)slot + kept, 0, sizeof(*slot) - kept);
	return slot;
}

struct ws_record *ws_spool_begin(enum ws_record_type type, uint32_t size)
{
	struct ws_spool_header *header = ws_spool_header();
	if (!header)
		return NULL;

	// The lowest free cell, so that few are ever given memory.
	for (uint32_t index = 0; index < header->cells; index++) {
		uint8_t expected = WS_CELL_FREE;
		if (header->cell_states[index] != WS_CELL_FREE ||
		    !atomic_compare_exchange_strong(&header->cell_states[index], &expected, WS_CELL_CLAIMED))
			continue;

		struct ws_record *record = ws_spool_cell(header, index);
		if (!reserve(header, record, sizeof(*record) + size)) {
			header->cell_states[index] = WS_CELL_FREE;
			break;
		}
		raise_mark(&header->cells_used, index + 1);
		*record = (struct ws_record){
			.type = type,
			.size = size,
			.epoch = header->epoch,
			.time = ws_sys_clock(CLOCK_MONOTONIC),
		};
		return record;
	}
	node->dropped++;
	return NULL;
}

void ws_spool_commit(struct ws_record *record)
{
	struct ws_spool_header *header = own->header;
	size_t index = ((char *)record - (char *)ws_spool_cell(header, 0)) / WS_SPOOL_CELL_SIZE;
	header->cell_states[index] = WS_CELL_FULL;
}
