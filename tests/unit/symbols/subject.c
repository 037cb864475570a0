#include "subject.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

// GLib's own isolated folders leak memory from the second test on.
static char *root;

static void remove_root(void)
{
	char *argv[] = { "/bin/rm", "-rf", root, NULL };
	g_spawn_sync(NULL, argv, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL);
}

void init_tests(int *argc, char ***argv)
{
	g_test_init(argc, argv, NULL);
	g_setenv("F", FIXTURES, TRUE);
	root = g_dir_make_tmp("whyslow-symbols-XXXXXX", NULL);
	g_assert_nonnull(root);
	atexit(remove_root);
}

char *scratch(const char *name)
{
	g_autofree char *folder = g_build_filename(root, g_test_get_path(), NULL);
	g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
	return g_build_filename(folder, name, NULL);
}

char *shell_output(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *command = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *folder = scratch(".");
	char *argv[] = { "/bin/sh", "-ec", command, NULL };
	char *output = NULL;
	int status = -1;
	g_assert_true(g_spawn_sync(folder, argv, NULL, 0, NULL, NULL, &output, NULL, &status, NULL));
	if (status != 0)
		g_error("failed: %s", command);
	return g_strchomp(output);
}

bool need(const char *program)
{
	g_autofree char *path = g_find_program_in_path(program);
	g_autofree char *reason = g_strdup_printf("%s is not installed", program);
	if (!path)
		g_test_skip(reason);
	return path != NULL;
}

static void ask_to_be_traced(G_GNUC_UNUSED void *unused)
{
	ptrace(PTRACE_TRACEME, 0, NULL, NULL);
}

/** Resume until a thread traps, passing the program's own signals on. */
static void resume(subject *self, enum __ptrace_request how)
{
	int signal = 0;
	for (;;) {
		g_assert_cmpint(ptrace(how, self->stopped, NULL, GINT_TO_POINTER(signal)), ==, 0);
		int status;
		self->stopped = waitpid(-1, &status, __WALL);
		g_assert_true(WIFSTOPPED(status));
		signal = WSTOPSIG(status);
		bool is_new_thread = signal == SIGSTOP || status >> 16 != 0;
		if (is_new_thread)
			signal = 0;
		if (signal == SIGTRAP)
			return;
	}
}

subject *subject_launch(const char *argument)
{
	subject *self = g_new0(subject, 1);
	g_autofree char *folder = scratch(".");
	char *argv[] = { "./program", (char *)argument, NULL };
	g_assert_true(g_spawn_async(folder, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, ask_to_be_traced, NULL,
	                            &self->pid, NULL));
	self->stopped = waitpid(self->pid, NULL, 0);
	ptrace(PTRACE_SETOPTIONS, self->pid, NULL, GINT_TO_POINTER(PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE));
	self->symbols = ws_symbols_new();
	self->space = ws_space_new(self->symbols, self->pid);
	subject_continue(self);
	return self;
}

subject *subject_start(const char *argument)
{
	subject *self = subject_launch(argument);
	subject_map(self);
	subject_sample(self);
	subject_unwind(self);
	return self;
}

void subject_kill(subject *self)
{
	if (self->stopped == 0)
		return;
	kill(self->pid, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0)
		continue;
	self->stopped = 0;
}

void subject_free(subject *self)
{
	subject_kill(self);
	ws_space_free(self->space);
	ws_symbols_free(self->symbols);
	g_free(self);
}

void subject_continue(subject *self)
{
	resume(self, PTRACE_CONT);
}

bool subject_step(subject *self)
{
	resume(self, PTRACE_SINGLESTEP);
	siginfo_t cause;
	g_assert_cmpint(ptrace(PTRACE_GETSIGINFO, self->stopped, NULL, &cause), ==, 0);
	return cause.si_code != SI_KERNEL;
}

char *subject_maps(const subject *self)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/maps", self->pid);
	char *text = NULL;
	g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
	return text;
}

void subject_map(subject *self)
{
	g_autofree char *text = subject_maps(self);
	ws_space_map_text(self->space, text, g_get_real_time() * 1000, NULL);
}

void subject_sample(subject *self)
{
	struct user_regs_struct r;
	g_assert_cmpint(ptrace(PTRACE_GETREGS, self->stopped, NULL, &r), ==, 0);
	self->sample.registers = (struct ws_registers){
		.ip = r.rip,
		.general = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11,
		             r.r12, r.r13, r.r14, r.r15 },
	};
	struct iovec here = { self->sample.copy, COPY_SIZE };
	struct iovec there = { GSIZE_TO_POINTER(r.rsp), COPY_SIZE };
	ssize_t size = process_vm_readv(self->pid, &here, 1, &there, 1, 0);
	g_assert_cmpint(size, >, 0);
	self->sample.size = size;
}

void subject_unwind(subject *self)
{
	ws_space_unwind(self->space, &self->sample.registers, self->sample.copy, self->sample.size,
	                &self->stack);
}

char *subject_path(const subject *self)
{
	GString *path = g_string_new(NULL);
	for (size_t i = 0; i < self->stack.depth; i++) {
		struct ws_symbol symbols[WS_INLINE_DEPTH];
		g_assert_nonnull(self->stack.frames[i].module);
		for (size_t count = ws_address_name(&self->stack.frames[i], symbols); count > 0; count--)
			g_string_append_printf(path, "%s < ", symbols[count - 1].function);
	}
	return g_string_free(path, FALSE);
}

const char *subject_leaf(const subject *self)
{
	struct ws_symbol symbols[WS_INLINE_DEPTH];
	ws_address_name(&self->stack.frames[0], symbols);
	return symbols[0].function;
}

void assert_path(const subject *self, const char *pattern)
{
	g_autofree char *path = subject_path(self);
	if (!g_pattern_match_simple(pattern, path))
		g_error("the path is \"%s\", not \"%s\"", path, pattern);
}
