#include <math.h>

#include "analyze/views/view.h"
#include "tree.h"

#define START (1000 * WS_NS_PER_S)

extern const struct ws_view ws_view_node;

static void add_series(ws_batch *batch, ws_id resource, const char *metric, const double *values,
                       size_t count)
{
	for (size_t i = 0; i < count; i++)
		ws_batch_point(batch, resource, metric, START + 2 * (int64_t)i * WS_NS_PER_S, values[i]);
}

// Twelve seconds, with a reading every two.
static ws_run *constructed_run(void)
{
	ws_batch *batch = ws_batch_new();
	ws_batch_amount(batch, WS_RUN, WS_METRIC_WALL, START, START + 12 * WS_NS_PER_S, 12);
	ws_id host = ws_batch_resource(batch, WS_RUN, WS_HOST, "n1");
	ws_batch_missing(batch, host, "node.lustre", "none: no Lustre file system is mounted");
	ws_batch_missing(batch, host, "node.nfs", "can't read it");

	ws_batch_metric(batch, "net.sent_bytes", "bytes", WS_COUNTER);
	const double wrapping[] = { 4294967000, 4294967200, 100, 700, NAN, 9000000, 9000400 };
	add_series(batch, ws_batch_resource(batch, host, WS_INTERFACE, "eth0"), "net.sent_bytes", wrapping,
	           7);
	const double still[] = { 5, 5, 5 };
	add_series(batch, ws_batch_resource(batch, host, WS_INTERFACE, "lo"), "net.sent_bytes", still, 3);
	add_series(batch, ws_batch_resource(batch, host, WS_PROCESS, "1"), "net.sent_bytes", wrapping, 2);

	ws_batch_metric(batch, "tasks.runnable", "", WS_GAUGE);
	const double levels[] = { 5, 1, 3 };
	add_series(batch, host, "tasks.runnable", levels, 3);

	ws_id focus[] = { ws_batch_resource(batch, host, WS_OTHER_PROCESS, "x"),
		          ws_batch_resource(batch, host, WS_CPU, "3") };
	ws_batch_attribute(batch, focus[0], WS_KEY_NAME, "backup");
	ws_batch_attribute(batch, focus[0], WS_KEY_PID, "44");
	ws_batch_metric(batch, WS_METRIC_OTHER_CPU, "s", WS_GAUGE);
	struct ws_result used = {
		.focus = focus,
		.focus_size = 2,
		.metric = WS_METRIC_OTHER_CPU,
		.start = START,
		.end = START + 4 * WS_NS_PER_S,
		.value = 3,
	};
	ws_batch_result(batch, &used);
	return ws_run_from_batch(batch);
}

static ws_table *node_table(const ws_run *run, struct ws_view_options options)
{
	g_autoptr(GError) error = NULL;
	struct ws_view_request request = { .run = run, .options = &options };
	if (options.to) {
		request.window.from = START + (int64_t)(options.from * WS_NS_PER_S);
		request.window.to = START + (int64_t)(options.to * WS_NS_PER_S);
	}
	ws_table *table = ws_view_node.build(&request, &error);
	g_assert_no_error(error);
	return table;
}

static const struct ws_cell *cell(const ws_table *table, size_t row, const char *column)
{
	return ws_table_cell(table, row, ws_table_find_column(table, column));
}

// The rows of @resource as "SECOND=VALUE UNIT", with "?" for unknown.
static void assert_readings(const ws_table *table, const char *resource, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (size_t row = 0; row < ws_table_rows(table); row++) {
		if (!g_str_equal(cell(table, row, "resource")->text, resource))
			continue;
		const struct ws_cell *value = cell(table, row, "value");
		g_assert_cmpstr(cell(table, row, "host")->text, ==, "n1");
		g_string_append_printf(text, "%s%g=", text->len ? ", " : "",
		                       ws_seconds(cell(table, row, "time")->integer - START));
		if (value->known)
			g_string_append_printf(text, "%g %s", value->number, cell(table, row, "unit")->text);
		else
			g_string_append_c(text, '?');
	}
	g_assert_cmpstr(text->str, ==, expected);
}

static bool has_note(const ws_table *table, const char *pattern)
{
	for (guint i = 0; i < table->notes->len; i++) {
		if (g_pattern_match_simple(pattern, table->notes->pdata[i]))
			return true;
	}
	return false;
}

static void test_wraps_and_breaks_are_gaps(void)
{
	g_autoptr(ws_run) run = constructed_run();
	g_autoptr(ws_table) table = node_table(run, (struct ws_view_options){ 0 });
	assert_readings(table, "interface eth0",
	                "2=100 bytes/s, 4=?, 6=300 bytes/s, 8=?, 10=?, 12=200 bytes/s");
	assert_readings(table, "node", "0=5 count, 2=1 count, 4=3 count");
	assert_readings(table, "backup (pid 44) on cpu 3", "4=0.75 s/s");
	assert_readings(table, "process 1", "");
	g_assert_true(has_note(table, "*node's totals, not the job's*"));
	g_assert_true(has_note(table, "Unavailable on n1: lustre (no Lustre file system is mounted)."));
	g_assert_true(has_note(table, "Unavailable on n1: nfs (can't read it)."));
}

static void test_window(void)
{
	g_autoptr(ws_run) run = constructed_run();
	g_autoptr(ws_table) table = node_table(run, (struct ws_view_options){ .from = 4.5, .to = 5.5 });
	assert_readings(table, "interface eth0", "5.5=300 bytes/s");
	g_assert_cmpuint(ws_table_rows(table), ==, 1);
}

static void test_digest(void)
{
	static const char *const expected[][3] = {
		{ "backup (pid 44) on cpu 3", "25.0%", "75.0%" },
		{ "node", "3", "5" },
		{ "interface eth0", "200 B/s", "300 B/s" },
	};
	g_autoptr(ws_run) run = constructed_run();
	g_autoptr(ws_table) table = node_table(run, (struct ws_view_options){ .for_text = true });
	g_assert_cmpuint(ws_table_rows(table), ==, G_N_ELEMENTS(expected));
	for (size_t row = 0; row < G_N_ELEMENTS(expected); row++) {
		g_assert_cmpstr(cell(table, row, "resource")->text, ==, expected[row][0]);
		g_assert_cmpstr(cell(table, row, "mean")->text, ==, expected[row][1]);
		g_assert_cmpstr(cell(table, row, "peak")->text, ==, expected[row][2]);
	}
}

static void test_run_without_telemetry(void)
{
	g_autoptr(ws_run) run = ws_run_from_batch(ws_batch_new());
	g_autoptr(ws_table) table = node_table(run, (struct ws_view_options){ .for_text = true });
	g_assert_cmpuint(ws_table_rows(table), ==, 0);
	g_assert_true(has_note(table, "*no node telemetry*"));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/node-view/wraps-and-breaks-are-gaps", test_wraps_and_breaks_are_gaps);
	g_test_add_func("/node-view/window", test_window);
	g_test_add_func("/node-view/digest", test_digest);
	g_test_add_func("/node-view/run-without-telemetry", test_run_without_telemetry);
	return g_test_run();
}
