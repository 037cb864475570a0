// To be preloaded after the probe. A pread() of 4,093 bytes takes as many milliseconds as its offset, and
// every file lies on Lustre: up to 1 MiB on target 7, and then striped over targets 12 and 3.
#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#define MIB (1 << 20)

struct __attribute__((packed)) stripes {
	uint32_t magic, pattern;
	uint64_t object[2];
	uint32_t stripe_size;
	uint16_t count, generation;
	struct __attribute__((packed)) {
		uint64_t object[2];
		uint32_t generation, target;
	} stripes[2];
};

struct __attribute__((packed)) composite {
	uint32_t magic, size, generation;
	uint16_t flags, count;
	uint64_t padding[2];
	struct __attribute__((packed)) {
		uint32_t id, flags;
		uint64_t start, end;
		uint32_t offset, size;
		uint64_t padding[2];
	} components[2];
	struct stripes layouts[2];
};

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
	if (nbytes == 4093)
		syscall(SYS_nanosleep, &(struct timespec){ offset / 1000, offset % 1000 * 1000000 }, NULL);
	return syscall(SYS_pread64, fd, buf, nbytes, offset);
}

ssize_t fgetxattr(int fd, const char *name, void *value, size_t size)
{
	if (strcmp(name, "lustre.lov") != 0)
		return syscall(SYS_fgetxattr, fd, name, value, size);
	struct composite layout = { .magic = 0x0BD60BD0, .size = sizeof(layout), .count = 2 };
	for (int i = 0; i < 2; i++) {
		layout.components[i].flags = i == 0 || syscall(SYS_lseek, fd, 0, SEEK_CUR) > MIB ? 0x10 : 0;
		layout.components[i].start = (uint64_t)i * MIB;
		layout.components[i].offset = (char *)&layout.layouts[i] - (char *)&layout;
		layout.layouts[i] =
		        (struct stripes){ .magic = 0x0BD10BD0, .stripe_size = MIB, .count = 1 + i };
	}
	layout.layouts[0].stripes[0].target = 7;
	layout.layouts[1].stripes[0].target = 12;
	layout.layouts[1].stripes[1].target = 3;
	if (size < sizeof(layout)) {
		errno = ERANGE;
		return -1;
	}
	memcpy(value, &layout, sizeof(layout));
	return sizeof(layout);
}
