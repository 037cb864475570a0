// Prints what calls return and leave in errno, for comparing two runs.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "known.h"

#define SHOW(call)                                                                                           \
	do {                                                                                                 \
		errno = EDOM;                                                                                \
		long result = (long)(call);                                                                  \
		printf("%s: %ld, errno %d\n", #call, result, errno);                                         \
	} while (0)

static void *show_errno(void *unused)
{
	printf("a new thread's errno: %d\n", errno);
	return unused;
}

static int start_and_join(void)
{
	pthread_t thread;
	return pthread_create(&thread, NULL, show_errno, NULL) || pthread_join(thread, NULL);
}

static int errno_after_fork(void)
{
	if (fork() == 0)
		_exit(errno);
	int status = 0;
	wait(&status);
	return WEXITSTATUS(status);
}

static int work(void)
{
	spin(0.1);
	return 0;
}

int main(void)
{
	printf("errno at the start: %d, a loader error: %d\n", errno, dlerror() != NULL);
	const struct timespec invalid = { .tv_nsec = -1 };
	const sigset_t none = { 0 };
	const char *volatile unreadable = (const char *)8;
	SHOW(open("missing", O_RDONLY));
	SHOW(open("/dev/null", O_WRONLY));
	SHOW(write(STDERR_FILENO, "", 0));
	int file = creat("written", 0600);
	SHOW(write(file, "abc", 3));
	SHOW(lseek(file, 0, -1));
	SHOW(write(999, "abc", 3));
	SHOW(fputs("abc", fopen("written", "a")) >= 0 && fflush(NULL) == 0);
	SHOW(fopen("missing", "r"));
	SHOW(unlink("missing"));
	SHOW(rename(unreadable, unreadable));
	SHOW(rename("missing/file", unreadable));
	SHOW(access(unreadable, -1));
	SHOW(posix_fallocate(file, -1, 1));
	SHOW(close(dup(file)));
	SHOW(work());
	SHOW(usleep(1000));
	SHOW(nanosleep(&invalid, NULL));
	SHOW(poll(NULL, 0, 1));
	SHOW(waitpid(-1, NULL, 0));
	SHOW(sigprocmask(-1, &none, NULL));
	SHOW(signal(SIGKILL, SIG_IGN));
	SHOW(start_and_join());
	SHOW(errno_after_fork());
	SHOW(dlclose(dlopen("libm.so.6", RTLD_NOW)));
	return 0;
}
