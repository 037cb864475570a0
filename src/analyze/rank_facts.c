#include "analyze/rank_facts.h"

#include "analyze/words.h"
#include "model/names.h"

bool ws_ended_badly(const ws_run *run, ws_id resource)
{
	int64_t status;
	return ws_attribute_integer(run, resource, WS_KEY_STATUS, &status) && status != 0;
}

static void clear_facts(void *data)
{
	struct ws_rank_facts *facts = data;
	g_free(facts->cpus);
}

static void add_process(const ws_job *job, const ws_times *times, const struct ws_process *process,
                        struct ws_rank_facts *facts)
{
	const struct ws_time *time = &times->processes[process->index];
	if (ws_time_cpu(time) > ws_time_cpu(&times->processes[facts->busiest->index]))
		facts->busiest = process;

	int64_t peak;
	if (ws_attribute_integer(job->run, process->id, WS_KEY_PEAK_BYTES, &peak))
		facts->peak_bytes = MAX(facts->peak_bytes, peak);

	if (process->role != WS_ROLE_RANK)
		return;
	ws_time_add(&facts->life, time);
	if (ws_ended_badly(job->run, process->id) && !ws_ended_badly(job->run, facts->ended->id))
		facts->ended = process;
}

static void add_cpus(struct ws_rank_facts *facts, const char *cpus)
{
	if (!cpus || g_strcmp0(cpus, facts->cpus) == 0)
		return;
	g_autoptr(GHashTable) all = g_hash_table_new(NULL, NULL);
	ws_numbers_add_ranges(all, facts->cpus);
	ws_numbers_add_ranges(all, cpus);
	g_free(facts->cpus);
	facts->cpus = g_hash_table_size(all) ? ws_numbers_ranges(all) : NULL;
}

GArray *ws_rank_facts(const ws_job *job, const ws_times *times)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct ws_rank_facts));
	g_array_set_clear_func(all, clear_facts);
	for (guint i = 0; i < job->ranks->len; i++) {
		const struct ws_rank *rank = job->ranks->pdata[i];
		struct ws_rank_facts facts = { .busiest = rank->process,
			                       .ended = rank->process,
			                       .peak_bytes = -1 };
		g_array_append_val(all, facts);
	}
	for (guint i = 0; i < job->processes->len; i++) {
		const struct ws_process *process = job->processes->pdata[i];
		if (process->rank)
			add_process(job, times, process,
			            &g_array_index(all, struct ws_rank_facts, process->rank->index));
	}
	for (guint i = 0; i < job->threads->len; i++) {
		const struct ws_thread *thread = job->threads->pdata[i];
		if (times->working[i])
			add_cpus(&g_array_index(all, struct ws_rank_facts, thread->process->rank->index),
			         ws_job_cpus(job, thread));
	}
	for (guint i = 0; i < all->len; i++) {
		struct ws_rank_facts *facts = &g_array_index(all, struct ws_rank_facts, i);
		if (!facts->cpus)
			add_cpus(facts, ws_run_attribute(job->run, facts->busiest->id, WS_KEY_CPUS));
	}
	return all;
}
