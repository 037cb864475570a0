// Waits of known length for each kind of lock. Usage: lock_cases CASE
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "known.h"

#define BRIEF_S 0.3
#define POOL 4
#define MANY_LOCKS 3000

static pthread_mutex_t account_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spin_lock;
static pthread_barrier_t meeting;
static sem_t tickets;
static mtx_t c11_lock;
static cnd_t c11_condition;
static struct {
	char padding[64];
	pthread_mutex_t lock;
} state = { .lock = PTHREAD_MUTEX_INITIALIZER };

static atomic_int ready;
static atomic_int is_over;

static pthread_t start(void *(*routine)(void *), void *argument)
{
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
	return thread;
}

static void await_ready(int threads)
{
	while (ready < threads)
		doze(0.001);
}

static struct timespec after(clockid_t clock, double seconds)
{
	double time = read_clock(clock) + seconds;
	return (struct timespec){ (time_t)time, (long)((time - (double)(time_t)time) * 1e9) };
}

// Each waiter prints its function and how long its call took.
#define WAITER(name, before, call, afterwards)                                                               \
	static NOINLINE void *name(void *other)                                                              \
	{                                                                                                    \
		__attribute__((unused)) struct timespec wall = after(CLOCK_REALTIME, 60);                    \
		__attribute__((unused)) struct timespec steady = after(CLOCK_MONOTONIC, 60);                 \
		before;                                                                                      \
		double began = read_clock(CLOCK_MONOTONIC);                                                  \
		ready++;                                                                                     \
		errno = EDOM;                                                                                \
		CHECK((call) <= 0 && errno == EDOM);                                                         \
		printf(#name " %f\n", read_clock(CLOCK_MONOTONIC) - began);                                  \
		afterwards;                                                                                  \
		return other;                                                                                \
	}

#define UNLOCK pthread_mutex_unlock(&account_lock)
#define UNLOCK_TABLE pthread_rwlock_unlock(&table_lock)
#define ENTER pthread_mutex_lock(&state.lock)
#define LEAVE pthread_mutex_unlock(&state.lock)

static mtx_t c11_guard;

static void *linger(void *unused)
{
	while (!is_over)
		doze(0.002);
	return unused;
}

static int linger_in_c11(void *unused)
{
	linger(unused);
	return -7;
}

// clang-format off
WAITER(withdraw, pthread_setname_np(pthread_self(), "teller"), pthread_mutex_lock(&account_lock), UNLOCK)
WAITER(mutex_timed, , pthread_mutex_timedlock(&account_lock, &wall), UNLOCK)
WAITER(mutex_clock, , pthread_mutex_clocklock(&account_lock, CLOCK_MONOTONIC, &steady), UNLOCK)
WAITER(mutex_c11, , mtx_lock(&c11_lock), mtx_unlock(&c11_lock))
WAITER(mutex_c11_timed, , mtx_timedlock(&c11_lock, &wall), mtx_unlock(&c11_lock))
WAITER(read_plain, , pthread_rwlock_rdlock(&table_lock), UNLOCK_TABLE)
WAITER(read_timed, , pthread_rwlock_timedrdlock(&table_lock, &wall), UNLOCK_TABLE)
WAITER(read_clocked, , pthread_rwlock_clockrdlock(&table_lock, CLOCK_MONOTONIC, &steady), UNLOCK_TABLE)
WAITER(write_plain, , pthread_rwlock_wrlock(&table_lock), UNLOCK_TABLE)
WAITER(write_timed, , pthread_rwlock_timedwrlock(&table_lock, &wall), UNLOCK_TABLE)
WAITER(write_clocked, , pthread_rwlock_clockwrlock(&table_lock, CLOCK_MONOTONIC, &steady), UNLOCK_TABLE)
WAITER(spin_plain, , pthread_spin_lock(&spin_lock), pthread_spin_unlock(&spin_lock))
WAITER(barrier_plain, , pthread_barrier_wait(&meeting), )
WAITER(condition_plain, ENTER, pthread_cond_wait(&has_work, &state.lock), LEAVE)
WAITER(condition_timed, ENTER, pthread_cond_timedwait(&has_work, &state.lock, &wall), LEAVE)
WAITER(condition_clock, ENTER, pthread_cond_clockwait(&has_work, &state.lock, CLOCK_MONOTONIC, &steady), LEAVE)
WAITER(condition_c11, mtx_lock(&c11_guard), cnd_wait(&c11_condition, &c11_guard), mtx_unlock(&c11_guard))
WAITER(condition_c11_timed, mtx_lock(&c11_guard), cnd_timedwait(&c11_condition, &c11_guard, &wall),
       mtx_unlock(&c11_guard))
WAITER(semaphore_plain, , sem_wait(&tickets), )
WAITER(semaphore_timed, , sem_timedwait(&tickets, &wall), )
WAITER(semaphore_clock, , sem_clockwait(&tickets, CLOCK_MONOTONIC, &steady), )
WAITER(join_plain, pthread_t thread = start(linger, NULL), pthread_join(thread, NULL), )
WAITER(join_timed, pthread_t thread = start(linger, NULL), pthread_timedjoin_np(thread, NULL, &wall), )
WAITER(join_clock, pthread_t thread = start(linger, NULL),
       pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &steady), )
WAITER(join_c11, thrd_t thread; int status; thrd_create(&thread, linger_in_c11, NULL), thrd_join(thread, &status),
       CHECK(status == -7))
// clang-format on

static void hold_for(double seconds)
{
	pthread_mutex_lock(&account_lock);
	ready = 0;
	pthread_t teller = start(withdraw, NULL);
	await_ready(1);
	doze(seconds);
	UNLOCK;
	pthread_join(teller, NULL);
}

static void hold(void)
{
	hold_for(1);
}

static void wait_in_every_way(void)
{
	void *(*const waiters[])(void *) = {
		withdraw,        mutex_timed,   mutex_clock,     mutex_c11,       mutex_c11_timed,
		read_plain,      read_timed,    read_clocked,    write_plain,     write_timed,
		write_clocked,   spin_plain,    barrier_plain,   condition_plain, condition_timed,
		condition_clock, condition_c11, semaphore_plain, semaphore_timed, condition_c11_timed,
		semaphore_clock, join_plain,    join_timed,      join_clock,      join_c11,
	};
	enum {
		COUNT = sizeof(waiters) / sizeof(*waiters)
	};
	pthread_mutex_lock(&account_lock);
	mtx_lock(&c11_lock);
	pthread_rwlock_wrlock(&table_lock);
	pthread_spin_lock(&spin_lock);
	pthread_t threads[COUNT];
	for (int i = 0; i < COUNT; i++) {
		threads[i] = start(waiters[i], NULL);
		await_ready(i + 1);
	}
	doze(BRIEF_S);

	UNLOCK;
	mtx_unlock(&c11_lock);
	UNLOCK_TABLE;
	pthread_spin_unlock(&spin_lock);
	pthread_barrier_wait(&meeting);
	pthread_cond_broadcast(&has_work);
	cnd_broadcast(&c11_condition);
	for (int i = 0; i < 3; i++)
		sem_post(&tickets);
	is_over = 1;
	for (int i = 0; i < COUNT; i++)
		pthread_join(threads[i], NULL);
}

static void take_free_locks(void)
{
	pthread_detach(start(linger, NULL));
	pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	pthread_mutex_lock(&recursive);
	for (int i = 0; i < 200000; i++) {
		CHECK(pthread_mutex_lock(&account_lock) == 0 && UNLOCK == 0);
		CHECK(pthread_mutex_lock(&recursive) == 0 && pthread_mutex_unlock(&recursive) == 0);
		CHECK(pthread_rwlock_rdlock(&table_lock) == 0 && UNLOCK_TABLE == 0);
		CHECK(pthread_rwlock_wrlock(&table_lock) == 0 && UNLOCK_TABLE == 0);
		CHECK(pthread_spin_lock(&spin_lock) == 0 && pthread_spin_unlock(&spin_lock) == 0);
		CHECK(mtx_lock(&c11_lock) == thrd_success && mtx_unlock(&c11_lock) == thrd_success);
		CHECK(sem_post(&tickets) == 0 && sem_wait(&tickets) == 0);
	}
}

// The process ends while its workers still wait.
static void idle_in_pool(void)
{
	for (int i = 0; i < POOL; i++) {
		start(condition_plain, NULL);
		await_ready(i + 1);
		doze(0.01);
	}
	doze(0.5);
}

static void die_in_deadlock(void)
{
	pthread_mutex_lock(&account_lock);
	start(withdraw, NULL);
	await_ready(1);
	doze(0.5);
	raise(SIGKILL);
}

static void wait_in_parent_and_child(void)
{
	hold_for(BRIEF_S);
	fflush(stdout);
	pid_t child = fork();
	if (child == 0) {
		hold_for(2 * BRIEF_S);
		exit(0);
	}
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void *die_holding(void *mutex)
{
	pthread_mutex_lock(mutex);
	return NULL;
}

static void *take_ticket_when_cancelled(void *unused)
{
	pthread_cancel(pthread_self());
	sem_wait(&tickets);
	return unused;
}

static void *take_ticket_by_clock_when_cancelled(void *unused)
{
	pthread_cancel(pthread_self());
	sem_clockwait(&tickets, CLOCK_MONOTONIC, &(struct timespec){ 0 });
	return unused;
}

static void note_cleanup(void *unused)
{
	printf("cleaned up, unlocking gives %d\n", LEAVE);
	(void)unused;
}

static void *wait_until_cancelled(void *unused)
{
	ENTER;
	pthread_cleanup_push(note_cleanup, NULL);
	ready++;
	while (!is_over)
		pthread_cond_wait(&has_work, &state.lock);
	pthread_cleanup_pop(0);
	return unused;
}

static void show(const char *what, int result)
{
	printf("%s: %d, errno %d\n", what, result, errno);
	errno = 0;
}

#define SHOW(call) show(#call, call)

static void show_robust_mutex(void)
{
	pthread_mutexattr_t attributes;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_t robust;
	pthread_mutex_init(&robust, &attributes);
	pthread_join(start(die_holding, &robust), NULL);
	errno = 0;
	SHOW(pthread_mutex_lock(&robust));
	SHOW(pthread_mutex_unlock(&robust));
	for (int i = 0; i < 2; i++)
		SHOW(pthread_mutex_lock(&robust));
}

// What a program that predates glibc 2.3.2 calls.
__asm__(".symver old_init,pthread_cond_init@GLIBC_2.2.5");
__asm__(".symver old_timedwait,pthread_cond_timedwait@GLIBC_2.2.5");
int old_init(pthread_cond_t *condition, const pthread_condattr_t *attributes);
int old_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline);

static void show_old_condition(void)
{
	// It is one pointer long, and the newer functions would write past that.
	pthread_cond_t condition;
	memset(&condition, 0x55, sizeof(condition));
	old_init(&condition, NULL);
	struct timespec soon = after(CLOCK_REALTIME, 0.01);
	ENTER;
	SHOW(old_timedwait(&condition, &state.lock, &soon));
	LEAVE;
	for (size_t i = sizeof(void *); i < sizeof(condition); i++)
		CHECK(condition.__size[i] == 0x55);
}

// Its output is the same with and without a tool.
static void show_odd_results(void)
{
	show_robust_mutex();
	show_old_condition();
	pthread_mutex_t checking = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	const struct timespec bad = { 0, -1 };
	const struct timespec past = { 1, 0 };
	for (int i = 0; i < 2; i++)
		SHOW(pthread_mutex_lock(&checking));
	SHOW(pthread_mutex_clocklock(&account_lock, CLOCK_BOOTTIME, &past));
	for (int i = 0; i < 2; i++)
		SHOW(pthread_mutex_timedlock(&account_lock, &bad));
	SHOW(pthread_mutex_timedlock(&account_lock, &past));
	SHOW(pthread_rwlock_timedwrlock(&table_lock, &bad));
	SHOW(pthread_rwlock_wrlock(&table_lock));
	SHOW(pthread_rwlock_rdlock(&table_lock));
	SHOW(sem_timedwait(&tickets, &past));
	SHOW(sem_post(&tickets));
	SHOW(sem_timedwait(&tickets, &bad));
	SHOW(pthread_join(pthread_self(), NULL));

	void *outcome;
	pthread_join(start(take_ticket_when_cancelled, NULL), &outcome);
	SHOW(outcome == PTHREAD_CANCELED);
	SHOW(sem_trywait(&tickets));
	sem_post(&tickets);
	pthread_join(start(take_ticket_by_clock_when_cancelled, NULL), &outcome);
	SHOW(outcome == PTHREAD_CANCELED);
	pthread_t sleeper = start(wait_until_cancelled, NULL);
	await_ready(1);
	pthread_cancel(sleeper);
	pthread_join(sleeper, &outcome);
	SHOW(outcome == PTHREAD_CANCELED);
}

static NOINLINE void time_out_on(pthread_mutex_t *mutex)
{
	const struct timespec past = { 1, 0 };
	CHECK(pthread_mutex_timedlock(mutex, &past) == ETIMEDOUT);
}

static void wait_for_many_locks(void)
{
	pthread_mutex_t *locks = calloc(MANY_LOCKS, sizeof(*locks));
	for (int i = 0; i < MANY_LOCKS; i++) {
		pthread_mutex_lock(&locks[i]);
		time_out_on(&locks[i]);
	}
	// By now the recorder has read those, so there is room for this one.
	doze(1.2);
	hold_for(BRIEF_S);
	free(locks);
}

static sigjmp_buf escape;

static void jump_out(int signal)
{
	siglongjmp(escape, signal);
}

static void jump_out_of_wait(void)
{
	signal(SIGALRM, jump_out);
	if (sigsetjmp(escape, 1) == 0) {
		ualarm(100000, 0);
		sem_wait(&tickets);
	}
	spin(1);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "hold", hold },
		{ "kinds", wait_in_every_way },
		{ "free", take_free_locks },
		{ "pool", idle_in_pool },
		{ "deadlock", die_in_deadlock },
		{ "fork", wait_in_parent_and_child },
		{ "odd", show_odd_results },
		{ "many", wait_for_many_locks },
		{ "jump", jump_out_of_wait },
	};
	pthread_spin_init(&spin_lock, PTHREAD_PROCESS_PRIVATE);
	pthread_barrier_init(&meeting, NULL, 2);
	sem_init(&tickets, 0, 0);
	mtx_init(&c11_lock, mtx_timed);
	mtx_init(&c11_guard, mtx_plain);
	cnd_init(&c11_condition);
	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			cases[i].run();
			return 0;
		}
	}
	return 2;
}
