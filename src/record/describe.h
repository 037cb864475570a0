// record/describe.h: a task's attributes, and how it ended, in the model's words.
#pragma once
#include "record/tasks.h"

/** These write only what has changed since they were last called. */
void ws_describe_thread(struct ws_tasks *tasks, struct ws_thread *thread);
void ws_describe_process(struct ws_tasks *tasks, struct ws_process *process);

/** The status of @process if it is known; that of the job's first process is the run's too. */
void ws_describe_ending(struct ws_tasks *tasks, const struct ws_process *process);

/** List a child of @parent that came and went between two looks, with nothing known but how it ended. */
void ws_describe_unseen_child(struct ws_tasks *tasks, const struct ws_process *parent,
                              const struct ws_record_reaped *reaped, int64_t time);

/** Say that a program took the timer sampler's signal. */
void ws_describe_yield(struct ws_tasks *tasks);

/** A wait() status as a shell reports it. */
int ws_shell_status(int wait_status);

/** Note that a launcher started @size ranks on all nodes together. */
void ws_describe_world_size(struct ws_tasks *tasks, int size);

/** Learn that from a rank's environment, if it has no wrapper to say. */
void ws_describe_bare_rank(struct ws_tasks *tasks, const struct ws_process *process);
