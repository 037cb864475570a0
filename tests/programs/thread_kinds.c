// thread_kinds c11|destructor: ten threads called "worker", one after another, that work for 0.05 s each.
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <threads.h>

#include "known.h"

#define THREADS 10

static pthread_key_t key;

NOINLINE void known_work(void *unused)
{
	(void)unused;
	spin(0.05);
}

static int work_and_fail(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	known_work(unused);
	return -7;
}

static void run_c11_thread(void)
{
	thrd_t thread;
	int result = 0;
	CHECK(thrd_create(&thread, work_and_fail, NULL) == thrd_success);
	CHECK(thrd_join(thread, &result) == thrd_success && result == -7);
}

static void *leave_work_to_destructor(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	CHECK(pthread_setspecific(key, &key) == 0);
	return unused;
}

static void run_thread_with_destructor(void)
{
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, leave_work_to_destructor, NULL) == 0);
	CHECK(pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	CHECK(pthread_key_create(&key, known_work) == 0);
	for (int i = 0; i < THREADS; i++) {
		if (strcmp(argv[1], "c11") == 0)
			run_c11_thread();
		else
			run_thread_with_destructor();
	}
	return 0;
}
