// What goes into a bundle comes out again, today and from the bundles of earlier versions.
#include <inttypes.h>
#include <math.h>

#include "sample.h"

static const double awkward_values[] = {
	0, -0.0, 7, 0.1 + 0.2, 1.234567891, 1e300, NAN, -3, INFINITY, 5e-324
};

struct dump {
	const ws_run *run;
	GString *text;
};

static const char *name_of(const ws_run *run, ws_id id)
{
	const struct ws_resource *resource = ws_run_resource(run, id);
	g_assert_true(resource || id == WS_RUN);
	return resource ? resource->name : "run";
}

static void dump_result(const struct ws_result *result, void *data)
{
	struct dump *dump = data;
	g_string_append_printf(dump->text, "result %s %s %" PRId64 " %" PRId64 " %.17g", result->metric,
	                       result->tool ? result->tool : "own", result->start, result->end,
	                       result->value);
	for (size_t i = 0; i < result->focus_size; i++)
		g_string_append_printf(dump->text, " %s", name_of(dump->run, result->focus[i]));
	g_string_append_c(dump->text, '\n');
}

static void dump_event(const struct ws_event *event, void *data)
{
	struct dump *dump = data;
	g_string_append_printf(dump->text, "event %s %s %s %" PRId64 " %" PRId64, event->kind,
	                       name_of(dump->run, event->thread), name_of(dump->run, event->resource),
	                       event->start, event->duration);
	for (int i = 0; i < WS_EVENT_ARGUMENTS; i++)
		g_string_append_printf(dump->text, " %" PRId64, event->arguments[i]);
	g_string_append_c(dump->text, '\n');
}

static void dump_point(const struct ws_point *point, void *data)
{
	struct dump *dump = data;
	g_string_append_printf(dump->text, "point %s %s %" PRId64 " %.17g\n", point->metric,
	                       name_of(dump->run, point->resource), point->time, point->value);
}

static void assert_rows(const ws_run *run, const struct ws_selection *selection, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct dump dump = { run, text };
	struct ws_visitor visitor = { dump_result, dump_event, dump_point, &dump };
	g_assert_true(ws_run_visit(run, selection, &visitor, NULL));
	g_assert_cmpstr(text->str, ==, expected);
}

/** fixtures/version-1.wsb holds this batch. It uses every kind of block, column and coding. */
static ws_batch *every_kind_of_row(void)
{
	ws_batch *batch = ws_batch_new();
	struct ws_anchor anchor = { .counter = 9, .monotonic = 100, .utc = 5100 };
	g_array_append_val(batch->anchors, anchor);
	ws_batch_metric(batch, "net.sent", "bytes", WS_COUNTER);
	ws_batch_metric(batch, "wall", "s", WS_GAUGE);
	ws_id host = ws_batch_resource(batch, WS_RUN, "host", "n1");
	ws_id thread = ws_batch_resource(batch, host, "thread", "t");
	ws_id frame = ws_batch_instance(batch, WS_RUN, "frame", "f", thread);
	ws_batch_attribute(batch, WS_RUN, "name", "caf\xe9\n");
	ws_batch_attribute(batch, host, "empty", "");
	ws_batch_attribute(batch, host, "gone", "soon");
	ws_batch_attribute(batch, host, "gone", NULL);
	ws_batch_link(batch, thread, "parent", host);

	ws_batch_amount(batch, WS_RUN, "wall", 100, 400, 0.5);
	ws_batch_amount(batch, host, "peak", 0, 0, 4096);
	const ws_id focus[] = { thread, frame, host };
	ws_batch_result(batch, &(struct ws_result){ focus, 3, "profile", "tau", 150, 250, 0.015625 });
	ws_batch_event(batch, &(struct ws_event){
	                              thread, "io.read", 300, 20, host, { 1, -2, INT64_MAX, INT64_MIN } });
	ws_batch_event(batch, &(struct ws_event){ thread, "io.sync", 200, 0, WS_RUN, { 0 } });
	ws_batch_point(batch, host, "net.sent", 300, 1500);
	ws_batch_point(batch, host, "net.sent", 100, 1000);
	ws_batch_point(batch, host, "net.sent", 350, NAN);
	ws_batch_point(batch, host, "net.sent", 400, 0.001953125);
	return batch;
}

#define WALL "result wall own 5100 5400 0.5\n"
#define PEAK "result peak own 0 0 4096 n1\n"
#define PROFILE "result profile tau 5150 5250 0.015625 t f n1\n"
#define READ "event io.read t n1 5300 20 1 -2 9223372036854775807 -9223372036854775808\n"
#define SYNC "event io.sync t run 5200 0 0 0 0 0\n"
#define FIRST_POINT "point net.sent n1 5100 1000\n"
#define MIDDLE_POINTS "point net.sent n1 5300 1500\npoint net.sent n1 5350 nan\n"
#define LAST_POINT "point net.sent n1 5400 0.001953125\n"

static void assert_every_kind_of_row(const ws_run *run)
{
	g_assert_true(ws_run_is_complete(run));
	g_assert_cmpint(ws_run_start(run), ==, 5100);
	g_assert_cmpint(ws_run_end(run), ==, 5400);
	g_assert_cmpstr(ws_run_metric(run, "net.sent")->unit, ==, "bytes");
	g_assert_cmpint(ws_run_metric(run, "net.sent")->kind, ==, WS_COUNTER);
	g_assert_cmpint(ws_run_metric(run, "wall")->kind, ==, WS_GAUGE);

	ws_id host = ws_resource_id(WS_RUN, "host", "n1", WS_RUN);
	ws_id thread = ws_resource_id(host, "thread", "t", WS_RUN);
	g_assert_cmpuint(ws_run_resource(run, thread)->parent, ==, host);
	g_assert_cmpuint(ws_run_resource(run, ws_resource_id(WS_RUN, "frame", "f", thread))->target, ==,
	                 thread);
	g_assert_cmpstr(ws_run_attribute(run, WS_RUN, "name"), ==, "caf\xe9\n");
	g_assert_cmpstr(ws_run_attribute(run, host, "empty"), ==, "");
	g_assert_null(ws_run_attribute(run, host, "gone"));
	g_assert_cmpuint(ws_run_link(run, thread, "parent"), ==, host);
	assert_rows(run, NULL, WALL PEAK PROFILE READ SYNC FIRST_POINT MIDDLE_POINTS LAST_POINT);
}

static void test_round_trip(void)
{
	save_batch("a", every_kind_of_row());
	g_autoptr(ws_run) run = load(bundle_path("a", 0));
	assert_every_kind_of_row(run);
}

// People have such files. If this fails, mend the reader; the fixture is never written again.
static void test_version_1(void)
{
	g_autoptr(ws_run) run = load(FIXTURES "/version-1.wsb");
	assert_every_kind_of_row(run);
}

static void test_selection(void)
{
	save_batch("a", every_kind_of_row());
	g_autoptr(ws_run) run = load(bundle_path("a", 0));
	assert_rows(run, &(struct ws_selection){ .prefix = "io." }, READ SYNC);
	assert_rows(run, &(struct ws_selection){ .prefix = "io.sy" }, SYNC);
	assert_rows(run, &(struct ws_selection){ .prefix = "p" }, PEAK PROFILE);
	assert_rows(run, &(struct ws_selection){ .to = 5100 }, WALL PEAK FIRST_POINT);
	assert_rows(run, &(struct ws_selection){ .from = 5400 }, WALL PEAK LAST_POINT);
	assert_rows(run, &(struct ws_selection){ .from = 5320, .to = 5320 }, WALL PEAK READ);
	assert_rows(run, &(struct ws_selection){ .from = 5401 }, PEAK);
}

// With the file gone, a visit can succeed only by reading no block.
static void test_unselected_blocks_are_not_read(void)
{
	ws_batch *batch = sample_run("a", 10, 1);
	ws_batch_point(batch, WS_RUN, "net.sent", 500, 1);
	save_batch("a", batch);
	g_autoptr(ws_run) run = load(bundle_path("a", 0));
	unlink(bundle_path("a", 0));

	assert_rows(run, &(struct ws_selection){ .prefix = "net.received" }, "");
	assert_rows(run, &(struct ws_selection){ .to = 499 }, "");
	assert_rows(run, &(struct ws_selection){ .from = 501, .to = 1000 }, "");
	g_assert_true(ws_run_visit(run, NULL, &(struct ws_visitor){ .event = dump_event }, NULL));
	g_autoptr(GError) error = NULL;
	g_assert_false(ws_run_visit(run, NULL, &(struct ws_visitor){ .point = dump_point }, &error));
	g_assert_nonnull(strstr(error->message, "can't read"));
}

static void check_next_point(const struct ws_point *point, void *data)
{
	size_t *count = data;
	g_assert_cmpint(point->time, ==, *count);
	const double *expected = &awkward_values[*count % G_N_ELEMENTS(awkward_values)];
	g_assert_cmpmem(&point->value, sizeof(double), expected, sizeof(double));
	++*count;
}

static void test_long_series_is_exact(void)
{
	const size_t points = 40000; // Several blocks.
	ws_batch *batch = sample_run("a", 10, 1);
	for (size_t i = 0; i < points; i++)
		ws_batch_point(batch, WS_RUN, "level", i, awkward_values[i % G_N_ELEMENTS(awkward_values)]);
	save_batch("a", batch);
	g_autoptr(ws_run) run = load(bundle_path("a", 0));
	size_t count = 0;
	struct ws_visitor visitor = { .point = check_next_point, .data = &count };
	g_assert_true(ws_run_visit(run, NULL, &visitor, NULL));
	g_assert_cmpuint(count, ==, points);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	add_store_test("/rows/round-trip", test_round_trip);
	add_store_test("/rows/version-1", test_version_1);
	add_store_test("/rows/selection", test_selection);
	add_store_test("/rows/unselected-blocks-are-not-read", test_unselected_blocks_are_not_read);
	add_store_test("/rows/long-series-is-exact", test_long_series_is_exact);
	return g_test_run();
}
