// Parallel regions whose threads work and wait for known times. Usage: omp_cases CASE
// Work is sleep, so that it takes as long on a busy machine.
#include <omp.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "known.h"

#define UNIT_S 0.2

// In all, thread 0 waits 1 s for thread 1. The region takes nothing from the stack, so its call is a jump.
static NOINLINE void uneven_loop(void)
{
#pragma omp parallel for schedule(static) num_threads(2) // The uneven loop.
	for (int i = 0; i < 2; i++)
		doze(i == 1 ? 0.3 : 0.05);
}

static void run_uneven(void)
{
	for (int i = 0; i < 4; i++) {
		uneven_loop();
		doze(0.1);
	}
}

// In each of the following, one thread waits for a unit, mostly the one that didn't start the region.
static void be_late(int number)
{
	if (omp_get_thread_num() == number)
		doze(UNIT_S);
}

static NOINLINE void at_end(void)
{
#pragma omp parallel num_threads(2)
	be_late(0);
}

static NOINLINE void at_barrier(void)
{
#pragma omp parallel num_threads(2)
	{
		be_late(0);
#pragma omp barrier
		doze(UNIT_S / 4);
	}
}

static NOINLINE void at_loop_end(void)
{
#pragma omp parallel num_threads(2)
	{
#pragma omp for schedule(dynamic)
		for (int i = 0; i < 1; i++)
			doze(UNIT_S);
		doze(UNIT_S / 4);
	}
}

static NOINLINE void at_sections_end(void)
{
#pragma omp parallel num_threads(2)
	{
#pragma omp sections
		{
			doze(UNIT_S);
		}
		doze(UNIT_S / 4);
	}
}

static NOINLINE void at_single_copy(void)
{
#pragma omp parallel num_threads(2)
	{
		int value = 0;
#pragma omp single copyprivate(value)
		{
			doze(UNIT_S);
			value = 7;
		}
		CHECK(value == 7);
	}
}

static void run_barriers(void)
{
	at_end();
	at_barrier();
	at_loop_end();
	at_sections_end();
	at_single_copy();
}

// Each thread runs two tasks of a unit, one of them at the region's last barrier.
static NOINLINE void with_tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
	for (int i = 0; i < 4; i++) {
#pragma omp task
		doze(UNIT_S);
	}
}

static NOINLINE void with_task_loop(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskloop num_tasks(4)
	for (int i = 0; i < 4; i++)
		doze(UNIT_S);
}

static void run_tasks(void)
{
	with_tasks();
	with_task_loop();
}

static NOINLINE void in_critical(void)
{
#pragma omp parallel num_threads(2)
	{
#pragma omp barrier
#pragma omp critical(ledger)
		doze(UNIT_S);
	}
}

static omp_lock_t till;

static NOINLINE void take_till(void)
{
	omp_set_lock(&till);
	doze(UNIT_S);
	omp_unset_lock(&till);
	STAY_ON_STACK();
}

static void run_locks(void)
{
	in_critical();
	omp_init_lock(&till);
#pragma omp parallel num_threads(2)
	{
#pragma omp barrier
		take_till();
	}

	// A test that fails is no wait.
	omp_set_lock(&till);
#pragma omp parallel num_threads(2)
	if (omp_get_thread_num() == 1) {
		CHECK(!omp_test_lock(&till));
		doze(UNIT_S);
	}
}

static NOINLINE void inner(void)
{
#pragma omp parallel num_threads(2)
	be_late(0);
}

static NOINLINE void outer(void)
{
#pragma omp parallel num_threads(2)
	{
		inner();
		be_late(1);
	}
}

static void run_nested(void)
{
	omp_set_max_active_levels(2);
	outer();
}

static NOINLINE void hang(void)
{
#pragma omp parallel num_threads(2)
	if (omp_get_thread_num() == 0) {
		doze(3 * UNIT_S);
		raise(SIGKILL);
	}
}

static atomic_long total;

#define PRAGMA(text) _Pragma(#text)
#define LOOP(name, ...)                                                                                      \
	static NOINLINE void name(void)                                                                      \
	{                                                                                                    \
		PRAGMA(omp parallel for num_threads(3) schedule(__VA_ARGS__))                                \
		for (long i = 5; i < 1000; i += 3)                                                           \
			total += i;                                                                          \
	}

// clang-format off
LOOP(form_dynamic, monotonic: dynamic, 7)
LOOP(form_guided, monotonic: guided, 7)
LOOP(form_runtime, monotonic: runtime)
LOOP(form_any_dynamic, dynamic, 7)
LOOP(form_any_guided, guided, 7)
LOOP(form_any_runtime, nonmonotonic: runtime)
LOOP(form_maybe_runtime, runtime)
// clang-format on

static NOINLINE void form_sections(void)
{
#pragma omp parallel sections num_threads(3)
	{
		total += 1;
#pragma omp section
		total += 10;
#pragma omp section
		total += 100;
	}
}

static NOINLINE void form_reductions(void)
{
	long sum = 0;
#pragma omp parallel num_threads(3) reduction(task, + : sum)
	{
#pragma omp task in_reduction(+ : sum)
		sum += 1000;
	}
	total += sum;
}

static long fibonacci(int n)
{
	long first = 0;
	if (n < 2)
		return n;
#pragma omp task shared(first)
	first = fibonacci(n - 1);
	long second = fibonacci(n - 2);
#pragma omp taskwait
	return first + second;
}

static NOINLINE void form_tasks(void)
{
#pragma omp parallel num_threads(3)
#pragma omp single
	{
		long sum = fibonacci(15);
#pragma omp taskloop reduction(+ : sum)
		for (int i = 0; i < 100; i++)
			sum += i;
		total += sum;
	}
}

static NOINLINE void recurse(int depth)
{
#pragma omp parallel num_threads(1)
	if (depth > 0)
		recurse(depth - 1);
	total += depth;
}

// Each of these is one region of three threads. It prints the same with and without a tool.
static void run_forms(void)
{
	void (*const forms[])(void) = {
		form_dynamic,     form_guided,        form_runtime,  form_any_dynamic, form_any_guided,
		form_any_runtime, form_maybe_runtime, form_sections, form_reductions,  form_tasks,
	};
	for (size_t i = 0; i < sizeof(forms) / sizeof(*forms); i++) {
		forms[i]();
		printf("%ld\n", total);
	}
	recurse(40);
	printf("%ld\n", total);
}

// libgomp can't start threads in the child, so there the region has one.
static void run_fork(void)
{
	at_end();
	pid_t child = fork();
	if (child == 0) {
		recurse(0);
		_exit(0);
	}
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "uneven", run_uneven }, { "barriers", run_barriers }, { "tasks", run_tasks },
		{ "locks", run_locks },   { "nested", run_nested },     { "hang", hang },
		{ "forms", run_forms },   { "fork", run_fork },
	};
	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			cases[i].run();
			return 0;
		}
	}
	return 2;
}
