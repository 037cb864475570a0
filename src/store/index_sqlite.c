// The index as one SQLite file. SQLite's own locking is off: writers hold the store's lock, and a reader
// without it checks afterwards that no writer was at work.
#include "store/index.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "model/error.h"
#include "store/files.h"
#include "store/layout.h"
#include "store/sql.h"

#define JOURNAL_SUFFIX "-journal"
#define CHANGE_COUNTER_OFFSET 24 // In SQLite's file header; every commit adds one.

// To change the schema, add a row. Those that are here have been applied to people's stores.
static const char *const migrations[] = {
	"CREATE TABLE runs ("
	"  id INTEGER PRIMARY KEY, folder TEXT NOT NULL UNIQUE, contents TEXT NOT NULL, number INTEGER NOT NULL,"
	"  moment INTEGER NOT NULL, start_ns INTEGER, end_ns INTEGER, ranks INTEGER, nodes INTEGER,"
	"  complete INTEGER NOT NULL, missing_ranks TEXT);"
	"CREATE TABLE attributes ("
	"  run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, key TEXT NOT NULL, value TEXT NOT NULL,"
	"  PRIMARY KEY (run, key)) WITHOUT ROWID;"
	"CREATE TABLE tags ("
	"  run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, key TEXT NOT NULL, value TEXT NOT NULL,"
	"  PRIMARY KEY (run, key)) WITHOUT ROWID;",
};

static const struct ws_schema schema = { .migrations = migrations, .version = G_N_ELEMENTS(migrations) };

static sqlite3 *open_file(const char *path, const char *parameter, int flags, GError **error)
{
	g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
	g_autofree char *uri =
	        g_strdup_printf("file:%s%s?%s", path[0] == '/' ? "//" : "", escaped, parameter);
	g_autoptr(sqlite3) db = NULL;
	if (sqlite3_open_v2(uri, &db, flags | SQLITE_OPEN_URI, NULL) != SQLITE_OK) {
		ws_sql_fail(db, error);
		return NULL;
	}
	return g_steal_pointer(&db);
}

static sqlite3 *open_for_writing(const char *path, GError **error)
{
	// Created here because SQLite would give it mode 0644, whatever the umask of a group's store allows.
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (fd < 0) {
		ws_fail_errno(error, "can't write %s", path);
		return NULL;
	}
	close(fd);

	// Without syncing, a power cut could leave a mix of old and new pages that passes for an index.
	g_autoptr(sqlite3) db = open_file(path, "nolock=1", SQLITE_OPEN_READWRITE, error);
	if (!db ||
	    !ws_sql_execute(
	            db, "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON",
	            error) ||
	    !ws_sql_migrate(db, &schema, error))
		return NULL;
	return g_steal_pointer(&db);
}

static char *column_text(sqlite3_stmt *statement, int column)
{
	const char *text = (const char *)sqlite3_column_text(statement, column);
	return g_strdup(text ? text : "");
}

static gboolean read_runs(sqlite3 *db, GPtrArray *entries, GHashTable *by_id, GError **error)
{
	g_autoptr(sqlite3_stmt) rows = ws_sql_prepare(
	        db,
	        "SELECT id, folder, contents, number, moment, start_ns, end_ns, ranks, nodes, complete,"
	        " missing_ranks FROM runs",
	        error);
	if (!rows)
		return FALSE;
	int status;
	while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
		g_autofree char *folder = column_text(rows, 1);
		ws_entry *entry = ws_entry_new(folder);
		entry->contents = column_text(rows, 2);
		entry->number = sqlite3_column_int64(rows, 3);
		entry->moment = sqlite3_column_int64(rows, 4);
		entry->start = sqlite3_column_int64(rows, 5);
		entry->end = sqlite3_column_int64(rows, 6);
		entry->ranks = sqlite3_column_int64(rows, 7);
		entry->nodes = sqlite3_column_int64(rows, 8);
		entry->complete = sqlite3_column_int(rows, 9);
		entry->missing_ranks = g_strdup((const char *)sqlite3_column_text(rows, 10));
		entry->is_indexed = true;
		g_ptr_array_add(entries, entry);
		g_hash_table_insert(by_id, GSIZE_TO_POINTER(sqlite3_column_int64(rows, 0)), entry);
	}
	return status == SQLITE_DONE || ws_sql_fail(db, error);
}

/** Read the attribute @key of every run, or all their tags if it is NULL. */
static gboolean read_pairs(sqlite3 *db, const char *key, GHashTable *by_id, GError **error)
{
	// CROSS JOIN fixes the order: a look-up for each run, not a scan of every run's environment.
	const char *sql =
	        key ? "SELECT run, key, value FROM runs CROSS JOIN attributes ON run = id AND key = ?"
	            : "SELECT run, key, value FROM tags";
	g_autoptr(sqlite3_stmt) rows = ws_sql_prepare(db, sql, error);
	if (!rows)
		return FALSE;
	if (key)
		sqlite3_bind_text(rows, 1, key, -1, SQLITE_STATIC);
	int status;
	while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
		ws_entry *entry = g_hash_table_lookup(by_id, GSIZE_TO_POINTER(sqlite3_column_int64(rows, 0)));
		if (entry)
			g_hash_table_insert(key ? entry->attributes : entry->tags, column_text(rows, 1),
			                    column_text(rows, 2));
	}
	return status == SQLITE_DONE || ws_sql_fail(db, error);
}

static GPtrArray *no_entries(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)ws_entry_free);
}

static GPtrArray *read_entries(sqlite3 *db, const struct ws_index_wants *wants, GError **error)
{
	g_autoptr(GPtrArray) entries = no_entries();
	g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
	if (!read_runs(db, entries, by_id, error) || (wants->tags && !read_pairs(db, NULL, by_id, error)))
		return NULL;
	for (const char *const *key = wants->attributes; key && *key; key++) {
		if (!read_pairs(db, *key, by_id, error))
			return NULL;
	}
	return g_steal_pointer(&entries);
}

/** Text that changes with every write to the index; NULL while one is under way, or was left half done. */
static char *read_stamp(const char *path)
{
	g_autofree char *journal = g_strconcat(path, JOURNAL_SUFFIX, NULL);
	if (access(journal, F_OK) == 0)
		return NULL;
	g_auto(ws_fd) fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	uint32_t changes = 0;
	if (fd < 0 || fstat(fd, &status) != 0 ||
	    ws_read_at(fd, &changes, sizeof(changes), CHANGE_COUNTER_OFFSET) < 0)
		return NULL;
	if (access(journal, F_OK) == 0)
		return NULL;
	return g_strdup_printf("%ju %jd.%ld %u", (uintmax_t)status.st_ino, (intmax_t)status.st_mtim.tv_sec,
	                       status.st_mtim.tv_nsec, changes);
}

static GPtrArray *read_unlocked(const char *path, const struct ws_index_wants *wants, GError **error)
{
	if (access(path, F_OK) != 0 && errno == ENOENT)
		return no_entries();
	g_autofree char *before = read_stamp(path);
	g_autoptr(sqlite3) db = open_file(path, "immutable=1", SQLITE_OPEN_READONLY, error);
	int version = db ? ws_sql_version(db, &schema, error) : -1;
	if (version < 0)
		return NULL;

	g_autoptr(GPtrArray) entries =
	        before && version == schema.version ? read_entries(db, wants, NULL) : NULL;
	g_autofree char *after = read_stamp(path);
	if (!entries || g_strcmp0(before, after) != 0) {
		ws_fail(error, WS_ERROR_FAILED, "%s can't be read without the lock", path);
		return NULL;
	}
	return g_steal_pointer(&entries);
}

/** Remove the index if @problem shows it to be damaged rather than, say, on a full disk. */
static bool discard_if_damaged(const char *path, const GError *problem)
{
	// Our statements are fixed, so SQLITE_ERROR and SQLITE_CONSTRAINT mean that the tables aren't ours.
	// The file could be opened for writing, so SQLITE_READONLY means that its header is wrong.
	static const int signs[] = { SQLITE_CORRUPT,    SQLITE_NOTADB,   SQLITE_ERROR,
		                     SQLITE_CONSTRAINT, SQLITE_READONLY, SQLITE_CANTOPEN };
	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
		if (g_error_matches(problem, WS_SQL_ERROR, signs[i])) {
			g_autofree char *journal = g_strconcat(path, JOURNAL_SUFFIX, NULL);
			unlink(journal);
			return unlink(path) == 0;
		}
	}
	return false;
}

static GPtrArray *read_locked(const char *path, const struct ws_index_wants *wants, GError **error)
{
	g_autoptr(sqlite3) db = open_for_writing(path, error);
	return db ? read_entries(db, wants, error) : NULL;
}

static GPtrArray *read_index(const char *store, ws_lock *lock, const struct ws_index_wants *wants,
                             GError **error)
{
	g_autofree char *path = g_build_filename(store, WS_STORE_INDEX, NULL);
	if (!lock)
		return read_unlocked(path, wants, error);

	g_autoptr(GError) problem = NULL;
	GPtrArray *entries = read_locked(path, wants, &problem);
	if (entries)
		return entries;
	if (discard_if_damaged(path, problem))
		return no_entries();
	g_propagate_error(error, g_steal_pointer(&problem));
	return NULL;
}

static gboolean delete_run(sqlite3 *db, const char *folder, GError **error)
{
	g_autoptr(sqlite3_stmt) statement = ws_sql_prepare(db, "DELETE FROM runs WHERE folder = ?", error);
	if (!statement)
		return FALSE;
	sqlite3_bind_text(statement, 1, folder, -1, SQLITE_STATIC);
	return ws_sql_run(statement, error);
}

static gboolean insert_pairs(sqlite3 *db, const char *sql, int64_t run, GHashTable *pairs, GError **error)
{
	g_autoptr(sqlite3_stmt) statement = ws_sql_prepare(db, sql, error);
	if (!statement)
		return FALSE;
	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, pairs);
	for (void *key, *value; g_hash_table_iter_next(&iterator, &key, &value);) {
		sqlite3_bind_int64(statement, 1, run);
		sqlite3_bind_text(statement, 2, key, -1, SQLITE_STATIC);
		sqlite3_bind_text(statement, 3, value, -1, SQLITE_STATIC);
		if (!ws_sql_run(statement, error))
			return FALSE;
	}
	return TRUE;
}

static gboolean insert_run(sqlite3 *db, const ws_entry *entry, GError **error)
{
	g_autoptr(sqlite3_stmt) statement = ws_sql_prepare(
	        db,
	        "INSERT INTO runs (folder, contents, number, moment, start_ns, end_ns, ranks, nodes, complete,"
	        " missing_ranks) VALUES (?, ?, ?, ?, nullif(?, 0), nullif(?, 0), nullif(?, 0), nullif(?, 0), ?, ?)",
	        error);
	if (!statement)
		return FALSE;
	sqlite3_bind_text(statement, 1, entry->folder, -1, SQLITE_STATIC);
	sqlite3_bind_text(statement, 2, entry->contents, -1, SQLITE_STATIC);
	sqlite3_bind_int64(statement, 3, entry->number);
	sqlite3_bind_int64(statement, 4, entry->moment);
	sqlite3_bind_int64(statement, 5, entry->start);
	sqlite3_bind_int64(statement, 6, entry->end);
	sqlite3_bind_int64(statement, 7, entry->ranks);
	sqlite3_bind_int64(statement, 8, entry->nodes);
	sqlite3_bind_int(statement, 9, entry->complete);
	sqlite3_bind_text(statement, 10, entry->missing_ranks, -1, SQLITE_STATIC);
	if (!ws_sql_run(statement, error))
		return FALSE;

	int64_t run = sqlite3_last_insert_rowid(db);
	return insert_pairs(db, "INSERT INTO attributes VALUES (?, ?, ?)", run, entry->attributes, error) &&
	       insert_pairs(db, "INSERT INTO tags VALUES (?, ?, ?)", run, entry->tags, error);
}

/** On failure, closing the database rolls the transaction back. */
static gboolean write_changes(const char *path, ws_lock *lock, const GPtrArray *entries,
                              const GPtrArray *gone, GError **error)
{
	g_autoptr(sqlite3) db = open_for_writing(path, error);
	if (!db || !ws_sql_execute(db, "BEGIN", error))
		return FALSE;
	for (guint i = 0; i < gone->len; i++) {
		ws_lock_refresh(lock);
		if (!delete_run(db, gone->pdata[i], error))
			return FALSE;
	}
	for (guint i = 0; i < entries->len; i++) {
		const ws_entry *entry = entries->pdata[i];
		ws_lock_refresh(lock);
		if (!delete_run(db, entry->folder, error) || !insert_run(db, entry, error))
			return FALSE;
	}
	return ws_sql_execute(db, "COMMIT", error);
}

static gboolean write_index(const char *store, ws_lock *lock, const GPtrArray *entries, const GPtrArray *gone,
                            GError **error)
{
	g_autofree char *path = g_build_filename(store, WS_STORE_INDEX, NULL);
	g_autoptr(GError) problem = NULL;
	if (write_changes(path, lock, entries, gone, &problem))
		return TRUE;
	// The next command finds the other runs missing, and adds them.
	if (discard_if_damaged(path, problem))
		return write_changes(path, lock, entries, gone, error);
	g_propagate_error(error, g_steal_pointer(&problem));
	return FALSE;
}

const struct ws_index ws_sqlite_index = { .read = read_index, .write = write_index };
