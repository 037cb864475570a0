// Runs whose every figure is known by construction, and ways to read the answers. Times are seconds from 0.
#pragma once
#include "analyze/states.h"
#include "analyze/views/view.h"
#include "model/names.h"

#define RUN_START_S 1700000000

#define assert_near(actual, expected) g_assert_cmpfloat_with_epsilon(actual, expected, 1e-4)
#define assert_has(text, part) assert_text(text, part, true)
#define assert_lacks(text, part) assert_text(text, part, false)
void assert_text(const char *text, const char *part, bool expected);

/** A run being built. What is added goes on its current host. */
struct plan {
	ws_batch *batch;
	ws_id host;
	int last_pid;
};

int64_t at(double seconds);
struct plan plan_run(double wall);
void plan_host(struct plan *plan, const char *name);
ws_run *plan_finish(struct plan *plan);

/** A process and its first thread. */
struct task {
	ws_id process;
	ws_id thread;
};

/** Pids count up from 101. @parent may be WS_RUN. */
struct task add_process(struct plan *plan, ws_id parent, const char *name);
struct task add_rank(struct plan *plan, ws_id parent, const char *name, int rank);
void set_rank(struct plan *plan, ws_id process, const char *variable, int rank);
ws_id add_thread(struct plan *plan, ws_id process, const char *name);

/** @thread is in @state for @share of the time from @from to @to. */
void spend(struct plan *plan, ws_id thread, enum ws_state state, double from, double to, double share);

/** @thread wants @cpu all the time, and is in the run queue for the share @queued of it. */
void compete(struct plan *plan, ws_id thread, int cpu, double from, double to, double queued);

/** A process outside the job uses @share of @cpu. */
void add_other(struct plan *plan, const char *name, int pid, int cpu, double from, double to, double share);

ws_id add_module(struct plan *plan, const char *path, const char *build_id);

/** The innermost frame of @path, whose names are joined by ";", below the frame @caller (or WS_RUN). */
ws_id add_frames(struct plan *plan, ws_id caller, ws_id module, const char *path);
ws_id add_line(struct plan *plan, const char *file, int number);

/** CPU time in @frame over the run's first ten seconds, with 100 samples a second. @line may be WS_RUN. */
void add_samples(struct plan *plan, struct task task, ws_id frame, ws_id line, double seconds);

/** These fail the test where there is no such view, column or row. */
ws_table *view(const ws_run *run, const char *name, const struct ws_view_options *options);
const struct ws_cell *cell(const ws_table *table, size_t row, const char *column);
double number(const ws_table *table, size_t row, const char *column);
const char *text(const ws_table *table, size_t row, const char *column);
size_t row_with(const ws_table *table, const char *column, const char *value);
size_t row_of(const ws_table *table, const char *column, int64_t value);

bool has_note(const ws_table *table, const char *part);

/** The message with which the view fails, which must have @code. */
char *view_error(const ws_run *run, const char *name, const struct ws_view_options *options, int code);
