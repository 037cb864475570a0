// Single operations, I/O time beside the states, I/O in the summary, and the code that makes I/O.
#include <errno.h>

#include "analyze/summary.h"
#include "cluster.h"
#include "io_fixture.h"
#include "model/error.h"
#include "model/format.h"

#define OPTIONS(...) (&(struct ws_view_options){ __VA_ARGS__ })
#define MIB (1 << 20)

static ws_run *run_with_each_kind(void)
{
	struct plan plan = plan_io_run(10);
	struct task task = add_rank(&plan, WS_RUN, "app", 3);
	ws_id other = add_thread(&plan, task.process, "other");
	ws_id file = add_file(&plan, "/", "ext4", "/work/a");
	ws_id renamed = add_file(&plan, "/", "ext4", "/work/b");
	call_once(&plan, task.thread, file,
	          (struct call){ WS_IO_OPEN, 1, 0.1, WS_IO_NONE, WS_IO_NONE, .error = ENOENT });
	call_once(&plan, task.thread, file,
	          (struct call){ WS_IO_WRITE, 3.000000001, 0.5, 64, 10, .flags = WS_IO_STDIO });
	call_once(&plan, task.thread, file,
	          (struct call){ WS_IO_READ, 6, 4, 0, WS_IO_NONE, .error = WS_IO_UNFINISHED });
	call_once(&plan, other, file,
	          (struct call){ WS_IO_RENAME, 2, 0.2, (int64_t)renamed, .bytes = WS_IO_NONE });
	call_once(&plan, other, WS_RUN, (struct call){ WS_IO_WAIT, 4, 1, WS_IO_NONE, .bytes = WS_IO_NONE });
	return plan_finish(&plan);
}

static void assert_ops(const ws_run *run, const struct ws_view_options *options, const char *expected)
{
	g_autoptr(ws_table) table = view(run, "io", options);
	g_autoptr(GString) ops = g_string_new(NULL);
	for (size_t row = 0; row < ws_table_rows(table); row++)
		g_string_append_printf(ops, "%s%s", row ? " " : "", text(table, row, "op"));
	g_assert_cmpstr(ops->str, ==, expected);
}

static void test_columns(void)
{
	g_autoptr(ws_run) run = run_with_each_kind();
	g_autoptr(ws_table) table = view(run, "io", NULL);
	g_assert_cmpstr(text(table, 0, "error"), ==, "ENOENT");
	g_assert_false(cell(table, 0, "offset")->known);
	g_assert_false(cell(table, 0, "bytes")->known);
	g_assert_cmpstr(text(table, 1, "new_path"), ==, "/work/b");
	g_assert_false(cell(table, 1, "offset")->known);
	g_assert_cmpfloat(number(table, 1, "tid"), ==, 102);

	g_assert_cmpstr(text(table, 2, "host"), ==, "n1");
	g_assert_cmpfloat(number(table, 2, "rank"), ==, 3);
	g_assert_cmpstr(text(table, 2, "path"), ==, "/work/a");
	g_assert_cmpfloat(number(table, 2, "offset"), ==, 64);
	g_assert_cmpfloat(number(table, 2, "bytes"), ==, 10);
	g_assert_cmpint(cell(table, 2, "start")->integer, ==, at(3) + 1);
	g_assert_cmpint(cell(table, 2, "end")->integer, ==, at(3.5) + 1);
	g_assert_cmpstr(text(table, 2, "via"), ==, "stdio");
	g_assert_null(text(table, 2, "error"));

	g_assert_null(text(table, 3, "path"));
	g_assert_cmpstr(text(table, 4, "error"), ==, "unfinished");
	g_assert_true(has_note(table, "4.00 s went on calls that never returned"));
	g_autoptr(ws_table) files = view(run, "files", NULL);
	g_assert_cmpuint(ws_table_rows(files), ==, 1);
	g_assert_cmpfloat(number(files, 0, "reads"), ==, 0);
}

static void test_choices(void)
{
	g_autoptr(ws_run) run = run_with_each_kind();
	assert_ops(run, NULL, "open rename write wait read");
	assert_ops(run, OPTIONS(.slowest = true), "read wait write rename open");
	assert_ops(run, OPTIONS(.slowest = true, .top = 2), "read wait");
	assert_ops(run, OPTIONS(.ops = 1 << WS_IO_READ | 1 << WS_IO_OPEN), "open read");
	assert_ops(run, OPTIONS(.from = 3.2, .to = 4.5), "write wait");
	assert_ops(run, OPTIONS(.path = "b"), "rename");
	assert_ops(run, OPTIONS(.layer = WS_LAYER_MPIIO), "");
	g_autoptr(ws_table) new_name = view(run, "files", OPTIONS(.path = "b", .to = 10));
	g_assert_cmpuint(ws_table_rows(new_name), ==, 0);
	g_autoptr(ws_table) screen = view(run, "io", OPTIONS(.shown = 4));
	g_assert_true(has_note(screen, "the first 4 operations"));
	g_autoptr(ws_table) all = view(run, "io", OPTIONS(.shown = 5));
	g_assert_false(has_note(all, "the first"));
}

// More than one pass takes. Each of four threads on two nodes writes every microsecond, so all starts tie.
#define WRITES_EACH 200000
#define WRITERS 4

static int64_t seen[WRITERS];
static int64_t last_start;
static size_t largest_piece;

static gboolean check_piece(const ws_table *piece, G_GNUC_UNUSED GError **error)
{
	int start = ws_table_find_column(piece, "start");
	int rank = ws_table_find_column(piece, "rank");
	int offset = ws_table_find_column(piece, "offset");
	for (size_t row = 0; row < ws_table_rows(piece); row++) {
		g_assert_cmpint(ws_table_cell(piece, row, start)->integer, >=, last_start);
		last_start = ws_table_cell(piece, row, start)->integer;
		int64_t *count = &seen[ws_table_cell(piece, row, rank)->integer];
		g_assert_cmpint(ws_table_cell(piece, row, offset)->integer, ==, *count);
		++*count;
	}
	largest_piece = MAX(largest_piece, ws_table_rows(piece));
	return TRUE;
}

static void plan_writer(struct plan *plan, int rank)
{
	struct ws_event event = {
		.thread = add_rank(plan, WS_RUN, "app", rank).thread,
		.kind = ws_io_op_kind(WS_IO_WRITE),
		.resource = add_file(plan, "/", "ext4", "/a"),
	};
	for (int i = 0; i < WRITES_EACH; i++) {
		event.start = at(1) + i * INT64_C(1000);
		event.duration = rank == 2 && i == 123456 ? 900 : 500;
		event.arguments[WS_IO_OFFSET] = i;
		ws_batch_event(plan->batch, &event);
	}
}

static void test_many_in_order(void)
{
	for (int node = 0; node < WRITERS / 2; node++) {
		struct plan plan = plan_io_node(node ? "n2" : "n1", 10);
		plan_writer(&plan, 2 * node);
		plan_writer(&plan, 2 * node + 1);
		deliver_batch(node ? "n2" : "n1", plan.batch);
	}
	g_autoptr(ws_run) run = load_run();
	g_autoptr(ws_table) rest = view(run, "io", OPTIONS(.sink = check_piece));
	check_piece(rest, NULL);
	for (int rank = 0; rank < WRITERS; rank++)
		g_assert_cmpint(seen[rank], ==, WRITES_EACH);
	g_assert_cmpuint(largest_piece, <, WRITES_EACH / 10);

	g_autoptr(ws_table) first = view(run, "io", OPTIONS(.top = 6));
	g_assert_cmpuint(ws_table_rows(first), ==, 6);
	g_assert_cmpfloat(number(first, 3, "offset"), ==, 0);
	g_assert_cmpfloat(number(first, 4, "offset"), ==, 1);
	g_autoptr(ws_table) slowest = view(run, "io", OPTIONS(.top = 1, .slowest = true));
	g_assert_cmpfloat(number(slowest, 0, "offset"), ==, 123456);
}

static void test_none_or_unknown(void)
{
	struct plan plan = plan_io_run(10);
	ws_id file = add_file(&plan, "/", "ext4", "/a");
	for (int rank = 0; rank < 3; rank++) {
		struct task task = add_rank(&plan, WS_RUN, "app", rank);
		spend(&plan, task.thread, WS_STATE_USER, 0, 10, 1);
		if (rank == 0)
			call_once(&plan, task.thread, file, (struct call){ WS_IO_READ, 4, 2, .bytes = 1 });
		if (rank == 2)
			ws_batch_attribute(plan.batch, task.process, WS_KEY_NO_PROBE, "static");
	}
	g_autoptr(ws_run) run = plan_finish(&plan);

	const char *const views[] = { "time", "ranks", "timeline" };
	for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
		g_autoptr(ws_table) table =
		        view(run, views[i], OPTIONS(.by = WS_BY_RANK, .to = 5, .step = i == 2 ? 5 : 0));
		assert_near(number(table, row_of(table, "rank", 0), "io_s"), 1);
		g_assert_cmpfloat(number(table, row_of(table, "rank", 1), "io_s"), ==, 0);
		g_assert_false(cell(table, row_of(table, "rank", 2), "io_s")->known);
		g_assert_true(has_note(table, "io_s lacks 1 thread whose"));
	}
	g_autofree char *summary = ws_summary_text(run, false, NULL);
	assert_has(summary, "2.00 s (10.0% of the traced threads' 20.0 s)");
}

// Rounding makes each call a little longer than its thread.
static void test_eight_blocked_threads(void)
{
	struct plan plan = plan_io_run(1);
	struct task task = add_process(&plan, WS_RUN, "app");
	ws_id file = add_file(&plan, "/", "nfs", "/slow");
	for (int i = 0; i < 8; i++) {
		ws_id thread = i ? add_thread(&plan, task.process, "reader") : task.thread;
		spend(&plan, thread, WS_STATE_DISK, 0, 1, 1);
		call_once(&plan, thread, file, (struct call){ WS_IO_READ, 0, 1.001, .bytes = MIB });
	}
	g_autoptr(ws_run) run = plan_finish(&plan);
	g_autoptr(ws_table) ranks = view(run, "ranks", NULL);
	assert_near(number(ranks, 0, "io_s"), 8);
	assert_near(number(ranks, 0, "wall_s"), 1);
	g_autofree char *summary = ws_summary_text(run, false, NULL);
	assert_has(summary,
	           "File I/O: 8.00 s (100.0% of the working threads' 8.00 s); 8.0 MiB read, 0 B written");
	assert_has(summary, "/slow: 8.01 s, 8.0 MiB read");
}

/** A rank that spends 1 s on 200 files of /sys and @seconds on its own, under a launcher that copies much. */
static char *summary_with(double seconds, double wall)
{
	struct plan plan = plan_io_run(wall);
	struct task launcher = add_process(&plan, WS_RUN, "mpirun");
	struct task task = add_rank(&plan, launcher.process, "app", 0);
	spend(&plan, launcher.thread, WS_STATE_KERNEL, 0, wall, 1);
	spend(&plan, task.thread, WS_STATE_USER, 0, wall, 1);
	call_once(&plan, launcher.thread, add_file(&plan, "/", "ext4", "/log"),
	          (struct call){ WS_IO_WRITE, 0, wall, .bytes = 100 * MIB });
	for (int i = 0; i < 200; i++) {
		g_autofree char *path = g_strdup_printf("/sys/cpu%d", i);
		call_once(&plan, task.thread, add_file(&plan, "/sys", "sysfs", path),
		          (struct call){ WS_IO_READ, 0.005 * i, 0.005, .bytes = 1 });
	}
	call_once(&plan, task.thread, add_file(&plan, "/", "ext4", "/out"),
	          (struct call){ WS_IO_WRITE, 1, seconds, .bytes = MIB });
	g_autoptr(ws_run) run = plan_finish(&plan);
	return ws_summary_text(run, false, NULL);
}

static void test_summary(void)
{
	g_autofree char *much = summary_with(4, 10);
	assert_has(much,
	           "File I/O: 5.00 s (50.0% of the working threads' 10.0 s); 200 B read, 1.0 MiB written\n"
	           "  /out: 4.00 s, 0 B read, 1.0 MiB written\n"
	           "  /proc and /sys: 1.00 s, 200 B read");
	assert_lacks(much, "/log");
	g_autofree char *little = summary_with(0.1, 500);
	assert_lacks(little, "File I/O");
}

// Each node lists only its costliest files, and the second has many that cost more than the shared one.
static void test_summary_of_nodes(void)
{
	for (int node = 0; node < 2; node++) {
		struct plan plan = plan_io_node(node ? "n2" : "n1", 10);
		struct task task = add_rank(&plan, WS_RUN, "app", node);
		spend(&plan, task.thread, WS_STATE_USER, 0, 10, 1);
		call_once(&plan, task.thread, add_file(&plan, "/", "nfs", "/all"),
		          (struct call){ WS_IO_WRITE, 0, node ? 0.01 : 5, .fate = OVER_BUDGET });
		for (int i = 0; i < 20 * node; i++) {
			g_autofree char *path = g_strdup_printf("/own%d", i);
			call_once(&plan, task.thread, add_file(&plan, "/", "nfs", path),
			          (struct call){ .op = WS_IO_STAT, .start = 1 + 0.1 * i, .seconds = 0.1 });
		}
		ws_batch_attribute(plan.batch, task.process, WS_KEY_UNSEEN_IO, "io_uring");
		ws_batch_amount(plan.batch, task.process, WS_METRIC_IO_UNATTRIBUTED_WRITE, at(0), at(10),
		                MIB);
		deliver_batch(node ? "n2" : "n1", plan.batch);
	}
	remove_detail();
	g_autoptr(ws_run) run = load_run();
	g_autofree char *summary = ws_summary_text(run, false, NULL);
	assert_has(summary, "File I/O: 7.01 s");
	assert_has(summary, "/all: at least 5.00 s");
	assert_has(summary, "unattributed I/O: 2.0 MiB written, through io_uring");
	assert_has(summary, "the detail of 2 of 22 I/O calls");
	g_autoptr(ws_table) table = view(run, "summary", NULL);
	assert_near(number(table, row_with(table, "figure", "io_s"), "value"), 7.01);
}

static void add_io_time(struct plan *plan, ws_id thread, ws_id frame, ws_id line, double seconds)
{
	const ws_id focus[] = { thread, frame, line };
	struct ws_result result = { focus,           3, WS_METRIC_IO_PROFILE, .start = at(0), .end = at(10),
		                    .value = seconds };
	ws_batch_result(plan->batch, &result);
}

static void test_code(void)
{
	struct plan plan = plan_io_run(10);
	ws_batch_attribute(plan.batch, WS_RUN, WS_KEY_SOURCES, "time samples io io:paths");
	ws_id app = add_module(&plan, "/bin/app", "aa");
	for (int rank = 0; rank < 2; rank++) {
		struct task task = add_rank(&plan, WS_RUN, "app", rank);
		add_samples(&plan, task, add_frames(&plan, WS_RUN, app, "main;solve"), WS_RUN, 6);
		add_io_time(&plan, task.thread, add_frames(&plan, WS_RUN, app, "main;save"),
		            add_line(&plan, "/no/a.c", 7), 1 + rank);
		add_io_time(&plan, task.thread, add_frames(&plan, WS_RUN, app, "main;load"),
		            add_line(&plan, "/no/a.c", 9), 0.5);
	}
	deliver_batch("n1", plan.batch);
	g_autoptr(ws_run) run = load_run();

	g_autoptr(ws_table) functions = view(run, "functions", OPTIONS(.io = true, .spread = true));
	g_assert_cmpuint(ws_table_rows(functions), ==, 3);
	g_assert_cmpstr(text(functions, 0, "function"), ==, "save");
	assert_near(number(functions, 0, "self_share"), 0.75);
	assert_near(number(functions, 0, "max_s"), 2);
	g_assert_true(has_note(functions, "4.00 s, the I/O time"));
	g_autoptr(ws_table) paths = view(run, "paths", OPTIONS(.io = true, .by = WS_BY_RANK, .to = 5));
	g_assert_cmpstr(text(paths, 0, "path"), ==, "main;save");
	assert_near(number(paths, 0, "self_s"), 1);
	const char *const of_lines[] = { "lines", "source" };
	for (size_t i = 0; i < G_N_ELEMENTS(of_lines); i++) {
		g_autoptr(ws_table) lines = view(run, of_lines[i], OPTIONS(.io = true, .to = 10));
		assert_near(number(lines, row_of(lines, "line", 9), "self_s"), 1);
	}
	g_autoptr(ws_table) callers = view(run, "callers", OPTIONS(.io = true, .function = "save"));
	assert_near(number(callers, 0, "total_s"), 3);
	g_autoptr(ws_table) callees = view(run, "callees", OPTIONS(.io = true, .function = "main"));
	g_assert_cmpuint(ws_table_rows(callees), ==, 2);
	g_autoptr(ws_table) cpu = view(run, "paths", NULL);
	g_assert_cmpuint(ws_table_rows(cpu), ==, 1);

	g_autoptr(ws_run) plain = run_with_each_kind();
	g_autofree char *message = view_error(plain, "functions", OPTIONS(.io = true), WS_ERROR_NOT_FOUND);
	assert_has(message, "--collect io:paths");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/io/columns", test_columns);
	g_test_add_func("/io/choices", test_choices);
	add_cluster_test("/io/many-in-order", test_many_in_order);
	g_test_add_func("/io/none-or-unknown", test_none_or_unknown);
	g_test_add_func("/io/eight-blocked-threads", test_eight_blocked_threads);
	g_test_add_func("/io/summary", test_summary);
	add_cluster_test("/io/summary-of-nodes", test_summary_of_nodes);
	add_cluster_test("/io/code", test_code);
	return g_test_run();
}
