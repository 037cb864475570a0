// io_sharing CASE: several writers of the file "out". Each record begins with a letter and is as long as that
// letter's place in the alphabet, plus 10, so the file itself tells where each write went.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "known.h"

#define RECORDS 2000

static int out;
static volatile sig_atomic_t handled;

static void put(int file, char letter, int count)
{
	char record[40];
	size_t size = 10 + letter - 'a';
	memset(record, '.', size);
	record[0] = letter;
	for (int i = 0; i < count; i++) {
		if (write(file, record, size) != (ssize_t)size)
			_exit(1);
	}
}

static int open_out(int flags)
{
	return open("out", O_WRONLY | O_CREAT | flags, 0600);
}

static void append_apart(void)
{
	bool is_child = fork() == 0;
	put(open_out(O_APPEND), is_child ? 'a' : 'b', RECORDS);
	wait(NULL);
}

static void share_by_fork(void)
{
	out = open_out(0);
	put(out, 'c', 3);
	put(out, fork() == 0 ? 'a' : 'b', RECORDS);
	wait(NULL);
}

static void append_with_spawned(char *program)
{
	CHECK(dup2(out = open_out(O_APPEND), STDOUT_FILENO) == STDOUT_FILENO && close(out) == 0);
	char *arguments[] = { program, "busy-child", NULL };
	pid_t child;
	CHECK(posix_spawnp(&child, program, NULL, NULL, arguments, environ) == 0);
	for (int i = 0; i < 10 * RECORDS && waitpid(child, NULL, WNOHANG) == 0; i++)
		put(STDOUT_FILENO, 'b', 1);
	wait(NULL);
}

static void *put_from_thread(void *unused)
{
	put(out, 'a', RECORDS);
	return unused;
}

static void share_with_thread(void)
{
	out = open_out(0);
	put(out, 'c', 3);
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, put_from_thread, NULL) == 0);
	put(out, 'b', RECORDS);
	pthread_join(thread, NULL);
}

static void put_from_handler(int number)
{
	(void)number;
	put(out, 'a', 1);
	handled++;
}

static void share_with_handler(void)
{
	out = open_out(0);
	signal(SIGALRM, put_from_handler);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
	while (handled < 200)
		put(out, 'b', 1);
	signal(SIGALRM, SIG_IGN);
}

// The same descriptor by turns: copied, made to append, lent to children, and closed behind libc's back.
static void take_turns(char *program)
{
	out = open_out(0);
	put(out, 'a', 2);
	int copy = fcntl(out, F_DUPFD, 50);
	int third = dup(copy);
	for (int i = 0; i < 3; i++)
		put(i == 0 ? copy : i == 1 ? third : out, 'b', 2);
	close(copy);
	close(third);
	put(out, 'c', 2);

	int other = open_out(0);
	CHECK(fcntl(other, F_SETFL, O_APPEND) == 0);
	put(other, 'd', 2);
	CHECK(pwrite(other, "e.............", 14, 0) == 14);

	out = open_out(0);
	lseek(out, 0, SEEK_END);
	CHECK(dup2(out, STDOUT_FILENO) == STDOUT_FILENO && close(out) == 0);
	put(STDOUT_FILENO, 'f', 2);
	char *arguments[] = { program, "child", NULL };
	pid_t child;
	CHECK(posix_spawnp(&child, program, NULL, NULL, arguments, environ) == 0 && wait(NULL) == child);
	put(STDOUT_FILENO, 'h', 2);

	int null = open("/dev/null", O_WRONLY);
	if (vfork() == 0) {                // NOLINT(clang-analyzer-security.insecureAPI.vfork)
		dup2(null, STDOUT_FILENO); // NOLINT(clang-analyzer-unix.Vfork)
		_exit(0);
	}
	put(STDOUT_FILENO, 'i', 2);

	int ends[2];
	syscall(SYS_close, other);
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && ends[0] == other);
	put(ends[0], 'z', 2);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	if (strcmp(argv[1], "append") == 0)
		append_apart();
	else if (strcmp(argv[1], "fork") == 0)
		share_by_fork();
	else if (strcmp(argv[1], "thread") == 0)
		share_with_thread();
	else if (strcmp(argv[1], "handler") == 0)
		share_with_handler();
	else if (strcmp(argv[1], "turns") == 0)
		take_turns(argv[0]);
	else if (strcmp(argv[1], "spawn") == 0)
		append_with_spawned(argv[0]);
	else
		put(STDOUT_FILENO, 'g', strcmp(argv[1], "child") == 0 ? 2 : RECORDS);
	return 0;
}
