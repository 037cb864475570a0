#include "subject.h"

#include <string.h>

struct build {
	const char *name;
	const char *needs;
	const char *command;
	const char *leaves[5]; // Besides the program's own functions.
};

static const struct build builds[] = {
	{ "lazy", "gcc", "gcc -Wl,-z,lazy", { "getpid@plt", "kill" } },
	{ "fixed-address", "gcc", "gcc -no-pie -fno-pie", { "getpid@plt" } },
	{ "branch-protection", "gcc", "gcc -fcf-protection -Wl,-z,ibtplt,-z,now", { "getpid@plt" } },
	{ "static", "gcc", "gcc -static", { "getpid" } },
	{ "static-pie", "gcc", "gcc -static-pie", { "getpid" } },
	{ "debug-frame", "gcc", "gcc -g -fno-asynchronous-unwind-tables", { "kill" } },
	{ "lld", "ld.lld", "gcc -fuse-ld=lld -fno-plt", { "kill" } },
	{ "clang", "clang", "clang -g", { "getpid@plt" } },
};

static void test_every_instruction(const void *data)
{
	const struct build *build = data;
	if (!need(build->needs))
		return;
	shell("%s -O2 $F/steps.c -o program", build->command);
	g_autoptr(subject) job = subject_start(NULL);
	g_autofree char *first = subject_path(job);
	g_autofree char *pattern = g_strconcat("*", first, NULL);
	assert_path(job, "scenario < main < *_start < ");

	g_autoptr(GHashTable) leaves = g_hash_table_new(g_str_hash, g_str_equal);
	bool saw_vdso = false;
	while (subject_step(job)) {
		subject_sample(job);
		subject_unwind(job);
		assert_path(job, pattern);
		g_assert_true(job->stack.complete);
		g_assert_false(job->stack.inferred);
		if (g_str_equal(subject_leaf(job), "handler"))
			assert_path(job, "handler < * < kill < scenario < *");
		g_hash_table_add(leaves, (void *)subject_leaf(job));
		saw_vdso =
		        saw_vdso || g_str_equal(ws_module_facts(job->stack.frames[0].module)->path, "[vdso]");
	}
	g_assert_true(saw_vdso);
	g_assert_true(g_hash_table_contains(leaves, "realigned"));
	g_assert_true(g_hash_table_contains(leaves, "handler"));
	for (const char *const *leaf = build->leaves; *leaf; leaf++)
		g_assert_true(g_hash_table_contains(leaves, *leaf));
}

static void test_stub_without_cfi(void)
{
	if (!need("ld.lld"))
		return;
	shell("gcc -O2 -fuse-ld=lld -Wl,-z,now $F/steps.c -o program");
	g_autoptr(subject) job = subject_start(NULL);
	while (!g_str_equal(subject_leaf(job), "time@plt")) {
		g_assert_true(subject_step(job));
		subject_sample(job);
		subject_unwind(job);
	}
	assert_path(job, "time@plt < scenario < main < *_start < ");
}

static subject *start_in(const char *situation)
{
	shell("gcc -O2 -pthread $F/stacks.c -o program");
	return subject_start(situation);
}

static void test_thread_entry(void)
{
	g_autoptr(subject) job = start_in("thread");
	assert_path(job, "leaf < in_thread < * < * < ");
	g_assert_true(job->stack.complete);
}

static void test_loader_entry(void)
{
	g_autoptr(subject) job = start_in("loader");
	assert_path(job, "leaf < before_main < * < ld-linux*");
	g_assert_true(job->stack.complete);
}

static void test_no_cfi_keeps_its_leaf(void)
{
	g_autoptr(subject) job = start_in("no-cfi");
	assert_path(job, "no_cfi < ");
	g_assert_false(job->stack.complete);

	subject_kill(job);
	g_autoptr(subject) past_the_end = subject_start("no-symbol");
	assert_path(past_the_end, "program+0x* < ");
}

static void test_big_frame_is_inferred(void)
{
	g_autoptr(subject) job = start_in("big");
	assert_path(job, "leaf < big_frame < main < *_start < ");
	g_assert_true(job->stack.complete);
	g_assert_true(job->stack.inferred);

	// The same slot now holds the return address of a call to another function.
	subject_continue(job);
	subject_unwind(job);
	assert_path(job, "leaf < big_frame < ");
	g_assert_false(job->stack.complete);
	g_assert_false(job->stack.inferred);

	subject_kill(job);
	subject_unwind(job);
	assert_path(job, "leaf < big_frame < ");
}

static void test_tail_call_is_followed(void)
{
	g_autoptr(subject) job = start_in("tail");
	assert_path(job, "leaf < big_frame < main < *_start < ");
}

static void test_call_through_stub_is_followed(void)
{
	shell("gcc -O2 -fPIC -shared $F/stacks.c -Dmain=library_main -Dsection\\(name\\)=unused -o libstacks.so;"
	      "echo 'void tail_calls(void); int main(void) { tail_calls(); return 0; }' |"
	      "gcc -O2 -xc - -L. -lstacks -Wl,-rpath,$PWD -o program");
	g_autoptr(subject) job = subject_start(NULL);
	assert_path(job, "leaf < big_frame < main < *_start < ");
	g_assert_true(job->stack.inferred);
}

static void test_recursion(void)
{
	g_autoptr(subject) job = start_in("500");
	g_autofree char *path = subject_path(job);
	g_auto(GStrv) pieces = g_strsplit(path, "recurse", -1);
	g_assert_cmpuint(g_strv_length(pieces) - 1, ==, 500);
	g_assert_true(job->stack.complete);

	subject_kill(job);
	g_autoptr(subject) too_deep = subject_start("5000");
	g_assert_false(too_deep->stack.complete);
}

static void test_generated_code(void)
{
	g_autoptr(subject) job = start_in("jit");
	assert_path(job, "[jit] < run_generated < main < *_start < ");
	g_assert_true(job->stack.complete);

	subject_kill(job);
	g_autoptr(subject) runtime = subject_start("runtime");
	assert_path(runtime, "[jit] < trampoline < run_generated < main < *_start < ");
}

static void test_generated_code_without_a_frame(void)
{
	// The frame pointer is then the caller's, and following it would skip that caller.
	shell("gcc -O2 -fno-omit-frame-pointer -pthread $F/stacks.c -o program");
	g_autoptr(subject) job = subject_start("jit-frameless");
	assert_path(job, "[jit] < ");
	g_assert_false(job->stack.complete);
}

static void test_missing_mapping(void)
{
	g_autoptr(subject) job = start_in("1");
	ws_space_clear(job->space);
	subject_unwind(job);
	g_assert_true(job->stack.unmapped);
	g_assert_cmpuint(job->stack.depth, ==, 1);
	g_assert_null(job->stack.frames[0].module);
}

static void test_rubbish_stack(void)
{
	g_autoptr(subject) job = start_in("20");
	subject_kill(job);
	g_autofree struct sample *real = g_memdup2(&job->sample, sizeof(job->sample));
	for (int round = 0; round < 2000; round++) {
		job->sample = *real;
		for (int i = 0; i < 50; i++)
			job->sample.copy[g_test_rand_int_range(0, 3000)] = g_test_rand_int();
		job->sample.size = g_test_rand_int_range(0, real->size);
		subject_unwind(job);
		g_assert_cmpstr(subject_leaf(job), ==, "leaf");
		g_assert_false(job->stack.inferred);
	}
}

int main(int argc, char **argv)
{
	init_tests(&argc, &argv);
	for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
		g_autofree char *name = g_strconcat("/unwind/every-instruction/", builds[i].name, NULL);
		g_test_add_data_func(name, &builds[i], test_every_instruction);
	}
	g_test_add_func("/unwind/stub-without-cfi", test_stub_without_cfi);
	g_test_add_func("/unwind/thread-entry", test_thread_entry);
	g_test_add_func("/unwind/loader-entry", test_loader_entry);
	g_test_add_func("/unwind/no-cfi", test_no_cfi_keeps_its_leaf);
	g_test_add_func("/unwind/big-frame", test_big_frame_is_inferred);
	g_test_add_func("/unwind/tail-call", test_tail_call_is_followed);
	g_test_add_func("/unwind/call-through-stub", test_call_through_stub_is_followed);
	g_test_add_func("/unwind/recursion", test_recursion);
	g_test_add_func("/unwind/generated-code", test_generated_code);
	g_test_add_func("/unwind/generated-code-without-a-frame", test_generated_code_without_a_frame);
	g_test_add_func("/unwind/missing-mapping", test_missing_mapping);
	g_test_add_func("/unwind/rubbish-stack", test_rubbish_stack);
	return g_test_run();
}
