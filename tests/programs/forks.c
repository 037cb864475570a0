// forks MIB COUNT: with that much memory touched, forks COUNT children while threads allocate and write.
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "known.h"

static _Atomic int finished;

static void *churn(void *unused)
{
	FILE *sink = fopen("/dev/null", "w");
	for (size_t size = 1; !finished; size = size * 7 % 100003) {
		char *block = calloc(size, 1);
		fwrite(block, 1, size, sink);
		free(block);
	}
	fclose(sink);
	return unused;
}

int main(int argc, char **argv)
{
	CHECK(argc == 3);
	size_t size = (size_t)strtol(argv[1], NULL, 10) << 20;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(memory != MAP_FAILED);
	madvise(memory, size, MADV_NOHUGEPAGE);
	memset(memory, 1, size);

	pthread_t threads[2];
	for (int i = 0; i < 2; i++)
		CHECK(pthread_create(&threads[i], NULL, churn, NULL) == 0);
	for (long i = strtol(argv[2], NULL, 10); i > 0; i--) {
		pid_t child = fork();
		if (child == 0)
			_exit(open("/dev/null", O_RDONLY) >= 0 ? 7 : 1);
		int status = 0;
		CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
	}
	CHECK(system("true") == 0);
	finished = 1;
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
