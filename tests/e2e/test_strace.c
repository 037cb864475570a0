// whyslow's counts and bytes for real programs, against strace's for another run of the same command.
#include "harness.h"

enum count {
	OPENS,
	READS,
	WRITES,
	READ_BYTES,
	WRITE_BYTES,
	COUNTS,
};

static const char *const columns[COUNTS] = { "opens", "reads", "writes", "read_bytes", "write_bytes" };

// Only the files in the folder "work" are compared: the loader opens others, and no wrapper sees that. Nor
// does any see libc open a path for itself, as it does to change a mode.
#define FILE_IN_WORK "\\d+<[^>]*/work/([^>]*)>"
#define ANY_FILE "\\d+<[^>]*>"
#define RESULT ".* = (-?\\d+)"

static const struct {
	const char *pattern;
	enum count calls;
	enum count bytes;
} lines[] = {
	{ "^(?:open|openat|creat)\\((?!.*O_PATH).* = " FILE_IN_WORK "()", OPENS, COUNTS },
	{ "^(?:p?read(?:64|v|v2)?|copy_file_range)\\(" FILE_IN_WORK RESULT, READS, READ_BYTES },
	{ "^(?:p?write(?:64|v|v2)?|sendfile)\\(" FILE_IN_WORK RESULT, WRITES, WRITE_BYTES },
	{ "^sendfile\\(" ANY_FILE ", " FILE_IN_WORK RESULT, READS, READ_BYTES },
	{ "^copy_file_range\\(" ANY_FILE ", [^,]*, " FILE_IN_WORK RESULT, WRITES, WRITE_BYTES },
};

static GHashTable *parse_trace(const char *trace)
{
	GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
		g_autoptr(GRegex) regex =
		        g_regex_new(lines[i].pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
		g_autoptr(GMatchInfo) match = NULL;
		for (g_regex_match(regex, trace, 0, &match); g_match_info_matches(match);
		     g_match_info_next(match, NULL)) {
			g_autofree char *name = g_match_info_fetch(match, 1);
			g_autofree char *result = g_match_info_fetch(match, 2);
			if (!g_hash_table_contains(files, name))
				g_hash_table_insert(files, g_strdup(name), g_new0(double, COUNTS + 1));
			double *counts = g_hash_table_lookup(files, name);
			counts[lines[i].calls]++;
			counts[lines[i].bytes] += MAX(0, g_ascii_strtod(result, NULL));
		}
	}
	return files;
}

static void assert_same(ws_test *test, const char *name, const double *counts, json_t *rows)
{
	g_autofree char *pattern = g_strconcat("*/work/", name, NULL);
	json_t *row = ws_rows_where(test, rows, "path", pattern);
	if (json_array_size(row) != 1)
		g_error("there isn't one row for %s", name);
	for (enum count count = 0; count < COUNTS; count++) {
		if (ws_sum(row, columns[count]) != counts[count])
			g_error("%s of %s: %.0f, but strace has %.0f", columns[count], name,
			        ws_sum(row, columns[count]), counts[count]);
	}
}

/** @command must succeed in a folder with the text "input", and use at least @least_files there. */
static void compare(ws_test *test, const char *command, guint least_files)
{
	static const char fresh[] =
	        "rm -rf work; mkdir -p work/tree/inner; cd work; seq -f 'line %g,x' 40000 >input; "
	        "cp input tree/a; head -c 999 input >tree/inner/b; ";
	g_autofree char *quoted = g_shell_quote(command);
	ws_test_do(test,
	           "rm -f trace.*; (%s strace -ff -y -s 0 -o ../trace sh -c %s >/dev/null); cat trace.*",
	           fresh, quoted);
	g_autoptr(GHashTable) files = parse_trace(test->out);
	g_assert_cmpuint(g_hash_table_size(files), >=, least_files);

	ws_test_do(test, "%s $RUN -q -- sh -c %s >/dev/null", fresh, quoted);
	json_t *rows = ws_test_json(test, "report files");
	double all[COUNTS] = { 0 };
	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, files);
	const char *name;
	for (const double *counts; g_hash_table_iter_next(&iterator, (void **)&name, (void **)&counts);) {
		assert_same(test, name, counts, rows);
		for (enum count count = 0; count < COUNTS; count++)
			all[count] += counts[count];
	}
	for (enum count count = READS; count < COUNTS; count++)
		g_assert_cmpfloat(ws_sum(ws_rows_where(test, rows, "path", "*/work/*"), columns[count]), ==,
		                  all[count]);
}

static void compare_fully(ws_test *test, const char *command, guint least_files)
{
	compare(test, command, least_files);
	json_t *rows = ws_test_json(test, "report files");
	g_assert_cmpuint(json_array_size(ws_rows_where(test, rows, "path", "[unattributed]")), ==, 0);
}

static void test_tools(ws_test *test)
{
	compare_fully(test, "dd if=input of=output bs=1000 conv=fsync status=noxfer 2>log", 3);
	compare_fully(test, "cp input output; cat input | cat >>output", 2);
	compare_fully(test, "tar cf archive tree; mkdir again; tar xf archive -C again", 5);
	compare_fully(test, "sort -r input -o output; sort <input >redirected", 3);
	compare_fully(test, "cut -d, -f1 input >output", 2);
	compare_fully(test, "sed -e s/line/row/ -e '/7,/w sevens' input >output", 3);
}

#define FIO "fio --name=job --size=2m --bs=16k --ioengine=psync "

static void test_fio(ws_test *test)
{
	compare(test, FIO "--rw=randrw", 1);
	compare(test, FIO "--rw=write --numjobs=3", 3);
	compare(test, FIO "--rw=read --numjobs=2 --thread", 2);
}

static void test_fio_direct(ws_test *test)
{
	if (ws_test_shell(test, "dd if=/dev/zero of=trial bs=4k count=1 oflag=direct") != 0)
		g_test_skip("this file system has no direct I/O");
	else
		compare(test, FIO "--rw=rw --direct=1", 1);
}

static void test_languages(ws_test *test)
{
	compare_fully(
	        test,
	        "python3 -c \"import shutil; text = open('input').read(); open('output', 'w').writelines(text); "
	        "shutil.copyfile('input', 'copy'); open('output', 'ab', buffering=0).write(b'more')\"",
	        3);
	compare_fully(test, "io_streams >by-cout", 8);
	compare_fully(test, "io_records", 3);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ws_test_add("tools", WS_PERF | WS_TIMER_USER, test_tools);
	ws_test_add("fio", WS_SAMPLERS, test_fio);
	ws_test_add("fio-direct", WS_TIMER, test_fio_direct);
	ws_test_add("languages", WS_SAMPLERS, test_languages);
	return ws_test_run_all();
}
