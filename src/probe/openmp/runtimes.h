// probe/openmp/runtimes.h: finding the runtime that a call of libgomp's interface was meant for.
//
// A process may have several, as when each of Python's packages brings its own. A region that is started in
// one and asks another for its threads' numbers gives wrong results, so each caller gets the one that it is
// bound to.
#pragma once
#include <stdbool.h>

#include "probe/core/sys.h"

// Each is X(name, version).
// clang-format off
#define WS_GOMP_FUNCTIONS(X) \
	X(GOMP_parallel, "GOMP_4.0") \
	X(GOMP_parallel_reductions, "GOMP_5.0") \
	X(GOMP_parallel_sections, "GOMP_4.0") \
	X(GOMP_parallel_loop_static, "GOMP_4.0") \
	X(GOMP_parallel_loop_dynamic, "GOMP_4.0") \
	X(GOMP_parallel_loop_guided, "GOMP_4.0") \
	X(GOMP_parallel_loop_runtime, "GOMP_4.0") \
	X(GOMP_parallel_loop_nonmonotonic_dynamic, "GOMP_4.5") \
	X(GOMP_parallel_loop_nonmonotonic_guided, "GOMP_4.5") \
	X(GOMP_parallel_loop_nonmonotonic_runtime, "GOMP_5.0") \
	X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, "GOMP_5.0") \
	X(GOMP_parallel_start, "GOMP_1.0") \
	X(GOMP_parallel_sections_start, "GOMP_1.0") \
	X(GOMP_parallel_loop_static_start, "GOMP_1.0") \
	X(GOMP_parallel_loop_dynamic_start, "GOMP_1.0") \
	X(GOMP_parallel_loop_guided_start, "GOMP_1.0") \
	X(GOMP_parallel_loop_runtime_start, "GOMP_1.0") \
	X(GOMP_parallel_end, "GOMP_1.0") \
	X(GOMP_barrier, "GOMP_1.0") \
	X(GOMP_barrier_cancel, "GOMP_4.0") \
	X(GOMP_loop_end, "GOMP_1.0") \
	X(GOMP_loop_end_cancel, "GOMP_4.0") \
	X(GOMP_sections_end, "GOMP_1.0") \
	X(GOMP_sections_end_cancel, "GOMP_4.0") \
	X(GOMP_single_copy_start, "GOMP_1.0") \
	X(GOMP_single_copy_end, "GOMP_1.0") \
	X(GOMP_task, "GOMP_2.0") \
	X(GOMP_taskloop, "GOMP_4.5") \
	X(GOMP_taskloop_ull, "GOMP_4.5") \
	X(GOMP_taskwait, "GOMP_2.0") \
	X(GOMP_taskwait_depend, "GOMP_5.0") \
	X(GOMP_taskgroup_end, "GOMP_4.0") \
	X(GOMP_critical_start, "GOMP_1.0") \
	X(GOMP_critical_name_start, "GOMP_1.0") \
	X(GOMP_atomic_start, "GOMP_1.0") \
	X(GOMP_ordered_start, "GOMP_1.0") \
	X(omp_set_lock, "OMP_3.0") \
	X(omp_set_lock_, "OMP_3.0") \
	X(omp_set_nest_lock, "OMP_3.0") \
	X(omp_set_nest_lock_, "OMP_3.0") \
	X(omp_test_lock, "OMP_3.0") \
	X(omp_test_lock_, "OMP_3.0") \
	X(omp_test_nest_lock, "OMP_3.0") \
	X(omp_test_nest_lock_, "OMP_3.0") \
	X(__kmpc_fork_call, "VERSION") \
	X(omp_get_thread_num, "OMP_1.0") \
	X(omp_get_num_threads, "OMP_1.0")
// clang-format on

#define WS_GOMP_INDEX(name, version) WS_##name,
enum ws_gomp_function {
	WS_GOMP_FUNCTIONS(WS_GOMP_INDEX) WS_GOMP_FUNCTION_COUNT
};

struct ws_gomp {
	void *functions[WS_GOMP_FUNCTION_COUNT];
	bool has_ompt; // It is LLVM's, which tells of all that it does, so the wrappers keep out.
};

/** That of the region that the calling thread is in. It serves calls that were made by a jump. */
extern WS_THREAD_LOCAL const struct ws_gomp *ws_gomp_current;

/** Look up the runtime that the program was started with, if any. It serves every caller. */
void ws_gomp_find_all(void);

/** The runtime whose @function the code at @caller would have reached without the probe. */
const struct ws_gomp *ws_gomp_for(const void *caller, enum ws_gomp_function function);

/** That function itself, from wherever it is, should that runtime lack it. */
void *ws_gomp_function_for(const void *caller, enum ws_gomp_function function);

/** Say that libraries may have been unloaded. */
void ws_gomp_forget_callers(void);
