// record/accounts.h: writing tasks' ledgers, profiles and attributes into the batch.
#pragma once
#include "record/tasks.h"

/** Give the units of every metric that is written here. */
void ws_accounts_declare(ws_batch *batch);

/** Write @thread's account up to its latest reading. */
void ws_accounts_settle(struct ws_tasks *tasks, struct ws_thread *thread);

/** Write the rest of the account of @thread, which isn't its process's first, and free it. It ended by @time.
 */
void ws_accounts_close(struct ws_tasks *tasks, struct ws_thread *thread, int64_t time);

/** Write the rest of @process's account, checked against the kernel's total if that is known, and free it. */
void ws_accounts_retire(struct ws_tasks *tasks, struct ws_process *process, int64_t time);

/** Close and retire what had ended before @time, by which every source has since been drained. */
void ws_accounts_sweep(struct ws_tasks *tasks, int64_t time);

/** Write the attributes and counts of the tasks that are still here, as of @now. */
void ws_accounts_flush(struct ws_tasks *tasks, int64_t now);

/** Retire every process, as of @end. */
void ws_accounts_finish(struct ws_tasks *tasks, int64_t end);
