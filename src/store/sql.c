#include "store/sql.h"

#include "model/error.h"

gboolean ws_sql_fail(sqlite3 *db, GError **error)
{
	g_set_error(error, WS_SQL_ERROR, sqlite3_errcode(db), "the index: %s", sqlite3_errmsg(db));
	return FALSE;
}

gboolean ws_sql_execute(sqlite3 *db, const char *sql, GError **error)
{
	return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || ws_sql_fail(db, error);
}

sqlite3_stmt *ws_sql_prepare(sqlite3 *db, const char *sql, GError **error)
{
	sqlite3_stmt *statement = NULL;
	if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
		ws_sql_fail(db, error);
	return statement;
}

gboolean ws_sql_run(sqlite3_stmt *statement, GError **error)
{
	if (sqlite3_step(statement) != SQLITE_DONE)
		return ws_sql_fail(sqlite3_db_handle(statement), error);
	sqlite3_reset(statement);
	return TRUE;
}

int ws_sql_version(sqlite3 *db, const struct ws_schema *schema, GError **error)
{
	g_autoptr(sqlite3_stmt) statement = ws_sql_prepare(db, "PRAGMA user_version", error);
	if (!statement)
		return -1;
	if (sqlite3_step(statement) != SQLITE_ROW) {
		ws_sql_fail(db, error);
		return -1;
	}
	int version = sqlite3_column_int(statement, 0);
	if (version < 0) {
		g_set_error(error, WS_SQL_ERROR, SQLITE_CORRUPT, "the index has no valid version");
		return -1;
	}
	if (version > schema->version) {
		ws_fail(error, WS_ERROR_FORMAT,
		        "%s is at version %d, and this whyslow knows up to %d; use a newer whyslow, "
		        "or delete that file to have it rebuilt from the bundles",
		        sqlite3_db_filename(db, "main"), version, schema->version);
		return -1;
	}
	return version;
}

static gboolean apply_migrations(sqlite3 *db, const struct ws_schema *schema, int version, GError **error)
{
	for (; version < schema->version; version++) {
		if (!ws_sql_execute(db, schema->migrations[version], error))
			return FALSE;
	}
	g_autofree char *stamp = g_strdup_printf("PRAGMA user_version = %d", version);
	return ws_sql_execute(db, stamp, error);
}

gboolean ws_sql_migrate(sqlite3 *db, const struct ws_schema *schema, GError **error)
{
	int version = ws_sql_version(db, schema, error);
	if (version < 0)
		return FALSE;
	if (version == schema->version)
		return TRUE;
	if (ws_sql_execute(db, "BEGIN", error) && apply_migrations(db, schema, version, error) &&
	    ws_sql_execute(db, "COMMIT", error))
		return TRUE;
	ws_sql_execute(db, "ROLLBACK", NULL);
	return FALSE;
}
