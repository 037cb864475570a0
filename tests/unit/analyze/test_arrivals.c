// Bundles that come late, twice or never, before and after the detail is removed; and damaged summaries.
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "analyze/digest/digest.h"
#include "cluster.h"
#include "model/error.h"
#include "store/files.h"

static double figure(const char *name)
{
	g_autoptr(ws_run) run = load_run();
	g_autoptr(ws_table) summary = view(run, "summary", NULL);
	return number(summary, row_with(summary, "figure", name), "value");
}

static void assert_whole(void)
{
	g_assert_cmpstr(listed("complete"), ==, "yes");
	g_assert_cmpstr(listed("missing_ranks"), ==, "");
	assert_near(figure("thread_s"), 80);
	assert_near(figure("samples"), 7760);
	assert_near(figure("lost_s"), 2.4);
	g_autoptr(ws_run) run = load_run();
	g_autoptr(ws_run) whole = run_in_memory();
	struct ws_view_options spread = { .spread = true };
	g_autoptr(ws_table) actual = view(run, "functions", &spread);
	g_autoptr(ws_table) expected = view(whole, "functions", &spread);
	assert_same_table(actual, expected);
}

static void assert_partial(double thread_seconds, const char *words)
{
	g_assert_cmpstr(listed("complete"), ==, "no");
	assert_near(figure("thread_s"), thread_seconds);
	g_autoptr(ws_run) run = load_run();
	g_autoptr(ws_table) ranks = view(run, "ranks", NULL);
	g_assert_true(has_note(ranks, words));
}

static guint nodes_reduced;

static GVariant *reduce_and_count(const ws_job *job, ws_batch *totals, GError **error)
{
	nodes_reduced++;
	return ws_digest_reducer.reduce(job, totals, error);
}

static void test_late_node_and_late_bundle(void)
{
	struct ws_reducer counting = ws_digest_reducer;
	counting.reduce = reduce_and_count;
	ws_store_set_reducer(store, &counting);
	deliver_node(0);
	deliver_node(3);
	g_assert_cmpstr(listed("missing_ranks"), ==, "2-5");
	g_assert_cmpstr(listed("status"), ==, "?");
	assert_partial(40, "Ranks 2-5 of 8 are missing");
	g_assert_cmpuint(nodes_reduced, ==, 2);

	deliver_node(1);
	deliver_node(2);
	const char *late = bundle_of(2, 1);
	g_assert_no_errno(rename(late, in_run("held")));
	assert_partial(70, "recording on n2 is still open");
	g_assert_cmpuint(nodes_reduced, ==, 4);

	g_assert_no_errno(rename(in_run("held"), late));
	assert_whole();
	g_assert_no_errno(unlink(in_run("../../index.sqlite")));
	assert_whole();
	g_assert_cmpuint(nodes_reduced, ==, 5);

	guint cached = 0;
	g_autoptr(GDir) cache = g_dir_open(in_run("cache"), 0, NULL);
	while (g_dir_read_name(cache))
		cached++;
	g_assert_cmpuint(cached, ==, 2 * NODES + 1); // Nothing is left of n2's first summary.
}

static void test_repeated_bundle(void)
{
	deliver_all();
	assert_whole();
	g_assert_no_errno(link(bundle_of(1, 1), in_run("spare")));
	g_assert_no_errno(link(in_run("spare"), in_run("copy.wsb")));
	assert_whole();
	remove_detail();
	g_assert_no_errno(link(in_run("spare"), in_run("again.wsb")));
	assert_whole();
	remove_detail();
	g_assert_false(g_file_test(in_run("again.wsb"), G_FILE_TEST_EXISTS));
	assert_whole();
}

static void test_missing_bundle(void)
{
	deliver_all();
	assert_whole();
	g_assert_no_errno(unlink(bundle_of(1, 0)));
	assert_partial(70, "is missing or damaged");
	remove_detail();
	assert_partial(70, "is missing or damaged");
}

static void test_late_node_after_removal(void)
{
	for (int node = 0; node < 3; node++)
		deliver_node(node);
	remove_detail();
	assert_partial(60, "Ranks 6-7 of 8 are missing");
	deliver_node(3);
	assert_whole();

	g_autoptr(ws_run) run = load_run();
	g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(int));
	g_array_append_vals(ranks, &(int){ 7 }, 1);
	g_autoptr(ws_table) timeline =
	        view(run, "timeline", &(struct ws_view_options){ .ranks = ranks, .step = 10 });
	assert_near(number(timeline, 0, "user_s"), 10);
	g_free(view_error(run, "timeline", NULL, WS_ERROR_NOT_FOUND));
	remove_detail();
	assert_whole();
}

static void test_late_bundle_after_removal(void)
{
	deliver_all();
	const char *late = bundle_of(2, 1);
	g_assert_no_errno(rename(late, in_run("held")));
	remove_detail();
	g_assert_no_errno(rename(in_run("held"), late));
	assert_partial(70, "came after its node's detail was removed");
	remove_detail();
	g_assert_true(g_file_test(late, G_FILE_TEST_EXISTS));
}

static void test_run_being_written_is_left_alone(void)
{
	deliver_node(0);
	for (int only_detail = 0; only_detail < 2; only_detail++) {
		g_autoptr(ws_table) report = ws_table_new();
		struct ws_removal removal = { .by_age = true, .only_detail = only_detail };
		g_assert_true(ws_store_remove(store, &removal, report, NULL));
		assert_has(text(report, 0, "outcome"), "left alone");
		assert_near(number(report, 0, "freed_bytes"), 0);
		g_assert_true(g_file_test(bundle_of(0, 1), G_FILE_TEST_EXISTS));
	}
}

/** Change a byte, but neither the size nor the time. */
static void rot(const char *path)
{
	g_auto(ws_fd) fd = open(path, O_RDWR | O_CLOEXEC);
	struct stat status;
	char byte = 0;
	g_assert_no_errno(fstat(fd, &status));
	g_assert_cmpint(ws_read_at(fd, &byte, 1, status.st_size / 2), ==, 1);
	byte ^= 0x10;
	g_assert_true(ws_write_at(fd, &byte, 1, status.st_size / 2));
	g_assert_no_errno(futimens(fd, (struct timespec[]){ status.st_atim, status.st_mtim }));
}

static void rot_all(const char *shelf, const char *suffix)
{
	g_autoptr(GDir) files = g_dir_open(in_run(shelf), 0, NULL);
	for (const char *name; (name = g_dir_read_name(files));) {
		g_autofree char *path = g_build_filename(in_run(shelf), name, NULL);
		if (g_str_has_suffix(name, suffix))
			rot(path);
	}
}

static void test_damaged_cache_is_made_again(void)
{
	deliver_all();
	assert_whole();
	rot_all("cache", ".summary");
	assert_whole();
	rot_all("cache", ".totals");
	g_autoptr(ws_run) run = load_run();
	g_autoptr(ws_table) ranks = view(run, "ranks", NULL);
	assert_near(number(ranks, row_of(ranks, "rank", 5), "runqueue_s"), 2.4);
}

static void test_bundle_damaged_after_summary(void)
{
	deliver_all();
	g_autoptr(ws_run) run = load_run();
	rot(bundle_of(0, 1));
	g_autofree char *message = view_error(run, "timeline", NULL, WS_ERROR_FAILED);
	assert_has(message, "changed since they were summarised");
	g_autoptr(ws_run) again = load_run();
	g_autoptr(ws_table) timeline = view(again, "timeline", NULL);
	g_assert_true(has_note(timeline, "damaged bytes"));
}

static void test_damage_to_what_was_kept_is_named(void)
{
	deliver_all();
	remove_detail();
	rot_all("kept", ".totals");
	g_autoptr(ws_run) run = load_run();
	g_autofree char *message = view_error(run, "ranks", NULL, WS_ERROR_FORMAT);
	assert_has(message, "is damaged");
	rot_all("kept", ".summary");
	g_autoptr(GError) error = NULL;
	g_assert_null(ws_store_load(store, "last", &error));
	assert_has(error->message, "run.summary is damaged");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	add_cluster_test("/arrivals/late-node-and-late-bundle", test_late_node_and_late_bundle);
	add_cluster_test("/arrivals/repeated-bundle", test_repeated_bundle);
	add_cluster_test("/arrivals/missing-bundle", test_missing_bundle);
	add_cluster_test("/arrivals/late-node-after-removal", test_late_node_after_removal);
	add_cluster_test("/arrivals/late-bundle-after-removal", test_late_bundle_after_removal);
	add_cluster_test("/arrivals/run-being-written-is-left-alone", test_run_being_written_is_left_alone);
	add_cluster_test("/arrivals/damaged-cache-is-made-again", test_damaged_cache_is_made_again);
	add_cluster_test("/arrivals/bundle-damaged-after-summary", test_bundle_damaged_after_summary);
	add_cluster_test("/arrivals/damage-to-what-was-kept-is-named", test_damage_to_what_was_kept_is_named);
	return g_test_run();
}
