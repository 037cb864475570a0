// A traced fixture program, which stops itself wherever a test should take a sample.
#pragma once
#include "symbols/symbols.h"

#define COPY_SIZE 16384

struct sample {
	struct ws_registers registers;
	size_t size;
	uint8_t copy[COPY_SIZE];
};

typedef struct subject {
	pid_t pid;
	pid_t stopped; // The thread that is stopped.
	ws_symbols *symbols;
	ws_space *space;
	struct sample sample;
	struct ws_stack stack;
} subject;

/** Start GLib's tests, each with a temporary folder. */
void init_tests(int *argc, char ***argv);

/** The path of @name in the test's folder. */
char *scratch(const char *name);

/** Run a shell command in the test's folder, with the fixtures' folder in $F. Returns its output. */
char *shell_output(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define shell(...) g_free(shell_output(__VA_ARGS__))

/** False, and the test is marked as skipped, if @program is not installed. */
bool need(const char *program);

/** Run "program" of the test's folder, with @argument, to its first stop. Its space is still empty. */
subject *subject_launch(const char *argument);

/** As subject_launch(), and then map, sample and unwind. */
subject *subject_start(const char *argument);

void subject_free(subject *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(subject, subject_free)

void subject_kill(subject *self);
void subject_continue(subject *self);

/** Run one instruction. False if it was a stop. */
bool subject_step(subject *self);

char *subject_maps(const subject *self);
void subject_map(subject *self);
void subject_sample(subject *self);
void subject_unwind(subject *self);

/** The functions of the stack, inlined ones too, as "inner < outer < ". */
char *subject_path(const subject *self);

/** The function of the innermost frame. */
const char *subject_leaf(const subject *self);

/** Assert that the path matches @pattern, in which * stands for anything. */
void assert_path(const subject *self, const char *pattern);
