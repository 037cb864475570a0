#include "import/ranks.h"

#include <inttypes.h>

#include "model/names.h"

struct rank {
	const char *host_name;
	ws_id host; // These are 0 until they are written.
	ws_id process;
	ws_id thread;
};

struct ws_import_ranks {
	GArray *ranks;     // struct rank, from WS_ALL_RANKS on
	GHashTable *hosts; // The set of the names of ranks' hosts.
	const char *only_host;
};

struct ws_import_ranks *ws_import_ranks_new(void)
{
	struct ws_import_ranks *ranks = g_new0(struct ws_import_ranks, 1);
	ranks->ranks = g_array_new(FALSE, TRUE, sizeof(struct rank));
	ranks->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return ranks;
}

void ws_import_ranks_free(struct ws_import_ranks *ranks)
{
	g_array_unref(ranks->ranks);
	g_hash_table_unref(ranks->hosts);
	g_free(ranks);
}

static struct rank *rank_of(ws_import_job *job, int number)
{
	g_assert(number >= WS_ALL_RANKS && number < WS_MOST_RANKS);
	GArray *ranks = job->ranks->ranks;
	guint index = number - WS_ALL_RANKS;
	if (index >= ranks->len)
		g_array_set_size(ranks, index + 1);
	return &g_array_index(ranks, struct rank, index);
}

static const char *keep_host(struct ws_import_ranks *ranks, const char *name)
{
	if (!g_hash_table_contains(ranks->hosts, name))
		g_hash_table_add(ranks->hosts, g_strdup(name));
	return g_hash_table_lookup(ranks->hosts, name);
}

ws_id ws_import_host(ws_import_job *job, const char *name)
{
	return ws_batch_resource(job->batch, WS_RUN, WS_HOST, name && *name ? name : WS_HOST_UNKNOWN);
}

void ws_import_place_rank(ws_import_job *job, int number, const char *host)
{
	struct rank *rank = rank_of(job, number);
	if (!rank->host_name && !rank->host && host && *host)
		rank->host_name = keep_host(job->ranks, host);
}

void ws_import_place_other_ranks(ws_import_job *job, const char *host)
{
	// A trace may know the same host by another name.
	g_autoptr(GPtrArray) known = ws_import_host_names(job);
	if (known->len <= 1 && *host)
		job->ranks->only_host = known->len ? known->pdata[0] : keep_host(job->ranks, host);
}

GPtrArray *ws_import_host_names(const ws_import_job *job)
{
	GPtrArray *names = g_ptr_array_new();
	GHashTableIter hosts;
	g_hash_table_iter_init(&hosts, job->ranks->hosts);
	for (void *name; g_hash_table_iter_next(&hosts, &name, NULL);)
		g_ptr_array_add(names, name);
	return names;
}

ws_id ws_import_rank_host(ws_import_job *job, int number)
{
	struct rank *rank = rank_of(job, number);
	if (!rank->host)
		rank->host = ws_import_host(job, rank->host_name ? rank->host_name : job->ranks->only_host);
	return rank->host;
}

ws_id ws_import_process(ws_import_job *job, int number)
{
	struct rank *rank = rank_of(job, number);
	if (rank->process)
		return rank->process;
	g_autofree char *name =
	        number == WS_ALL_RANKS ? g_strdup("all ranks") : g_strdup_printf("rank %d", number);
	rank->process = ws_batch_resource(job->batch, ws_import_rank_host(job, number), WS_PROCESS, name);
	if (number != WS_ALL_RANKS)
		ws_batch_attributef(job->batch, rank->process, WS_KEY_RANK, "%d", number);
	return rank->process;
}

ws_id ws_import_thread(ws_import_job *job, int number)
{
	struct rank *rank = rank_of(job, number);
	if (!rank->thread)
		rank->thread = ws_batch_resource(job->batch, ws_import_process(job, number), WS_THREAD, "0");
	return rank->thread;
}

static bool has_rank_on(ws_import_job *job, ws_id host)
{
	for (int number = 0; number < (int)job->ranks->ranks->len + WS_ALL_RANKS; number++) {
		if (rank_of(job, number)->process && rank_of(job, number)->host == host)
			return true;
	}
	return false;
}

void ws_import_ranks_finish(ws_import_job *job)
{
	for (int number = 0; number < job->world_size; number++) {
		ws_import_process(job, number);
		ws_import_flush(job);
	}
	if (job->world_size > 0)
		ws_batch_attributef(job->batch, ws_import_rank_host(job, 0), WS_KEY_WORLD_SIZE, "%" PRId64,
		                    job->world_size);
	ws_id unknown = ws_resource_id(WS_RUN, WS_HOST, WS_HOST_UNKNOWN, WS_RUN);
	if (has_rank_on(job, unknown))
		ws_batch_attribute(job->batch, unknown, WS_KEY_HAS_RANKS, "yes");
	ws_id all = rank_of(job, WS_ALL_RANKS)->process;
	if (all)
		ws_batch_attributef(job->batch, all, WS_KEY_ALL_RANKS, "%" PRId64, job->world_size);
}
