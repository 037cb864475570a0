#include "analyze/sums.h"

#include <string.h>

static guint hash_key(const void *data)
{
	const uint64_t mixer = 0x9e3779b97f4a7c15; // 2^64 over the golden ratio.
	const struct ws_key *key = data;
	uint64_t hash = key->group * mixer;
	hash = (hash ^ key->first) * mixer;
	hash = (hash ^ key->second) * mixer;
	return (guint)(hash >> 32);
}

static gboolean keys_equal(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct ws_key)) == 0;
}

ws_sums *ws_sums_new(size_t row_size)
{
	ws_sums *sums = g_new(ws_sums, 1);
	sums->rows = g_ptr_array_new_with_free_func(g_free);
	sums->index = g_hash_table_new(hash_key, keys_equal);
	sums->row_size = row_size;
	return sums;
}

void ws_sums_free(ws_sums *sums)
{
	if (!sums)
		return;
	g_hash_table_unref(sums->index);
	g_ptr_array_unref(sums->rows);
	g_free(sums);
}

void ws_sums_clear(ws_sums *sums)
{
	g_hash_table_remove_all(sums->index);
	g_ptr_array_set_size(sums->rows, 0);
}

void *ws_sums_find(const ws_sums *sums, struct ws_key key)
{
	return g_hash_table_lookup(sums->index, &key);
}

void *ws_sums_row(ws_sums *sums, struct ws_key key)
{
	struct ws_key *row = ws_sums_find(sums, key);
	if (row)
		return row;
	row = g_malloc0(sums->row_size);
	*row = key;
	g_ptr_array_add(sums->rows, row);
	g_hash_table_add(sums->index, row);
	return row;
}
