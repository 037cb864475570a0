#include "store/listing.h"

#include <inttypes.h>
#include <string.h>

#include "model/error.h"
#include "model/names.h"
#include "store/bytes.h"
#include "store/catalog.h"
#include "store/condition.h"

enum {
	ID,
	NAME,
	START,
	WALL,
	RANKS,
	NODES,
	STATUS,
	COMPLETE,
	MISSING_RANKS,
	TAGS,
	COMMAND,
	KEY,
	COLUMNS,
};

static const struct ws_column columns[COLUMNS] = {
	[ID] = { .name = "id", .type = WS_INTEGER },
	[NAME] = { .name = "name", .type = WS_TEXT },
	[START] = { .name = "start", .type = WS_TIME },
	[WALL] = { .name = "wall_s", .type = WS_SECONDS },
	[RANKS] = { .name = "ranks", .type = WS_INTEGER },
	[NODES] = { .name = "nodes", .type = WS_INTEGER, .data_only = true },
	[STATUS] = { .name = "status", .type = WS_INTEGER },
	[COMPLETE] = { .name = "complete", .type = WS_TEXT },
	[MISSING_RANKS] = { .name = "missing_ranks", .type = WS_LIST, .data_only = true },
	[TAGS] = { .name = "tags", .type = WS_TEXT },
	[COMMAND] = { .name = "command", .type = WS_TEXT },
	[KEY] = { .name = "key", .type = WS_TEXT, .data_only = true },
};

static int find_column(const char *name)
{
	for (int i = 0; i < COLUMNS; i++) {
		if (g_str_equal(columns[i].name, name))
			return i;
	}
	return -1;
}

static char *join_tags(GHashTable *tags)
{
	GString *text = g_string_new(NULL);
	g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(tags), (GCompareFunc)strcmp);
	for (const GList *key = keys; key; key = key->next)
		g_string_append_printf(text, "%s%s=%s", key->prev ? " " : "", (const char *)key->data,
		                       (const char *)g_hash_table_lookup(tags, key->data));
	return g_string_free(text, FALSE);
}

static struct ws_cell unless_zero(int64_t integer)
{
	return integer ? ws_integer(integer) : WS_UNKNOWN;
}

static void fill_row(struct ws_cell row[COLUMNS], const ws_entry *entry, const char *tags)
{
	const char *status_text = g_hash_table_lookup(entry->attributes, WS_KEY_STATUS);
	gint64 status;
	bool has_status =
	        status_text && g_ascii_string_to_signed(status_text, 10, G_MININT, G_MAXINT, &status, NULL);
	bool has_span = entry->start || entry->end;

	row[ID] = unless_zero(entry->number);
	row[NAME] = ws_text(g_hash_table_lookup(entry->attributes, WS_KEY_NAME));
	row[START] = unless_zero(entry->start);
	row[WALL] =
	        has_span ? ws_number(ws_seconds(ws_wrapping_subtract(entry->end, entry->start))) : WS_UNKNOWN;
	row[RANKS] = unless_zero(entry->ranks);
	row[NODES] = unless_zero(entry->nodes);
	row[STATUS] = has_status ? ws_integer(status) : WS_UNKNOWN;
	row[COMPLETE] = entry->problem ? WS_UNKNOWN : ws_text(entry->complete ? "yes" : "no");
	row[MISSING_RANKS] = ws_text(entry->missing_ranks);
	row[TAGS] = entry->problem ? WS_UNKNOWN : ws_text(tags);
	row[COMMAND] = ws_text(g_hash_table_lookup(entry->attributes, WS_KEY_COMMAND));
	row[KEY] = ws_text(entry->folder);
}

static bool holds_text(enum ws_column_type type)
{
	return type == WS_TEXT || type == WS_LIST;
}

static char *cell_text(const struct ws_cell *cell, enum ws_column_type type)
{
	if (!cell->known)
		return NULL;
	if (holds_text(type))
		return g_strdup(cell->text);
	if (type == WS_INTEGER)
		return g_strdup_printf("%" PRId64, cell->integer);
	if (type == WS_TIME)
		return g_strdup_printf("%" PRId64 "e-9", cell->integer);
	return g_strdup_printf("%.9f", cell->number);
}

/** A run's value for @key: that of a column, else of a tag, else of an attribute; NULL if none has one. */
static char *value_of(const ws_entry *entry, const struct ws_cell row[COLUMNS], const char *key)
{
	int column = find_column(key);
	if (column >= 0 && row[column].known)
		return cell_text(&row[column], columns[column].type);
	const char *value = g_hash_table_lookup(entry->tags, key);
	if (!value && g_str_has_prefix(key, WS_KEY_TAG_PREFIX))
		value = g_hash_table_lookup(entry->tags, key + strlen(WS_KEY_TAG_PREFIX));
	return g_strdup(value ? value : g_hash_table_lookup(entry->attributes, key));
}

/** An ISO 8601 date, with or without a time, as seconds since 1970. It is local unless it names a zone. */
static char *date_to_seconds(const char *text)
{
	g_autoptr(GTimeZone) local = g_time_zone_new_local();
	static const char *const endings[] = { "", ":00", "T00:00:00" };
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
		g_autofree char *whole = g_strconcat(text, endings[i], NULL);
		g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(whole, local);
		if (date)
			return g_strdup_printf("%" PRId64 ".%06d", g_date_time_to_unix(date),
			                       g_date_time_get_microsecond(date));
	}
	return NULL;
}

/** Comparing a numeric column with "10s" as text would give a wrong answer that looks right. */
static gboolean make_comparable(ws_condition *condition, GError **error)
{
	int column = find_column(condition->key);
	if (column < 0 || holds_text(columns[column].type) || ws_is_number(condition->value))
		return TRUE;
	bool is_time = columns[column].type == WS_TIME;
	char *seconds = is_time ? date_to_seconds(condition->value) : NULL;
	if (!seconds)
		return ws_fail(error, WS_ERROR_USAGE, "%s is compared with %s, not \"%s\"", condition->key,
		               is_time ? "seconds since 1970 or a date such as 2026-03-01" : "a number",
		               condition->value);
	g_free(condition->value);
	condition->value = seconds;
	return TRUE;
}

static GPtrArray *parse_conditions(const char *const *texts, GError **error)
{
	g_autoptr(GPtrArray) conditions = g_ptr_array_new_with_free_func((GDestroyNotify)ws_condition_free);
	for (; texts && *texts; texts++) {
		g_autoptr(ws_condition) condition = ws_condition_parse(*texts, error);
		if (!condition || !make_comparable(condition, error))
			return NULL;
		g_ptr_array_add(conditions, g_steal_pointer(&condition));
	}
	return g_steal_pointer(&conditions);
}

/** Adds to @keys_seen the conditions' keys that this run has. */
static bool meets_all(const ws_entry *entry, const struct ws_cell row[COLUMNS], const GPtrArray *conditions,
                      GHashTable *keys_seen)
{
	bool meets = true;
	for (guint i = 0; i < conditions->len; i++) {
		const ws_condition *condition = conditions->pdata[i];
		g_autofree char *value = value_of(entry, row, condition->key);
		if (value)
			g_hash_table_add(keys_seen, condition->key);
		meets &= ws_condition_holds(condition, value);
	}
	return meets;
}

static void add_runs(ws_table *table, const ws_catalog *catalog, const GPtrArray *conditions)
{
	g_autoptr(GHashTable) keys_seen = g_hash_table_new(g_str_hash, g_str_equal);
	bool any_unnumbered = false;
	for (guint i = 0; i < catalog->entries->len; i++) {
		const ws_entry *entry = catalog->entries->pdata[i];
		g_autofree char *tags = join_tags(entry->tags);
		struct ws_cell row[COLUMNS];
		fill_row(row, entry, tags);
		if (entry->problem)
			ws_table_add_note(table, "A run can't be read: %s.", entry->problem);
		if (meets_all(entry, row, conditions, keys_seen)) {
			ws_table_add_cells(table, row, COLUMNS);
			any_unnumbered |= entry->number == 0;
			if (entry->missing_ranks && *entry->missing_ranks)
				ws_table_show_column(table, columns[MISSING_RANKS].name, true);
		}
	}

	if (any_unnumbered)
		ws_table_add_note(table, "New runs have no number yet (%s). Use their name, or \"last\".",
		                  catalog->not_saved ? catalog->not_saved->message
		                                     : "their folders are read-only");
	for (guint i = 0; i < conditions->len; i++) {
		const ws_condition *condition = conditions->pdata[i];
		if (g_hash_table_add(keys_seen, condition->key))
			ws_table_add_note(table, "No run has a value for \"%s\".", condition->key);
	}
	if (ws_table_rows(table) == 0)
		ws_table_add_note(table, "No run matches, of %u.", catalog->entries->len);
}

ws_table *ws_list_runs(const char *store, const struct ws_index *index, const struct ws_reducer *reducer,
                       const char *const *conditions, GError **error)
{
	g_autoptr(GPtrArray) parsed = parse_conditions(conditions, error);
	if (!parsed)
		return NULL;
	g_autoptr(GPtrArray) keys = g_ptr_array_new();
	g_ptr_array_add(keys, WS_KEY_NAME);
	g_ptr_array_add(keys, WS_KEY_STATUS);
	g_ptr_array_add(keys, WS_KEY_COMMAND);
	for (guint i = 0; i < parsed->len; i++)
		g_ptr_array_add(keys, ((ws_condition *)parsed->pdata[i])->key);
	g_ptr_array_add(keys, NULL);

	struct ws_catalog_request request = {
		.wants = { .attributes = (const char *const *)keys->pdata, .tags = true }, .reducer = reducer
	};
	g_autoptr(ws_catalog) catalog = ws_catalog_read(store, index, &request, error);
	if (!catalog)
		return NULL;

	ws_table *table = ws_table_new();
	ws_table_add_columns(table, columns, COLUMNS);
	if (catalog->entries->len == 0)
		ws_table_add_note(table,
		                  "There are no runs yet in %s. Record one with \"whyslow run -- COMMAND\".",
		                  store);
	else
		add_runs(table, catalog, parsed);
	return table;
}
