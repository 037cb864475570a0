#include <math.h>
#include <sys/wait.h>

#include "model/error.h"
#include "model/names.h"
#include "store/files.h"
#include "store/folder.h"
#include "store/journal.h"
#include "store/sql.h"
#include "store/store.h"

static const double values[] = { 0, -0.0, 7, 0.1 + 0.2, 1.234567891, 1e300, NAN, -3 };

static char *store_path;

static char *in_store(const char *name)
{
	return g_build_filename(store_path, name, NULL);
}

static void save(const char *key)
{
	g_autofree char *spool = g_dir_make_tmp(NULL, NULL);
	g_autoptr(ws_journal) journal = ws_journal_new(spool, store_path, key, "n1", NULL);
	g_autoptr(ws_batch) batch = ws_batch_new();
	struct ws_anchor anchor = { .monotonic = 100, .utc = 5000 };
	g_array_append_val(batch->anchors, anchor);
	ws_id host = ws_batch_resource(batch, WS_RUN, WS_HOST, "n1");
	ws_batch_attribute(batch, WS_RUN, WS_KEY_NAME, key);
	ws_batch_amount(batch, WS_RUN, WS_METRIC_WALL, 100, 400, 3e-7);
	for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
		ws_batch_point(batch, host, "level", 100 + i, values[i]);
	g_assert_true(ws_journal_append(journal, batch, NULL));
	g_assert_true(ws_journal_recover(spool, NULL));
	ws_remove_tree(spool, NULL);
}

static ws_run *load(const char *reference)
{
	g_autoptr(ws_store) store = ws_store_open(store_path, NULL);
	g_autoptr(GError) error = NULL;
	ws_run *run = ws_store_load(store, reference, &error);
	g_assert_no_error(error);
	return run;
}

static void check_point(const struct ws_point *point, void *count)
{
	g_assert_cmpmem(&point->value, sizeof(double), &values[point->time - 5000], sizeof(double));
	++*(size_t *)count;
}

static size_t count_exact_points(const ws_run *run)
{
	size_t count = 0;
	struct ws_visitor visitor = { .point = check_point, .data = &count };
	g_assert_true(ws_run_visit(run, NULL, &visitor, NULL));
	return count;
}

static void test_round_trip(void)
{
	save("a");
	g_autoptr(ws_run) run = load("a");
	g_assert_true(ws_run_is_complete(run));
	g_assert_cmpint(ws_run_end(run), ==, 5300);
	g_assert_cmpuint(count_exact_points(run), ==, G_N_ELEMENTS(values));
}

static size_t points_despite_damage(const char *path, const char *bytes, size_t size)
{
	unlink(path);
	g_assert_true(ws_replace_file(path, bytes, size, NULL));
	g_autofree char *folder = g_path_get_dirname(path);
	g_autoptr(ws_run) run = load(folder);
	g_assert_false(ws_run_is_complete(run));
	return count_exact_points(run);
}

static void test_damage_at_every_byte(void)
{
	save("a");
	g_autofree char *folder_path = in_store("runs/a");
	g_autoptr(ws_folder) folder = ws_folder_list(folder_path, NULL);
	const char *path = folder->bundles->pdata[0];
	g_autofree char *bytes = NULL;
	size_t size;
	g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
	for (size_t i = 0; i < size; i++) {
		points_despite_damage(path, bytes, i);
		bytes[i] ^= 4;
		size_t kept = points_despite_damage(path, bytes, size);
		bytes[i] ^= 4;
		if (i < size / 2) // The points are in the last block.
			g_assert_cmpuint(kept, ==, G_N_ELEMENTS(values));
	}
}

static void test_numbers_and_tags_outlive_the_index(void)
{
	save("a");
	save("b");
	g_autoptr(ws_store) store = ws_store_open(store_path, NULL);
	g_assert_true(ws_store_tag(store, "1", (const char *[]){ "n=10", NULL }, NULL));
	g_assert_true(ws_store_remove(store, (const char *[]){ "2", NULL }, NULL));
	g_autofree char *index = in_store("index.sqlite");
	g_assert_true(ws_replace_file(index, "not a database", 14, NULL));
	save("c");

	g_autoptr(ws_run) newest = load("c");
	g_assert_cmpint(ws_run_number(newest), ==, 3);
	g_autoptr(ws_table) table = ws_store_list(store, (const char *[]){ "n>9", NULL }, NULL);
	g_assert_cmpuint(ws_table_rows(table), ==, 1);
	g_assert_cmpint(ws_table_cell(table, 0, 0)->integer, ==, 1);
}

static void test_many_at_once(void)
{
	const int writers = 16;
	for (int i = 0; i < writers; i++) {
		if (fork() == 0) {
			char key[] = { 'a' + i, 0 };
			save(key);
			_exit(ws_run_number(load(key)));
		}
	}
	unsigned numbers = 0;
	for (int status; wait(&status) > 0;)
		numbers |= 1U << WEXITSTATUS(status);
	g_assert_cmphex(numbers, ==, (2U << writers) - 2);
}

static void test_migrations(void)
{
	const char *const steps[] = { "CREATE TABLE a (x)", "ALTER TABLE a ADD y" };
	struct ws_schema older = { steps, 1 };
	struct ws_schema newer = { steps, 2 };
	g_autoptr(sqlite3) db = NULL;
	sqlite3_open(":memory:", &db);
	g_assert_true(ws_sql_migrate(db, &older, NULL));
	g_assert_true(ws_sql_migrate(db, &newer, NULL));
	g_assert_true(ws_sql_execute(db, "SELECT y FROM a", NULL));
	g_autoptr(GError) error = NULL;
	g_assert_false(ws_sql_migrate(db, &older, &error));
	g_assert_error(error, WS_ERROR, WS_ERROR_FORMAT);
}

static void run_in_fresh_store(const void *test)
{
	store_path = g_dir_make_tmp(NULL, NULL);
	((GTestFunc)test)();
	ws_remove_tree(store_path, NULL);
	g_clear_pointer(&store_path, g_free);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_data_func("/store/round-trip", test_round_trip, run_in_fresh_store);
	g_test_add_data_func("/store/damage-at-every-byte", test_damage_at_every_byte, run_in_fresh_store);
	g_test_add_data_func("/store/numbers-and-tags-outlive-the-index",
	                     test_numbers_and_tags_outlive_the_index, run_in_fresh_store);
	g_test_add_data_func("/store/many-at-once", test_many_at_once, run_in_fresh_store);
	g_test_add_data_func("/store/migrations", test_migrations, run_in_fresh_store);
	return g_test_run();
}
