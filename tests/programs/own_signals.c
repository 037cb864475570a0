// own_signals timers|reset|old-reset|small-stack|handle|await|count
// Uses signals in one of the ways that a sampler could upset.
#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "known.h"

static volatile sig_atomic_t received[NSIG];

static void count(int number)
{
	received[number]++;
}

NOINLINE void known_work(double seconds)
{
	spin(seconds);
}

// Ten of each are due, beside the SIGPROF that -pg set going, which is 100 a second.
static void use_timers(void)
{
	signal(SIGALRM, count);
	signal(SIGPROF, count);
	const struct itimerval tenth = { .it_interval.tv_usec = 50000, .it_value.tv_usec = 50000 };
	setitimer(ITIMER_PROF, &tenth, NULL);
	ualarm(100000, 0);
	known_work(0.52);
	CHECK(received[SIGALRM] == 1);
	CHECK(received[SIGPROF] >= 2 && received[SIGPROF] <= 25);
}

// As a daemon does: every signal to its default, then every signal blocked.
static void reset_all(void)
{
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		CHECK(signal(number, SIG_DFL) == SIG_DFL);
	known_work(0.25);

	sigset_t all;
	sigset_t now;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	known_work(0.25);
	sigprocmask(SIG_BLOCK, NULL, &now);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		CHECK(sigismember(&now, number));
	const struct timespec at_once = { 0 };
	CHECK(sigtimedwait(&all, NULL, &at_once) == -1);
}

// By name, since today's headers hide these or warn of them.
static void reset_in_old_ways(void)
{
	static const char *const names[] = { "sigset", "sysv_signal", "bsd_signal" };
	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		sighandler_t (*set_handler)(int, sighandler_t) = dlsym(RTLD_DEFAULT, names[i]);
		CHECK(set_handler);
		for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
			CHECK(set_handler(number, SIG_DFL) == SIG_DFL);
		known_work(0.1);
	}
}

// The size is the old MINSIGSTKSZ. A kernel that checks it against today's registers may refuse it.
static void keep_small_signal_stack(void)
{
	static char memory[2048];
	const stack_t stack = { .ss_sp = memory, .ss_size = sizeof(memory) };
	sigaltstack(&stack, NULL);
	known_work(0.3);
	for (size_t i = 0; i < sizeof(memory); i++)
		CHECK(memory[i] == 0);
}

static void handle_all(void)
{
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		signal(number, count);
	known_work(0.2);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
		raise(number);
		CHECK(received[number] == 1);
	}
}

static void await_all(void)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
		kill(getpid(), number);
		known_work(0.01);
		CHECK(sigwaitinfo(&all, NULL) == number);
	}
}

// Prints how many of a signal that queues it got, up to a while after the first.
static void count_arrivals(void)
{
	signal(SIGRTMIN, count);
	fclose(fopen("ready", "w"));
	while (!received[SIGRTMIN])
		usleep(1000);
	for (int i = 0; i < 30; i++)
		usleep(10000);
	printf("%d\n", received[SIGRTMIN]);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	if (strcmp(argv[1], "timers") == 0)
		use_timers();
	else if (strcmp(argv[1], "reset") == 0)
		reset_all();
	else if (strcmp(argv[1], "old-reset") == 0)
		reset_in_old_ways();
	else if (strcmp(argv[1], "small-stack") == 0)
		keep_small_signal_stack();
	else if (strcmp(argv[1], "handle") == 0)
		handle_all();
	else if (strcmp(argv[1], "await") == 0)
		await_all();
	else
		count_arrivals();
	return 0;
}
