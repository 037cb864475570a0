#include "subject.h"
#include "symbols/demangle.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <unistd.h>

#define WITH_DWARF "inner < outer < original < main < *"
#define SPLIT "objcopy --only-keep-debug --compress-debug-sections program program.debug; strip program;"

static void assert_place(const struct ws_symbol *symbol, const char *function, const char *comment)
{
	g_autofree char *line = shell_output("grep -n '// %s' $F/simple.c | cut -d: -f1", comment);
	g_assert_cmpstr(symbol->function, ==, function);
	g_assert_cmpstr(symbol->file, ==, FIXTURES "/simple.c");
	g_assert_cmpuint(symbol->line, ==, g_ascii_strtoull(line, NULL, 10));
}

static void test_inlined_lines(const void *compiler)
{
	g_auto(GStrv) words = g_strsplit(compiler, " ", 2);
	if (!need(words[0]))
		return;
	shell("out=$PWD; cd -P $F/..; %s -O2 fixtures/simple.c -o $out/program", (const char *)compiler);
	g_autoptr(subject) job = subject_start(NULL);
	struct ws_symbol symbols[WS_INLINE_DEPTH];
	g_assert_cmpuint(ws_address_name(&job->stack.frames[0], symbols), ==, 3);
	assert_place(&symbols[0], "original", "In the function");
	assert_place(&symbols[1], "outer", "In outer");
	assert_place(&symbols[2], "inner", "In inner");
}

static void test_classes(const void *compiler)
{
	if (!need(compiler))
		return;
	shell("%s -O2 -g $F/classes.cpp -o program", (const char *)compiler);
	g_autoptr(subject) job = subject_start(NULL);
	assert_path(job, "physics::(anonymous namespace)::Hidden::touch < physics::Cell<double>::update < "
	                 "physics::Pair::compute < main < *");
}

static void test_fortran(void)
{
	if (!need("gfortran"))
		return;
	shell("gcc -O2 -c -Dmain=unused $F/simple.c;"
	      "gfortran -O1 -fno-inline -g -fopenmp $F/model.f90 simple.o -o program");
	g_autoptr(subject) worker = subject_start(NULL);
	assert_path(worker, "original < solver::relax < *");
	g_assert_true(worker->stack.complete);
	subject_kill(worker);

	const char *levels[] = { "-O0", "-O2" };
	for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
		shell("gfortran %s -fno-optimize-sibling-calls -g $F/model.f90 simple.o -o program",
		      levels[i]);
		g_autoptr(subject) job = subject_start(NULL);
		assert_path(job, "original < solver::relax < weather < main < *");
	}
}

static void test_demangling(void)
{
	static const char *const cases[][2] = {
		{ "_ZN9LAMMPS_NS9PairLJCut7computeEii", "LAMMPS_NS::PairLJCut::compute" },
		{ "_ZN1A1fEv._omp_fn.3", "A::f" },
		{ "_Z4nameB5cxx11v", "name" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "solve.constprop.0.isra.0.cold", "solve" },
		{ "solve.part.12", "solve" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "__heat_MOD_step._omp_fn.0", "heat::step" },
		{ "heat_mp_step_", "heat::step" },
		{ "ecc_mp_add", "ecc_mp_add" },
		{ "dgemm_", "dgemm_" },
		{ "runtime.mallocgc", "runtime.mallocgc" },
		{ ".omp_outlined..1", ".omp_outlined." },
		{ "_Z", "_Z" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = ws_demangle(cases[i][0]);
		g_assert_cmpstr(name, ==, cases[i][1]);
	}
}

static void test_public_alias(void)
{
	shell("(cat $F/simple.c; echo 'void work(void) __attribute__((weak, alias(\"__libc_work\")));') |"
	      "gcc -O2 -I$F -DNAME=__libc_work -xc - -o program");
	g_autoptr(subject) job = subject_start(NULL);
	g_assert_cmpstr(subject_leaf(job), ==, "work");
}

static void test_stripped_function_is_one_row(void)
{
	shell("gcc -O2 $F/simple.c -o program");
	g_autofree char *expected =
	        shell_output("nm program | sed -n 's/^0*\\(.*\\) T original/program+0x\\1/p'");
	shell("strip program");
	g_autoptr(subject) job = subject_start(NULL);
	g_assert_cmpstr(subject_leaf(job), ==, expected);
	subject_continue(job);
	subject_sample(job);
	subject_unwind(job);
	g_assert_cmpstr(subject_leaf(job), ==, expected);
}

static void assert_program_path(const char *pattern)
{
	g_autoptr(subject) job = subject_start(NULL);
	assert_path(job, pattern);
}

static void test_debug_file_by_build_id(void)
{
	shell("gcc -O2 -g -Wl,--build-id=0xabcdef01 $F/simple.c -o program;" SPLIT
	      "mkdir -p debug/.build-id/ab; mv program.debug debug/.build-id/ab/cdef01.debug");
	assert_program_path("program+0x*");
	g_autofree char *folder = scratch("debug");
	g_autofree char *setting = g_strconcat("/nonexistent::", folder, NULL);
	g_setenv("WHYSLOW_DEBUG_PATH", setting, TRUE);
	assert_program_path(WITH_DWARF);

	shell("gcc -O2 -g -DNAME=impostor $F/simple.c -o debug/.build-id/ab/cdef01.debug");
	assert_program_path("program+0x*");
	g_unsetenv("WHYSLOW_DEBUG_PATH");
}

static void test_debug_file_by_link(const void *style)
{
	const char *flags = style;
	shell("gcc -O2 -g %s $F/simple.c -o program;" SPLIT
	      "objcopy --add-gnu-debuglink=program.debug program",
	      flags);
	assert_program_path(WITH_DWARF);
	shell("gcc -O2 -g %s -DNAME=impostor $F/simple.c -o program.debug", flags);
	assert_program_path("program+0x*");
}

static void test_shared_debug_file(void)
{
	if (!need("dwz"))
		return;
	shell("gcc -O2 -g -include stdio.h -fno-eliminate-unused-debug-types $F/simple.c -o program;"
	      "cp program twin; dwz -m common.debug program twin");
	assert_program_path(WITH_DWARF);
	shell("gcc -O2 -g -DNAME=impostor $F/simple.c -o common.debug");
	assert_program_path("original < main < *");
}

static void append(const char *path, const char *text)
{
	FILE *file = fopen(path, "a");
	g_assert_nonnull(file);
	fputs(text, file);
	fclose(file);
}

static const char *name_at(ws_module *module, uint64_t offset)
{
	struct ws_symbol symbols[WS_INLINE_DEPTH];
	ws_address_name(&(struct ws_address){ module, offset }, symbols);
	return symbols[0].function;
}

static void test_perf_map(void)
{
	g_autoptr(ws_symbols) symbols = ws_symbols_new();
	g_autoptr(ws_space) space = ws_space_new(symbols, getpid());
	ws_module *jit =
	        ws_space_map(space, &(struct ws_mapping){ .start = 0x1000, .end = 0x9000, .path = "//anon" });
	g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", getpid());
	g_assert_cmpstr(name_at(jit, 0x1010), ==, "[jit]");

	append(path, "1000 100 first method\nnonsense\n0x2000 0x10 bad \xff\n3000 10 unfini");
	g_assert_cmpstr(name_at(jit, 0x1010), ==, "first method");
	g_assert_cmpstr(name_at(jit, 0x1100), ==, "[jit]");
	g_assert_cmpstr(name_at(jit, 0x2000), ==, "bad \uFFFD");
	g_assert_cmpstr(name_at(jit, 0x3000), ==, "[jit]");

	append(path, "shed\n1008 10 later\n");
	g_assert_cmpstr(name_at(jit, 0x3000), ==, "unfinished");
	g_assert_cmpstr(name_at(jit, 0x1010), ==, "later");
	g_assert_cmpstr(name_at(jit, 0x1018), ==, "first method");

	// One that an earlier process with this id left behind is ignored.
	shell("echo '4000 10 stale' >> %s; touch -d yesterday %s", path, path);
	g_assert_cmpstr(name_at(jit, 0x4000), ==, "[jit]");
	if (geteuid() == 0) {
		shell("touch %s; chown 12345 %s", path, path);
		g_assert_cmpstr(name_at(jit, 0x4000), ==, "[jit]");
	}
	g_unlink(path);
}

int main(int argc, char **argv)
{
	init_tests(&argc, &argv);
	g_test_add_data_func("/names/inlined/gcc", "gcc -g", test_inlined_lines);
	g_test_add_data_func("/names/inlined/dwarf-4", "gcc -gdwarf-4 -gz", test_inlined_lines);
	g_test_add_data_func("/names/inlined/link-time", "gcc -g -flto", test_inlined_lines);
	g_test_add_data_func("/names/inlined/clang", "clang -g", test_inlined_lines);
	g_test_add_data_func("/names/classes/gcc", "g++", test_classes);
	g_test_add_data_func("/names/classes/clang", "clang++", test_classes);
	g_test_add_func("/names/fortran", test_fortran);
	g_test_add_func("/names/demangling", test_demangling);
	g_test_add_func("/names/public-alias", test_public_alias);
	g_test_add_func("/names/stripped", test_stripped_function_is_one_row);
	g_test_add_func("/names/debug-file/build-id", test_debug_file_by_build_id);
	g_test_add_data_func("/names/debug-file/link", "-Wl,--build-id", test_debug_file_by_link);
	g_test_add_data_func("/names/debug-file/checksum", "-Wl,--build-id=none", test_debug_file_by_link);
	g_test_add_func("/names/debug-file/dwz", test_shared_debug_file);
	g_test_add_func("/names/perf-map", test_perf_map);
	return g_test_run();
}
