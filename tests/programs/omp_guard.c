// A library that wraps an OpenMP lock, and with CALLER defined, one without OpenMP that uses it.
void guard_enter(void);
int guard_leave(void);

#ifdef CALLER
int use_guard(void)
{
	guard_enter();
	return guard_leave();
}
#else
#include <omp.h>

static omp_lock_t lock;

// It ends in a jump, so the return address doesn't tell which runtime is meant.
void guard_enter(void)
{
	omp_init_lock(&lock);
	omp_set_lock(&lock);
}

int guard_leave(void)
{
	int was_held = !omp_test_lock(&lock);
	omp_unset_lock(&lock);
	return was_held;
}
#endif
