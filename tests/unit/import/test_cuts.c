// A file that is cut at any byte is no error, and gives no operation or reading that the whole file doesn't.
#include <inttypes.h>

#include "import/importer.h"

struct rows {
	GHashTable *known;
	bool is_whole;
	size_t size;
};

static void take(struct rows *rows, char *row)
{
	if (!rows->is_whole && !g_hash_table_contains(rows->known, row))
		g_error("cut after %zu bytes, it gives %s", rows->size, row);
	g_hash_table_add(rows->known, row);
}

static void take_event(const struct ws_event *event, void *rows)
{
	take(rows, g_strdup_printf("%s at %" PRId64 " for %" PRId64 " ns, of %" PRId64 " bytes", event->kind,
	                           event->start, event->duration, event->arguments[1]));
}

static void take_point(const struct ws_point *point, void *rows)
{
	take(rows, g_strdup_printf("%s %f at %" PRId64, point->metric, point->value, point->time));
}

static void take_result(const struct ws_result *result, void *rows)
{
	if (result->tool)
		take(rows, g_strdup_printf("%s %f", result->metric, result->value));
}

static void test_cuts(const void *name)
{
	g_autofree char *path = g_build_filename(WS_FIXTURES, name, NULL);
	g_autofree char *text = NULL;
	size_t size;
	g_assert_true(g_file_get_contents(path, &text, &size, NULL));
	const struct ws_importer *importer = ws_importer_recognise(text, size);
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (size_t kept = size; kept > 0; kept--) {
		if (ws_importer_recognise(text, kept) != importer)
			continue;
		g_autoptr(GError) error = NULL;
		g_autoptr(GPtrArray) runs = ws_import_bytes(importer, name, text, kept, &error);
		if (error)
			g_error("cut after %zu bytes: %s", kept, error->message);
		struct rows rows = { .known = known, .is_whole = kept == size, .size = kept };
		struct ws_visitor visitor = { take_result, take_event, take_point, &rows };
		for (guint i = 0; i < runs->len; i++)
			g_assert_true(ws_run_visit(runs->pdata[i], NULL, &visitor, NULL));
	}
	g_assert_true(g_hash_table_size(known) > 0 || g_str_equal(name, "getstripe.txt"));
}

int main(int argc, char **argv)
{
	static const char *const names[] = { "dxt.txt",     "counters.txt", "connector.csv",
		                             "meminfo.csv", "procstat.csv", "getstripe.txt",
		                             "ior.txt",     "ior.json",     "hacc-io.txt" };
	g_test_init(&argc, &argv, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *path = g_strconcat("/cuts/", names[i], NULL);
		g_test_add_data_func(path, names[i], test_cuts);
	}
	return g_test_run();
}
