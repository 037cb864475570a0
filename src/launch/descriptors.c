#include "launch/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

void ws_descriptors_hold_standard(void)
{
	int descriptor = 0;
	while (descriptor >= 0 && descriptor <= STDERR_FILENO)
		descriptor = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (descriptor >= 0)
		close(descriptor);
}

static bool is_among(int descriptor, const int *kept, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (kept[i] == descriptor)
			return true;
	}
	return false;
}

void ws_descriptors_keep_only(const int *kept, size_t count)
{
	DIR *folder = opendir("/proc/self/fd");
	if (!folder)
		return;
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		int descriptor = (int)strtol(entry->d_name, NULL, 10);
		bool is_ours = descriptor == dirfd(folder) || descriptor == null;
		if (entry->d_name[0] == '.' || is_ours || is_among(descriptor, kept, count))
			continue;
		if (descriptor <= STDERR_FILENO)
			dup2(null, descriptor);
		else
			close(descriptor);
	}
	close(null);
	closedir(folder);
}
