// record/coverage.h: keeping a process's perf events on all the CPUs that it comes to use.
#pragma once
#include "record/tasks.h"

/** Start following @process on @cpus, from its next program if @at_exec. */
gboolean ws_coverage_begin(struct ws_tasks *tasks, struct ws_process *process, GArray *cpus, bool at_exec,
                           GError **error);

/** Give @child the events that it inherited from @parent. */
void ws_coverage_inherit(struct ws_process *child, const struct ws_process *parent);

/**
 * Follow @process on @cpus too, or if that fails, by /proc alone. Returns whether it has been unseen on some
 * of them until now.
 */
bool ws_coverage_extend(struct ws_tasks *tasks, struct ws_process *process, const GArray *cpus);

void ws_coverage_clear(struct ws_coverage *coverage);
