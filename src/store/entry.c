#include "store/entry.h"

#include <string.h>

#include "model/names.h"
#include "model/ranks.h"

ws_entry *ws_entry_new(const char *folder)
{
	ws_entry *entry = g_new0(ws_entry, 1);
	entry->folder = g_strdup(folder);
	entry->attributes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	entry->tags = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return entry;
}

void ws_entry_free(ws_entry *entry)
{
	if (!entry)
		return;
	g_free(entry->folder);
	g_free(entry->contents);
	g_hash_table_unref(entry->attributes);
	g_hash_table_unref(entry->tags);
	g_free(entry->problem);
	g_free(entry);
}

/** The different ranks that came from @variable, or from anywhere if it is NULL. */
static int64_t count_ranks_by(const ws_run *run, const GPtrArray *processes, const char *variable)
{
	g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < processes->len; i++) {
		const struct ws_resource *process = processes->pdata[i];
		const char *text = ws_run_attribute(run, process->id, WS_KEY_RANK);
		const char *source = ws_run_attribute(run, process->id, WS_KEY_RANK_VARIABLE);
		gint64 rank;
		if (text && g_ascii_string_to_signed(text, 10, 0, G_MAXINT, &rank, NULL) &&
		    (!variable || g_strcmp0(source, variable) == 0))
			g_hash_table_add(ranks, GINT_TO_POINTER(rank));
	}
	return g_hash_table_size(ranks);
}

/** As the views count them; 0 if unknown. */
static int64_t count_ranks(const ws_run *run)
{
	g_autoptr(GPtrArray) processes = ws_run_resources(run, WS_PROCESS);
	for (int i = 0; i < WS_RANK_VARIABLES; i++) {
		int64_t ranks = count_ranks_by(run, processes, ws_rank_variables[i]);
		if (ranks > 0)
			return ranks;
	}
	int64_t ranks = count_ranks_by(run, processes, NULL);
	if (ranks > 0)
		return ranks;

	// A job without ranks counts as one, unless they may have been lost.
	bool is_damaged = ws_run_attribute(run, WS_RUN, WS_KEY_MISSING_PREFIX WS_SOURCE_DAMAGE);
	return processes->len > 0 && !is_damaged ? 1 : 0;
}

void ws_entry_describe(ws_entry *entry, const ws_run *run)
{
	g_autoptr(GPtrArray) hosts = ws_run_resources(run, WS_HOST);
	entry->start = ws_run_start(run);
	entry->end = ws_run_end(run);
	if (entry->start != 0)
		entry->moment = entry->start;
	entry->ranks = count_ranks(run);
	entry->nodes = hosts->len;
	entry->complete = ws_run_is_complete(run);

	g_autoptr(GPtrArray) attributes = ws_run_attributes(run, WS_RUN);
	for (guint i = 0; i < attributes->len; i++) {
		const struct ws_attribute *attribute = attributes->pdata[i];
		bool is_tag = g_str_has_prefix(attribute->key, WS_KEY_TAG_PREFIX);
		const char *key = is_tag ? attribute->key + strlen(WS_KEY_TAG_PREFIX) : attribute->key;
		g_hash_table_insert(is_tag ? entry->tags : entry->attributes, g_strdup(key),
		                    g_strdup(attribute->value));
	}
}
