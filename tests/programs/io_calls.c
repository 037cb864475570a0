// One fixed series of calls on the file "data". It is built plain, fortified, and with 64-bit offsets.
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "known.h"

// Values that the compiler can't know make it call the fortified functions.
static volatile int read_only = O_RDONLY;
static volatile size_t ten = 10;

static void write_data(void)
{
	char text[100] = "";
	struct iovec parts[] = { { text, 3 }, { text, 4 } };
	int file = creat("data", 0600);
	CHECK(write(file, text, 100) == 100);
	CHECK(pwrite(file, text, 20, 4096) == 20);
	CHECK(writev(file, parts, 2) == 7);
	CHECK(pwritev(file, parts, 2, 200) == 7);
	CHECK(pwritev2(file, parts, 2, -1, 0) == 7);
	CHECK(read(file, text, ten) == -1);
	CHECK(fsync(file) == 0);
	CHECK(ftruncate(file, 5000) == 0);
	CHECK(posix_fallocate(file, 0, 6000) == 0);
	CHECK(close(file) == 0);
}

static void read_data(void)
{
	char text[100];
	struct iovec parts[] = { { text, 3 }, { text, 4 } };
	struct stat status;
	int file = openat(AT_FDCWD, "data", read_only);
	CHECK(read(file, text, ten) == 10);
	CHECK(pread(file, text, ten, 5995) == 5);
	CHECK(lseek(file, 40, SEEK_CUR) == 50);
	CHECK(readv(file, parts, 2) == 7);
	CHECK(preadv(file, parts, 2, 1) == 7);
	CHECK(fstat(file, &status) == 0);
	CHECK(mmap(NULL, 1000, PROT_READ, MAP_SHARED, file, 4096) != MAP_FAILED);

	int copy = open("copy", O_WRONLY | O_CREAT, 0600);
	off_t offset = 1000;
	CHECK(sendfile(copy, file, &offset, 30) == 30);
	CHECK(copy_file_range(file, NULL, copy, NULL, 40, 0) == 40);
	CHECK(close(copy) == 0 && close(file) == 0);
}

int main(void)
{
	struct stat status;
	write_data();
	read_data();
	CHECK(stat("data", &status) == 0);
	CHECK(rename("data", "renamed") == 0);
	CHECK(open("data", read_only) == -1);
	CHECK(unlink("renamed") == 0 && unlink("copy") == 0);
	char temporary[] = "temporary.XXXXXX";
	CHECK(write(mkstemp(temporary), "abc", 3) == 3 && unlink(temporary) == 0);
	CHECK(mkdir("folder", 0700) == 0 && rmdir("folder") == 0);
	return 0;
}
