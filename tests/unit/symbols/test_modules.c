#include "subject.h"
#include "symbols/module.h"

#include <string.h>
#include <unistd.h>

// Two builds of the same size and layout, so that only a real check tells them apart.
static void build_twins(const char *flags)
{
	shell("gcc -O2 -g %s $F/simple.c -o program; gcc -O2 -g %s -DNAME=impostor $F/simple.c -o other",
	      flags, flags);
}

static const struct ws_module_facts *leaf_facts(const subject *job)
{
	return ws_module_facts(job->stack.frames[0].module);
}

static void assert_unnamed(const subject *job)
{
	assert_path(job, "program+0x*");
	g_assert_nonnull(leaf_facts(job)->no_names);
}

static void test_deleted_before_mapping(void)
{
	build_twins("");
	g_autoptr(subject) job = subject_launch(NULL);
	shell("rm program; cp other program");
	subject_map(job);
	subject_sample(job);
	subject_unwind(job);
	g_assert_cmpstr(subject_leaf(job), ==, "original");
	g_assert_true(g_str_has_suffix(leaf_facts(job)->path, "/program"));
}

static void test_replaced_after_mapping(void)
{
	build_twins("");
	g_autoptr(subject) job = subject_launch(NULL);
	subject_map(job);
	subject_sample(job);
	subject_kill(job);
	shell("mv other program");
	subject_unwind(job);
	assert_path(job, "inner < outer < original < main < *");
}

static void test_overwritten_after_mapping(const void *flags)
{
	const char *changes[] = { "cp other program", ": > program" };
	for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
		build_twins(flags);
		g_autoptr(subject) job = subject_start(NULL);
		subject_kill(job);
		shell("%s", changes[i]);
		subject_unwind(job);
		g_assert_true(job->stack.complete);
		assert_unnamed(job);
	}
}

static void test_overwritten_after_naming(void)
{
	build_twins("");
	g_autoptr(subject) job = subject_start(NULL);
	g_assert_cmpstr(subject_leaf(job), ==, "original");
	subject_kill(job);
	shell(": > program");
	assert_path(job, "inner < outer < original < main < *");
}

static void test_overwritten_before_mapping(void)
{
	build_twins("");
	g_autoptr(subject) job = subject_launch(NULL);
	g_autofree char *maps = subject_maps(job);
	int64_t seen = g_get_real_time() * 1000;
	subject_sample(job);
	subject_kill(job);
	shell("sleep 0.05; cp -p other program");
	ws_space_map_text(job->space, maps, seen, NULL);
	subject_unwind(job);
	assert_unnamed(job);
}

static ws_module *map_by_build_id(ws_space *space, const char *name, uint8_t id)
{
	g_autofree char *path = scratch(name);
	uint8_t build_id[] = { 0xab, 0xcd, 0xef, id };
	struct ws_mapping mapping = {
		.start = 0x10000,
		.end = 0x20000,
		.path = path,
		.build_id = build_id,
		.build_id_size = sizeof(build_id),
	};
	return ws_space_map(space, &mapping);
}

static void test_build_id_decides(void)
{
	shell("gcc -shared -fPIC -Wl,--build-id=0xabcdef01 $F/simple.c -o lib.so");
	g_autoptr(ws_symbols) symbols = ws_symbols_new();
	g_autoptr(ws_space) space = ws_space_new(symbols, getpid());
	g_autoptr(ws_space) other = ws_space_fork(space, getppid());
	ws_module *right = map_by_build_id(space, "lib.so", 1);
	g_assert_null(ws_module_facts(right)->no_names);
	g_assert_true(map_by_build_id(other, "lib.so", 1) == right);

	const struct ws_module_facts *wrong = ws_module_facts(map_by_build_id(space, "lib.so", 2));
	g_assert_nonnull(wrong->no_names);
	g_assert_cmpstr(wrong->build_id, ==, "abcdef02");
}

static unsigned count_descriptors(void)
{
	g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
	unsigned count = 0;
	while (g_dir_read_name(folder))
		count++;
	return count;
}

static void assert_names_original(ws_module *module, const char *file)
{
	g_autofree char *address = shell_output("nm %s | grep ' original$'", file);
	struct ws_symbol symbols[WS_INLINE_DEPTH];
	ws_address_name(&(struct ws_address){ module, g_ascii_strtoull(address, NULL, 16) }, symbols);
	g_assert_cmpstr(symbols[0].function, ==, "original");
}

static void test_descriptors_are_bounded(void)
{
	shell("gcc -shared -fPIC -Wl,--build-id=0xabcdef01 $F/simple.c -o lib.so;"
	      "tee $(seq -f lib%%g.so 700) < lib.so > /dev/null");
	unsigned before = count_descriptors();
	g_autoptr(ws_symbols) symbols = ws_symbols_new();
	g_autoptr(ws_space) space = ws_space_new(symbols, getpid());
	ws_module *first = map_by_build_id(space, "lib.so", 1);
	for (int i = 1; i <= 700; i++) {
		g_autofree char *name = g_strdup_printf("lib%d.so", i);
		g_assert_null(ws_module_facts(map_by_build_id(space, name, 1))->no_names);
	}
	g_assert_cmpuint(count_descriptors() - before, <=, 512);
	assert_names_original(first, "lib.so");
}

static void test_remote_file_is_not_held(void)
{
	shell("gcc -shared -fPIC -Wl,--build-id=0xabcdef01 $F/simple.c -o lib.so");
	unsigned before = count_descriptors();
	g_autoptr(ws_symbols) symbols = ws_symbols_new();
	g_autoptr(ws_space) space = ws_space_new(symbols, getpid());
	ws_module *module = map_by_build_id(space, "lib.so", 1);
	module->file->is_remote = true;
	assert_names_original(module, "lib.so");
	g_assert_cmpuint(count_descriptors(), ==, before);
}

static void test_libraries_come_and_go(void)
{
	shell("for name in first second; do gcc -O2 -shared -fPIC -DNAME=$name $F/simple.c -o lib$name.so; done;"
	      "gcc -O2 $F/loader.c -ldl -o program");
	g_autoptr(subject) job = subject_start(NULL);
	assert_path(job, "first < call < main < *");
	g_autoptr(ws_space) child = ws_space_fork(job->space, job->pid);

	subject_continue(job);
	subject_continue(job);
	subject_map(job);
	ws_space_unwind(child, &job->sample.registers, job->sample.copy, job->sample.size, &job->stack);
	assert_path(job, "first < call < main < *");
	subject_sample(job);
	subject_unwind(job);
	assert_path(job, "second < call < main < *");
}

static void test_maps_text(void)
{
	shell("mkfifo pipe");
	g_autofree char *pipe = scratch("pipe");
	g_autofree char *text =
	        g_strdup_printf("1000-2000 r-xp 00000000 08:01 7   /no such/lib.so (deleted)\n"
	                        "2000-3000 rw-p 00000000 08:01 7   /data\n"
	                        "nonsense\n\n3000-\n3000-4000 r\n"
	                        "4000-5000 rwxp 00000000 00:00 0 \n"
	                        "5000-6000 r-xp 00000000 08:01 8   %s",
	                        pipe);
	g_autoptr(ws_symbols) symbols = ws_symbols_new();
	g_autoptr(ws_space) space = ws_space_new(symbols, getpid());
	g_autoptr(GPtrArray) modules = g_ptr_array_new();
	ws_space_map_text(space, text, 0, modules);
	g_assert_cmpuint(modules->len, ==, 3);
	g_assert_cmpstr(ws_module_facts(modules->pdata[0])->path, ==, "/no such/lib.so");
	g_assert_cmpstr(ws_module_facts(modules->pdata[1])->path, ==, "[jit]");
	g_assert_cmpstr(ws_module_facts(modules->pdata[2])->no_names, ==, "it is not an ELF file");
}

static void test_damaged_files(void)
{
	shell("gcc -O2 -g -shared -fPIC -Wl,--build-id=0xabcdef01 $F/simple.c -o lib.so");
	g_autofree char *path = scratch("lib.so");
	g_autofree char *original = NULL;
	size_t size = 0;
	g_assert_true(g_file_get_contents(path, &original, &size, NULL));
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (int round = 0; round < 200; round++) {
		g_autofree char *bytes = g_memdup2(original, size);
		for (int i = 0; i < 40; i++)
			bytes[g_rand_int_range(random, 0, size)] = g_rand_int(random);
		g_assert_true(
		        g_file_set_contents_full(path, bytes, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));

		g_autoptr(ws_symbols) symbols = ws_symbols_new();
		g_autoptr(ws_space) space = ws_space_new(symbols, getpid());
		ws_module_facts(map_by_build_id(space, "lib.so", 1));
		g_autofree struct ws_stack *stack = g_new(struct ws_stack, 1);
		for (uint64_t ip = 0x11000; ip < 0x11140; ip += 4) {
			struct ws_symbol names[WS_INLINE_DEPTH];
			ws_space_unwind(space, &(struct ws_registers){ .ip = ip }, original, 256, stack);
			ws_address_name(&stack->frames[0], names);
			g_assert_true(g_utf8_validate(names[0].function, -1, NULL));
		}
	}
}

static void test_program_facts(void)
{
	static const struct {
		const char *flags;
		bool is_static;
		bool records_flags;
	} builds[] = {
		{ "-g", false, true },
		{ "-g -gz -no-pie", false, true },
		{ "-frecord-gcc-switches -static", true, true },
		{ "-static-pie", true, false },
	};
	g_autofree char *version = shell_output("gcc -dumpfullversion");
	for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
		shell("gcc -O3 -funroll-loops -Wl,--build-id %s $F/simple.c -o program", builds[i].flags);
		g_autofree char *build_id = shell_output("readelf -n program | sed -n 's/.*Build ID: //p'");
		g_autoptr(subject) job = subject_start(NULL);
		const struct ws_module_facts *facts = leaf_facts(job);
		g_assert_cmpstr(facts->build_id, ==, build_id);
		g_assert_nonnull(strstr(facts->compiler, version));
		g_assert_cmpint(facts->is_static, ==, builds[i].is_static);
		g_assert_cmpint(facts->flags && strstr(facts->flags, "-funroll-loops"), ==,
		                builds[i].records_flags);
		g_assert_null(facts->version);
	}
}

static void test_library_versions(void)
{
	static const char *const cases[][3] = {
		{ "liba.so.1.2.3", "-Wl,-soname,liba.so.1", "1.2.3" },
		{ "libb-2.17.so", "", "2.17" },
		{ "libc.so", "-Wl,-soname,libc.so.40", "40" },
		{ "libd.so.1", "note.s", "5.1-2" },
		{ "libe-x.so", "", NULL },
	};
	g_autofree char *note = scratch("note.s");
	g_assert_true(g_file_set_contents(note,
	                                  ".section .note.package, \"a\", @note\n.balign 4\n"
	                                  ".long 4, 20, 0xcafe1a7e\n.asciz \"FDO\"\n"
	                                  ".asciz \"{\\\"version\\\":\\\"5.1-2\\\"}\"\n",
	                                  -1, NULL));
	g_autoptr(ws_symbols) symbols = ws_symbols_new();
	g_autoptr(ws_space) space = ws_space_new(symbols, getpid());
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		shell("gcc -shared -fPIC -Wl,--build-id=0xabcdef01,-z,noexecstack $F/simple.c -o %s %s",
		      cases[i][0], cases[i][1]);
		const struct ws_module_facts *facts = ws_module_facts(map_by_build_id(space, cases[i][0], 1));
		g_assert_cmpstr(facts->version, ==, cases[i][2]);
		g_assert_false(facts->is_static);
	}
}

int main(int argc, char **argv)
{
	init_tests(&argc, &argv);
	g_test_add_func("/modules/deleted-before-mapping", test_deleted_before_mapping);
	g_test_add_func("/modules/replaced-after-mapping", test_replaced_after_mapping);
	g_test_add_data_func("/modules/overwritten/with-id", "-Wl,--build-id",
	                     test_overwritten_after_mapping);
	g_test_add_data_func("/modules/overwritten/no-id", "-Wl,--build-id=none",
	                     test_overwritten_after_mapping);
	g_test_add_func("/modules/overwritten/after-naming", test_overwritten_after_naming);
	g_test_add_func("/modules/overwritten/before-mapping", test_overwritten_before_mapping);
	g_test_add_func("/modules/build-id-decides", test_build_id_decides);
	g_test_add_func("/modules/descriptors-are-bounded", test_descriptors_are_bounded);
	g_test_add_func("/modules/remote-file-is-not-held", test_remote_file_is_not_held);
	g_test_add_func("/modules/libraries-come-and-go", test_libraries_come_and_go);
	g_test_add_func("/modules/maps-text", test_maps_text);
	g_test_add_func("/modules/damaged-files", test_damaged_files);
	g_test_add_func("/modules/program-facts", test_program_facts);
	g_test_add_func("/modules/library-versions", test_library_versions);
	return g_test_run();
}
