// Listing a process in /proc makes the kernel build an inode for it, which costs as much as trying a dozen
// pids' clocks. So pids are tried one after another wherever they lie close together, and the listing only
// bridges the gaps.
#include "record/node/census.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <time.h>
#include <unistd.h>

#include "model/model.h"
#include "record/node/task.h"
#include "record/node/text.h"

#define LISTING_BYTES 1024 // About 32 processes.
#define MISSES_A_FIND 8    // How many empty pids each process that is found pays for.
#define MOST_MISSES 32

// What one part of the listing showed.
struct stretch {
	pid_t first;
	pid_t last;
	unsigned count;
	off_t position; // In the listing, of the entry that comes next.
	off_t shift;    // The last entry's position less its pid.
	bool seekable;  // The shift was the same for the entry before, as Linux has it.
};

// The id that clock_getcpuclockid() gives, without its system call. A thread's id makes no valid clock.
static clockid_t process_clock(pid_t pid)
{
	enum {
		KIND_BITS = 3,
		SCHEDULER_TIME = 2
	};
	return (clockid_t)(~(unsigned)pid << KIND_BITS | SCHEDULER_TIME);
}

double ws_census_cpu_seconds(ws_files *files, pid_t pid)
{
	if (!ws_files_are_live(files)) {
		struct ws_task task;
		return ws_task_read(files, pid, &task) ? task.cpu_seconds : NAN;
	}
	struct timespec time;
	if (clock_gettime(process_clock(pid), &time) != 0)
		return NAN;
	return ws_seconds(time.tv_sec * WS_NS_PER_S + time.tv_nsec);
}

static bool count_in(ws_files *files, GArray *census, pid_t pid)
{
	struct ws_census_entry entry = { .pid = pid, .cpu_seconds = ws_census_cpu_seconds(files, pid) };
	if (isnan(entry.cpu_seconds))
		return false;
	g_array_append_val(census, entry);
	return true;
}

// Returns false at the end of the listing.
static bool list_some(ws_files *files, int folder, GArray *census, struct stretch *stretch)
{
	_Alignas(struct dirent64) char entries[LISTING_BYTES];
	ssize_t length = getdents64(folder, entries, sizeof(entries));
	for (ssize_t at = 0; at < length;) {
		char *name = entries + at + offsetof(struct dirent64, d_name);
		const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
		double number = ws_text_number(&name);
		if (number > 0) {
			pid_t pid = (pid_t)number;
			count_in(files, census, pid);
			stretch->first = stretch->count++ ? stretch->first : pid;
			stretch->last = pid;
			stretch->seekable = stretch->shift == stretch->position - pid;
			stretch->shift = stretch->position - pid;
		}
		stretch->position = entry->d_off;
		at += entry->d_reclen;
	}
	return length > 0;
}

static bool is_dense(const struct stretch *stretch)
{
	return stretch->count > 2 &&
	       (unsigned)(stretch->last - stretch->first) < stretch->count * MISSES_A_FIND;
}

// Returns the first pid that was not tried.
static pid_t try_pids_from(ws_files *files, GArray *census, pid_t pid)
{
	for (int misses_left = MOST_MISSES; misses_left > 0; pid++) {
		if (count_in(files, census, pid))
			misses_left = MIN(misses_left + MISSES_A_FIND, MOST_MISSES);
		else
			misses_left--;
	}
	return pid;
}

static GArray *take_live(ws_files *files)
{
	int folder = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0)
		return NULL;
	GArray *census = g_array_new(FALSE, FALSE, sizeof(struct ws_census_entry));
	struct stretch stretch = { 0 };
	while (list_some(files, folder, census, &stretch)) {
		if (stretch.seekable && is_dense(&stretch)) {
			pid_t next = try_pids_from(files, census, stretch.last + 1);
			stretch.position = lseek(folder, next + stretch.shift, SEEK_SET);
		}
		stretch.count = 0;
	}
	close(folder);
	return census;
}

GArray *ws_census_take(ws_files *files)
{
	if (ws_files_are_live(files))
		return take_live(files);
	g_autoptr(GArray) pids = ws_task_list(files, "proc");
	if (!pids)
		return NULL;
	GArray *census = g_array_new(FALSE, FALSE, sizeof(struct ws_census_entry));
	for (guint i = 0; i < pids->len; i++)
		count_in(files, census, g_array_index(pids, pid_t, i));
	return census;
}
