// The views that sum I/O: files, filesystems, sizes, access and bandwidth.
#include <errno.h>

#include "cluster.h"
#include "io_fixture.h"
#include "model/error.h"
#include "model/format.h"

#define OPTIONS(...) (&(struct ws_view_options){ __VA_ARGS__ })
#define MIB (1 << 20)

// Rank R opens /scratch/all and writes ten blocks of 1 MiB there, in turn with the other three: one a second,
// each for 0.1 s. At 0.5 s it reads 100 bytes of /work/out/R twice, in order, for 0.01 (R + 1) s each.
static void plan_rank(struct plan *plan, int rank)
{
	struct task task = add_rank(plan, WS_RUN, "app", rank);
	spend(plan, task.thread, WS_STATE_USER, 0, 10, 1);
	struct user all = { .plan = plan,
		            .thread = task.thread,
		            .file = add_file(plan, "/scratch", "lustre", "/scratch/all") };
	ws_batch_attribute(plan->batch, all.file, WS_KEY_TARGETS, "0-1,8");
	make_call(&all, (struct call){ .op = WS_IO_OPEN, .start = 0.1, .seconds = 0.05 });
	make_calls(&all, (struct call){ WS_IO_WRITE, 0.2, 0.1, .offset = (rank + 1) * MIB, .bytes = MIB }, 10,
	           1, 4 * MIB);
	make_call(&all, (struct call){ .op = WS_IO_SYNC, .start = 9.5, .seconds = 0.25 });
	settle(&all);

	g_autofree char *path = g_strdup_printf("/work/out/%d", rank);
	struct user own = { .plan = plan, .thread = task.thread, .file = add_file(plan, "/", "ext4", path) };
	make_call(&own, (struct call){ WS_IO_READ, 0.5, 0.01 * (rank + 1), .bytes = 100 });
	make_call(&own,
	          (struct call){ WS_IO_READ, 0.6, 0.01 * (rank + 1), 100, 100, .flags = WS_IO_MISALIGNED });
	settle(&own);
}

/** Two nodes with two ranks each, from a store. */
static ws_run *load_job(void)
{
	for (int node = 0; node < 2; node++) {
		const char *name = node ? "n2" : "n1";
		struct plan plan = plan_io_node(name, 10);
		plan_rank(&plan, 2 * node);
		plan_rank(&plan, 2 * node + 1);
		deliver_batch(name, plan.batch);
	}
	return load_run();
}

static void assert_whole_job(const ws_run *run)
{
	g_autoptr(ws_table) table = view(run, "files", NULL);
	g_assert_cmpuint(ws_table_rows(table), ==, 5);
	g_assert_cmpstr(text(table, 0, "path"), ==, "/scratch/all");
	g_assert_cmpfloat(number(table, 0, "opens"), ==, 4);
	g_assert_cmpfloat(number(table, 0, "writes"), ==, 40);
	g_assert_cmpfloat(number(table, 0, "reads"), ==, 0);
	g_assert_cmpfloat(number(table, 0, "write_bytes"), ==, 40 * MIB);
	g_assert_cmpfloat(number(table, 0, "syncs"), ==, 4);
	assert_near(number(table, 0, "write_s"), 4);
	assert_near(number(table, 0, "sync_s"), 1);
	assert_near(number(table, 0, "meta_s"), 1.2);
	g_assert_cmpstr(text(table, 0, "file_system"), ==, "/scratch");
	g_assert_cmpstr(text(table, 0, "fs_type"), ==, "lustre");
	g_assert_cmpstr(text(table, 0, "targets"), ==, "0-1,8");
	g_assert_cmpstr(text(table, 0, "ranks"), ==, "0-3");
	g_assert_cmpstr(text(table, 0, "sharing"), ==, "shared");

	g_assert_cmpstr(text(table, 1, "path"), ==, "/work/out/3");
	g_assert_cmpfloat(number(table, 1, "read_bytes"), ==, 200);
	g_assert_null(text(table, 1, "targets"));
	g_assert_cmpstr(text(table, 1, "ranks"), ==, "3");
	g_assert_cmpstr(text(table, 1, "sharing"), ==, "per-process");
}

static void test_one_row_for_a_path(void)
{
	g_autoptr(ws_run) run = load_job();
	assert_whole_job(run);
	g_autoptr(ws_table) first = view(run, "files", OPTIONS(.shown = 2));
	g_assert_cmpstr(text(first, 1, "path"), ==, "/work/out/3");
	g_assert_cmpuint(first->left_out, ==, 3);
}

static void test_without_detail(void)
{
	ws_run_free(load_job());
	remove_detail();
	g_autoptr(ws_run) run = load_run();
	assert_whole_job(run);
	g_autoptr(ws_table) sizes = view(run, "sizes", NULL);
	g_assert_cmpfloat(number(sizes, 1, "writes"), ==, 40);
	g_autoptr(ws_table) time = view(run, "time", NULL);
	assert_near(number(time, row_of(time, "rank", 0), "io_s"), 1.32);
	g_free(view_error(run, "files", OPTIONS(.from = 1), WS_ERROR_NOT_FOUND));
	g_free(view_error(run, "io", NULL, WS_ERROR_NOT_FOUND));
}

static void test_splits(void)
{
	g_autoptr(ws_run) run = load_job();
	g_autoptr(ws_table) ranks = view(run, "files", OPTIONS(.by = WS_BY_RANK));
	g_assert_cmpuint(ws_table_rows(ranks), ==, 8);
	g_assert_cmpfloat(number(ranks, 0, "rank"), ==, 0);
	g_assert_cmpfloat(number(ranks, 0, "writes"), ==, 10);
	g_assert_cmpstr(text(ranks, 0, "ranks"), ==, "0-3");

	g_autoptr(ws_table) hosts = view(run, "files", OPTIONS(.by = WS_BY_HOST));
	g_assert_cmpuint(ws_table_rows(hosts), ==, 6);
	g_assert_cmpfloat(number(hosts, 1, "writes"), ==, 20);

	g_autoptr(GArray) three = ws_parse_ranges("3");
	g_autoptr(ws_table) one = view(run, "files", OPTIONS(.ranks = three));
	g_assert_cmpuint(ws_table_rows(one), ==, 2);
	g_assert_cmpfloat(number(one, 0, "write_bytes"), ==, 10 * MIB);
	g_assert_cmpstr(text(one, 0, "sharing"), ==, "shared");
	g_free(view_error(run, "files", OPTIONS(.by = WS_BY_FILE), WS_ERROR_USAGE));
}

// It cuts the second write in half, and the fourth.
static void test_window(void)
{
	g_autoptr(ws_run) run = load_job();
	g_autoptr(ws_table) table = view(run, "files", OPTIONS(.from = 1.25, .to = 3.25));
	g_assert_cmpuint(ws_table_rows(table), ==, 1);
	g_assert_cmpfloat(number(table, 0, "writes"), ==, 4 * 2);
	g_assert_cmpfloat(number(table, 0, "opens"), ==, 0);
	assert_near(number(table, 0, "write_s"), 4 * 0.2);

	g_autoptr(ws_table) all = view(run, "access", OPTIONS(.to = 10));
	g_autoptr(ws_table) totals = view(run, "access", NULL);
	assert_same_table(all, totals);
}

static void test_file_systems(void)
{
	g_autoptr(ws_run) run = load_job();
	g_autoptr(ws_table) table = view(run, "filesystems", NULL);
	g_assert_cmpuint(ws_table_rows(table), ==, 2);
	g_assert_cmpstr(text(table, 0, "fs_type"), ==, "lustre");
	g_assert_cmpfloat(number(table, 0, "files"), ==, 1);
	assert_near(number(table, 0, "write_bytes_per_s") / MIB, 40.0 / 5);
	g_assert_false(cell(table, 0, "read_bytes_per_s")->known);
	g_assert_cmpstr(text(table, 1, "file_system"), ==, "/");
	g_assert_cmpfloat(number(table, 1, "files"), ==, 4);
	assert_near(number(table, 1, "read_bytes_per_s"), 800 / 0.2);
	g_autoptr(ws_table) ranks = view(run, "filesystems", OPTIONS(.by = WS_BY_RANK));
	g_assert_cmpuint(ws_table_rows(ranks), ==, 8);
}

static void test_sizes(void)
{
	g_autoptr(ws_run) run = load_job();
	g_autoptr(ws_table) table = view(run, "sizes", NULL);
	g_assert_cmpuint(ws_table_rows(table), ==, 2);
	g_assert_cmpfloat(number(table, 0, "min_bytes"), ==, 65);
	g_assert_cmpfloat(number(table, 0, "max_bytes"), ==, 128);
	g_assert_cmpfloat(number(table, 0, "reads"), ==, 8);
	g_assert_cmpfloat(number(table, 0, "read_share"), ==, 1);
	g_assert_cmpfloat(number(table, 0, "write_share"), ==, 0);
	g_assert_cmpstr(text(table, 1, "size"), ==, "up to 1.0 MiB");

	g_autoptr(ws_table) files = view(run, "sizes", OPTIONS(.by = WS_BY_FILE));
	g_assert_cmpuint(ws_table_rows(files), ==, 5);
	g_assert_cmpstr(text(files, 0, "path"), ==, "/scratch/all");
	g_assert_false(cell(files, 0, "read_share")->known);
	g_autoptr(ws_table) ranks = view(run, "sizes", OPTIONS(.by = WS_BY_RANK));
	g_assert_cmpfloat(number(ranks, 7, "rank"), ==, 3);
	g_assert_cmpfloat(number(ranks, 7, "writes"), ==, 10);
}

static void test_access(void)
{
	g_autoptr(ws_run) run = load_job();
	g_autoptr(ws_table) table = view(run, "access", NULL);
	g_assert_cmpstr(text(table, 0, "pattern"), ==, "strided");
	assert_near(number(table, 0, "strided"), 0.9);
	assert_near(number(table, 0, "misaligned"), 0);
	g_assert_cmpfloat(number(table, 0, "mean_bytes"), ==, MIB);
	g_assert_cmpstr(text(table, 1, "pattern"), ==, "sequential");
	assert_near(number(table, 1, "misaligned"), 0.5);

	g_autoptr(ws_table) systems = view(run, "access", OPTIONS(.by = WS_BY_FILE_SYSTEM));
	g_assert_cmpstr(text(systems, 0, "sharing"), ==, "shared");
	g_assert_cmpstr(text(systems, 1, "sharing"), ==, "per-process");
	g_autoptr(ws_table) ranks = view(run, "access", OPTIONS(.by = WS_BY_RANK));
	g_assert_cmpuint(ws_table_rows(ranks), ==, 4);
	assert_near(number(ranks, 0, "sequential"), 2.0 / 12);
	assert_near(number(ranks, 0, "shared"), 10.0 * MIB / (10 * MIB + 200));
}

static void test_bandwidth(void)
{
	g_autoptr(ws_run) run = load_job();
	g_autoptr(ws_table) table = view(run, "bandwidth", OPTIONS(.step = 0.25, .from = 1, .to = 2));
	g_assert_cmpuint(ws_table_rows(table), ==, 4);
	for (int row = 0; row < 4; row++) {
		double writes = row < 2 ? 4 * 0.5 : 0;
		assert_near(number(table, row, "from_s"), 1 + 0.25 * row);
		assert_near(number(table, row, "write_bytes_per_s") / MIB, writes / 0.25);
		assert_near(number(table, row, "calls"), writes);
		assert_near(number(table, row, "io_s"), writes * 0.1);
		assert_near(number(table, row, "of_peak"), row < 2);
	}
	g_autoptr(ws_table) systems = view(run, "bandwidth", OPTIONS(.step = 5, .by = WS_BY_FILE_SYSTEM));
	g_assert_cmpuint(ws_table_rows(systems), ==, 3);
	assert_near(number(systems, row_with(systems, "file_system", "/"), "read_bytes"), 800);
	g_autoptr(ws_table) ranks = view(run, "bandwidth", OPTIONS(.step = 5, .by = WS_BY_RANK));
	g_assert_cmpuint(ws_table_rows(ranks), ==, 8);
	assert_near(number(ranks, 7, "write_bytes") / MIB, 5);
}

static void test_paths(void)
{
	const char *const paths[] = { "/work/out",      "/work/outer",    "/work/dir/out",
		                      "/work/a[1].dat", "/data/in/b.dat", "/data/in.txt" };
	struct plan plan = plan_io_run(10);
	struct task task = add_process(&plan, WS_RUN, "app");
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
		call_once(&plan, task.thread, add_file(&plan, "/", "ext4", paths[i]),
		          (struct call){ .op = WS_IO_STAT, .start = 1, .seconds = 1 - 0.1 * (double)i });
	g_autoptr(ws_run) run = plan_finish(&plan);

	const char *const cases[][2] = {
		{ "out", "/work/out /work/dir/out " },
		{ "./out", "/work/out " },
		{ "/work/out", "/work/out " },
		{ "dir/", "/work/dir/out " },
		{ "../data/in", "/data/in/b.dat " },
		{ "/data", "/data/in/b.dat /data/in.txt " },
		{ "*.dat", "/work/a[1].dat /data/in/b.dat " },
		{ "/*/in*", "/data/in/b.dat /data/in.txt " },
		{ "a[1].dat", "/work/a[1].dat " },
		{ "ut", "" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(ws_table) table = view(run, "files", OPTIONS(.path = cases[i][0]));
		g_autoptr(GString) found = g_string_new(NULL);
		for (size_t row = 0; row < ws_table_rows(table); row++)
			g_string_append_printf(found, "%s ", text(table, row, "path"));
		g_assert_cmpstr(found->str, ==, cases[i][1]);
		g_assert_true(has_note(table, "matches") == (found->len == 0));
	}
	g_free(view_error(run, "files", OPTIONS(.path = ""), WS_ERROR_USAGE));
}

static void test_ranks_and_sharing(void)
{
	struct plan plan = plan_io_run(10);
	ws_id file = add_file(&plan, "/", "ext4", "/log");
	const int ranks[] = { 7, 2, 0, 1, 6, 4, 2 };
	for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++) {
		struct task task = add_rank(&plan, WS_RUN, "app", ranks[i]);
		call_once(&plan, task.thread, file,
		          (struct call){ i ? WS_IO_STAT : WS_IO_WRITE, 1, 1, .bytes = i ? WS_IO_NONE : 5 });
		call_once(&plan, task.thread, add_file(&plan, "/", "ext4", "/none"),
		          (struct call){ WS_IO_OPEN, 2, 0.1, .error = ENOENT });
	}
	g_autoptr(ws_run) run = plan_finish(&plan);
	g_autoptr(ws_table) table = view(run, "files", NULL);
	g_assert_cmpstr(text(table, 0, "ranks"), ==, "0-2,4,6-7");
	g_assert_cmpstr(text(table, 0, "sharing"), ==, "per-process");
	g_assert_cmpfloat(number(table, 1, "errors"), ==, 7);
	g_assert_null(text(table, 1, "sharing"));
}

/** 100 writes of 10 bytes in the first second, and 100 in the next. */
static ws_run *run_with_writes(enum fate first, enum fate second)
{
	struct plan plan = plan_io_run(10);
	struct task task = add_process(&plan, WS_RUN, "app");
	struct user user = { .plan = &plan,
		             .thread = task.thread,
		             .file = add_file(&plan, "/", "ext4", "/a") };
	make_calls(&user, (struct call){ WS_IO_WRITE, 0, 0.01, 0, 10, .fate = first }, 100, 0.01, 10);
	make_calls(&user, (struct call){ WS_IO_WRITE, 1, 0.01, 1000, 10, .fate = second }, 100, 0.01, 10);
	settle(&user);
	return plan_finish(&plan);
}

static void test_dropped(void)
{
	g_autoptr(ws_run) run = run_with_writes(KEPT, OVER_BUDGET);
	g_autoptr(ws_table) whole = view(run, "files", NULL);
	g_assert_cmpfloat(number(whole, 0, "writes"), ==, 200);
	g_assert_true(has_note(whole, "100 of 200 calls (50%) were dropped"));
	g_assert_true(has_note(whole, "--io-events budget; totals are still exact"));

	g_autoptr(ws_table) part = view(run, "files", OPTIONS(.from = 0.5, .to = 1.25));
	g_assert_cmpfloat(number(part, 0, "write_bytes"), ==, 750);
	g_assert_true(has_note(part, "25 of 75 calls"));
	g_assert_true(has_note(part, "evenly spread"));
	g_autoptr(ws_table) steps = view(run, "bandwidth", OPTIONS(.step = 0.5));
	assert_near(number(steps, 3, "write_bytes"), 500);

	g_autoptr(ws_run) full = run_with_writes(KEPT, NO_ROOM);
	g_autoptr(ws_table) sizes = view(full, "sizes", NULL);
	g_assert_true(has_note(sizes, "spool was full; their sizes and offsets are unknown"));
}

static void test_totals_alone(void)
{
	g_autoptr(ws_run) run = run_with_writes(ONLY_IN_TOTALS, ONLY_IN_TOTALS);
	g_autoptr(ws_table) part = view(run, "files", OPTIONS(.to = 0.5));
	g_assert_cmpfloat(number(part, 0, "writes"), ==, 50);
	g_assert_true(has_note(part, "totals but no single operations"));
	g_autoptr(ws_table) steps = view(run, "bandwidth", OPTIONS(.step = 1));
	assert_near(number(steps, 1, "write_bytes"), 1000);
	g_assert_true(has_note(steps, "evenly spread"));
	g_autoptr(ws_table) io = view(run, "io", NULL);
	g_assert_cmpuint(ws_table_rows(io), ==, 0);
	g_assert_true(has_note(io, "totals but no single operations"));

	// Where there is a trace, a quiet stretch is no reason to guess.
	g_autoptr(ws_run) traced = run_with_writes(KEPT, KEPT);
	g_autoptr(ws_table) quiet = view(traced, "files", OPTIONS(.from = 5));
	g_assert_cmpuint(ws_table_rows(quiet), ==, 0);
	g_assert_true(has_note(quiet, "in this window"));
}

static void test_unattributed(void)
{
	struct plan plan = plan_io_run(10);
	struct task task = add_process(&plan, WS_RUN, "sh");
	struct task child = add_process(&plan, task.process, "solver");
	ws_batch_attribute(plan.batch, child.process, WS_KEY_NO_PROBE, "it is linked statically");
	ws_batch_amount(plan.batch, task.process, WS_METRIC_IO_UNATTRIBUTED_READ, at(0), at(10), 8 * MIB);
	call_once(&plan, task.thread, ws_batch_resource(plan.batch, plan.host, WS_FILE, WS_FILE_OTHERS),
	          (struct call){ WS_IO_READ, 1, 1, .bytes = 5 });
	ws_batch_amount(plan.batch, task.thread, WS_METRIC_IO_WITHOUT_NAME, at(1), at(2), 1);
	g_autoptr(ws_run) run = plan_finish(&plan);

	for (enum ws_split by = WS_BY_DEFAULT; by <= WS_BY_HOST; by++) {
		g_autoptr(ws_table) table = view(run, "files", OPTIONS(.by = by));
		g_assert_null(text(table, 0, "file_system"));
		g_assert_cmpstr(text(table, 1, "path"), ==, "[unattributed]");
		g_assert_cmpfloat(number(table, 1, "read_bytes"), ==, 8 * MIB);
		g_assert_false(cell(table, 1, "reads")->known);
		g_assert_false(cell(table, 1, "read_s")->known);
		g_assert_true(has_note(table, "8.0 MiB read are unattributed"));
		g_assert_true(has_note(table, "no probe in solver (it is linked statically)"));
		g_assert_true(has_note(table, "--io-files"));
	}
	g_autoptr(ws_table) part = view(run, "files", OPTIONS(.to = 5));
	g_assert_cmpuint(ws_table_rows(part), ==, 1);
	g_assert_true(has_note(part, "in the whole run are unattributed"));
}

static void assert_nothing_because(const char *key, const char *value, const char *note)
{
	struct plan plan = plan_io_run(10);
	struct task task = add_process(&plan, WS_RUN, "app");
	bool is_of_process = g_str_equal(key, WS_KEY_NO_PROBE) || g_str_equal(key, WS_KEY_UNSEEN_IO);
	ws_batch_attribute(plan.batch, is_of_process ? task.process : WS_RUN, key, value);
	g_autoptr(ws_run) run = plan_finish(&plan);
	const char *const views[] = { "files", "io", "filesystems", "sizes", "access", "bandwidth" };
	for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
		g_autoptr(ws_table) table = view(run, views[i], NULL);
		g_assert_cmpuint(ws_table_rows(table), ==, 0);
		g_assert_true(has_note(table, note));
	}
}

static void test_nothing_to_show(void)
{
	assert_nothing_because(WS_KEY_SOURCES, "time", "I/O was not recorded: that source was not collected");
	assert_nothing_because("missing.io", "no spool", "I/O was not recorded: no spool");
	assert_nothing_because(WS_KEY_NO_PROBE, "it is set-uid", "no probe in app (it is set-uid)");
	assert_nothing_because(WS_KEY_UNSEEN_IO, "io_uring", "the job used io_uring");

	g_autoptr(ws_run) run = run_with_writes(KEPT, KEPT);
	g_autoptr(ws_table) table = view(run, "files", OPTIONS(.layer = WS_LAYER_MPIIO));
	g_assert_cmpuint(ws_table_rows(table), ==, 0);
	g_assert_true(has_note(table, "no MPI-IO layer"));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	add_cluster_test("/files/one-row-for-a-path", test_one_row_for_a_path);
	add_cluster_test("/files/without-detail", test_without_detail);
	add_cluster_test("/files/splits", test_splits);
	add_cluster_test("/files/window", test_window);
	add_cluster_test("/files/file-systems", test_file_systems);
	add_cluster_test("/files/sizes", test_sizes);
	add_cluster_test("/files/access", test_access);
	add_cluster_test("/files/bandwidth", test_bandwidth);
	g_test_add_func("/files/paths", test_paths);
	g_test_add_func("/files/ranks-and-sharing", test_ranks_and_sharing);
	g_test_add_func("/files/dropped", test_dropped);
	g_test_add_func("/files/totals-alone", test_totals_alone);
	g_test_add_func("/files/unattributed", test_unattributed);
	g_test_add_func("/files/nothing-to-show", test_nothing_to_show);
	return g_test_run();
}
