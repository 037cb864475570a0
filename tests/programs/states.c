// For one second, two threads spin and the others wait, each in the way that its name says.
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "known.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int pipe_ends[2];
static int socket_ends[2];

static void spin_a_second(void)
{
	spin(1);
}

static void sleep_a_second(void)
{
	doze(1);
}

static void wait_for_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void wait_for_pipe(void)
{
	char byte;
	CHECK(read(pipe_ends[0], &byte, 1) == 1);
}

static void wait_for_socket(void)
{
	char byte;
	CHECK(recv(socket_ends[0], &byte, 1, 0) == 1);
}

static void wait_for_child(void)
{
	pid_t child = fork();
	if (child == 0) {
		prctl(PR_SET_NAME, "dozer");
		doze(1);
		_exit(0);
	}
	CHECK(waitpid(child, NULL, 0) == child);
}

static struct role {
	const char *name;
	void (*act)(void);
	pthread_t thread;
} roles[] = {
	{ .name = "futex", .act = wait_for_lock },    { .name = "pipe", .act = wait_for_pipe },
	{ .name = "socket", .act = wait_for_socket }, { .name = "child", .act = wait_for_child },
	{ .name = "sleep", .act = sleep_a_second },   { .name = "spin1", .act = spin_a_second },
	{ .name = "spin2", .act = spin_a_second },
};

static void *play(void *data)
{
	const struct role *role = data;
	prctl(PR_SET_NAME, role->name);
	role->act();
	return NULL;
}

int main(void)
{
	CHECK(pipe(pipe_ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends) == 0);
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < sizeof(roles) / sizeof(roles[0]); i++)
		CHECK(pthread_create(&roles[i].thread, NULL, play, &roles[i]) == 0);
	doze(1);
	pthread_mutex_unlock(&lock);
	CHECK(write(pipe_ends[1], "x", 1) == 1 && write(socket_ends[1], "x", 1) == 1);
	for (size_t i = 0; i < sizeof(roles) / sizeof(roles[0]); i++)
		pthread_join(roles[i].thread, NULL);
	return 0;
}
