#include "probe/core/sys.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "probe/core/spool.h"

void *ws_sys_map(size_t size, int flags, int descriptor)
{
	long address = ws_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, flags, descriptor, 0);
	return address < 0 ? NULL : (void *)address;
}

void *ws_sys_map_unforked(size_t size)
{
	void *memory = ws_sys_map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	return memory && ws_syscall(SYS_madvise, memory, size, MADV_WIPEONFORK) == 0 ? memory : NULL;
}

WS_SELDOM int64_t ws_sys_clock(clockid_t clock)
{
	// Not through libc: tools such as faketime replace clock_gettime().
	struct timespec now = { 0 };
	if (ws_syscall(SYS_clock_gettime, clock, &now) < 0)
		return -1;
	return now.tv_sec * WS_BILLION + now.tv_nsec;
}

int64_t ws_sys_thread_clock(int tid, enum ws_thread_clock clock)
{
	// This is how the kernel numbers them; libc offers only the exact one.
	enum {
		PER_THREAD = 4
	};
	return ws_sys_clock((clockid_t)(~(unsigned)tid << 3 | PER_THREAD | clock));
}

void ws_sys_read_file(const char *path, char *text, size_t size)
{
	text[0] = '\0';
	long file = ws_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return;
	long length = ws_syscall(SYS_read, file, text, size - 1);
	ws_syscall(SYS_close, file);
	text[length > 0 ? length : 0] = '\0';
	ws_spool_count_other(WS_IO_READ, length);
}

char *ws_sys_put_number(char *text, uint64_t number)
{
	char *end = text + 1;
	for (uint64_t rest = number / 10; rest; rest /= 10)
		end++;
	*end = '\0';
	for (char *digit = end; digit > text; number /= 10)
		*--digit = (char)('0' + number % 10);
	return end;
}

int64_t ws_sys_take_number(const char **text)
{
	const char *next = *text;
	while (*next == ' ' || *next == '\t')
		next++;
	int64_t number = 0;
	for (; *next >= '0' && *next <= '9'; next++)
		number = number * 10 + (*next - '0');
	*text = next;
	return number;
}
