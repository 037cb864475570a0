#include "analyze/job.h"

#include "model/names.h"
#include "model/ranks.h"

#define NO_RANK (-1)

const char *ws_role_name(enum ws_role role)
{
	static const char *const names[] = {
		[WS_ROLE_LAUNCHER] = "launcher",
		[WS_ROLE_RANK] = "rank",
		[WS_ROLE_CHILD] = "child",
	};
	return names[role];
}

bool ws_attribute_integer(const ws_run *run, ws_id resource, const char *key, int64_t *value)
{
	const char *text = ws_run_attribute(run, resource, key);
	return text && g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, value, NULL);
}

const struct ws_process *ws_job_process(const ws_job *job, ws_id id)
{
	return g_hash_table_lookup(job->processes_by_id, GSIZE_TO_POINTER(id));
}

const struct ws_thread *ws_job_thread(const ws_job *job, ws_id id)
{
	return g_hash_table_lookup(job->threads_by_id, GSIZE_TO_POINTER(id));
}

const struct ws_thread *ws_job_thread_of(const ws_job *job, const struct ws_result *result)
{
	return result->focus_size ? ws_job_thread(job, result->focus[0]) : NULL;
}

static void add_processes(ws_job *job)
{
	g_autoptr(GPtrArray) resources = ws_run_resources(job->run, WS_PROCESS);
	for (guint i = 0; i < resources->len; i++) {
		const struct ws_resource *resource = resources->pdata[i];
		const struct ws_resource *host = ws_run_resource(job->run, resource->parent);
		struct ws_process *process = g_new(struct ws_process, 1);
		*process = (struct ws_process){
			.id = resource->id,
			.index = i,
			.host = resource->parent,
			.host_name = host ? host->name : "",
			.name = ws_run_attribute(job->run, resource->id, WS_KEY_NAME),
		};
		g_ptr_array_add(job->processes, process);
		g_hash_table_insert(job->processes_by_id, GSIZE_TO_POINTER(process->id), process);
	}
	for (guint i = 0; i < job->processes->len; i++) {
		struct ws_process *process = job->processes->pdata[i];
		process->parent = ws_job_process(job, ws_run_link(job->run, process->id, WS_KEY_PARENT));
	}
}

static void add_threads(ws_job *job)
{
	g_autoptr(GPtrArray) resources = ws_run_resources(job->run, WS_THREAD);
	for (guint i = 0; i < resources->len; i++) {
		const struct ws_resource *resource = resources->pdata[i];
		const struct ws_process *process = ws_job_process(job, resource->parent);
		if (!process)
			continue;
		const char *name = ws_run_attribute(job->run, resource->id, WS_KEY_NAME);
		struct ws_thread *thread = g_new(struct ws_thread, 1);
		*thread = (struct ws_thread){
			.id = resource->id,
			.index = job->threads->len,
			.name = name ? name : process->name,
			.process = process,
		};
		g_ptr_array_add(job->threads, thread);
		g_hash_table_insert(job->threads_by_id, GSIZE_TO_POINTER(thread->id), thread);
	}
}

static int claimed_rank(const ws_job *job, const struct ws_process *process)
{
	int64_t number;
	if (!ws_attribute_integer(job->run, process->id, WS_KEY_RANK, &number))
		return NO_RANK;
	return number >= 0 && number <= G_MAXINT ? (int)number : NO_RANK;
}

/** Lower is more specific. A rank that came from no known variable, as an imported one does, is the least. */
static int specificity(const ws_job *job, const struct ws_process *process)
{
	const char *variable = ws_run_attribute(job->run, process->id, WS_KEY_RANK_VARIABLE);
	for (int i = 0; i < WS_RANK_VARIABLES; i++) {
		if (g_strcmp0(variable, ws_rank_variables[i]) == 0)
			return i;
	}
	return WS_RANK_VARIABLES;
}

struct numbering {
	ws_job *job;
	bool has_ranks;
	int specificity;
	GHashTable *ranks; // Number to struct ws_rank.
};

static void choose_variable(struct numbering *numbering)
{
	const ws_job *job = numbering->job;
	numbering->specificity = WS_RANK_VARIABLES;
	for (guint i = 0; i < job->processes->len; i++) {
		const struct ws_process *process = job->processes->pdata[i];
		if (claimed_rank(job, process) == NO_RANK)
			continue;
		numbering->has_ranks = true;
		numbering->specificity = MIN(numbering->specificity, specificity(job, process));
	}
}

static int own_rank(const struct numbering *numbering, const struct ws_process *process)
{
	if (!numbering->has_ranks)
		return 0;
	if (specificity(numbering->job, process) != numbering->specificity)
		return NO_RANK;
	return claimed_rank(numbering->job, process);
}

/** Its parent has its role already. */
static void assign_role(struct numbering *numbering, struct ws_process *process)
{
	int number = own_rank(numbering, process);
	const struct ws_rank *inherited = process->parent ? process->parent->rank : NULL;
	if (inherited && (number == NO_RANK || number == inherited->number)) {
		process->role = WS_ROLE_CHILD;
		process->rank = inherited;
		return;
	}
	if (number == NO_RANK)
		return;

	struct ws_rank *rank = g_hash_table_lookup(numbering->ranks, GINT_TO_POINTER(number));
	if (!rank) {
		rank = g_new(struct ws_rank, 1);
		*rank = (struct ws_rank){ .number = number, .process = process };
		g_hash_table_insert(numbering->ranks, GINT_TO_POINTER(number), rank);
		g_ptr_array_add(numbering->job->ranks, rank);
	}
	process->role = WS_ROLE_RANK;
	process->rank = rank;
}

static int compare_ranks(const void *left, const void *right)
{
	const struct ws_rank *const *a = left;
	const struct ws_rank *const *b = right;
	return ((*a)->number > (*b)->number) - ((*a)->number < (*b)->number);
}

static void find_ranks(ws_job *job)
{
	g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
	struct numbering numbering = { .job = job, .ranks = ranks };
	choose_variable(&numbering);

	// Parents may be recorded after their children, and in a damaged run they may form a loop.
	g_autofree bool *reached = g_new0(bool, job->processes->len);
	g_autoptr(GPtrArray) lineage = g_ptr_array_new();
	for (guint i = 0; i < job->processes->len; i++) {
		const struct ws_process *process = job->processes->pdata[i];
		for (; process && !reached[process->index]; process = process->parent) {
			reached[process->index] = true;
			g_ptr_array_add(lineage, job->processes->pdata[process->index]);
		}
		while (lineage->len)
			assign_role(&numbering, g_ptr_array_steal_index(lineage, lineage->len - 1));
	}

	g_ptr_array_sort(job->ranks, compare_ranks);
	for (guint i = 0; i < job->ranks->len; i++) {
		struct ws_rank *rank = job->ranks->pdata[i];
		rank->index = i;
	}
}

ws_job *ws_job_new(const ws_run *run)
{
	ws_job *job = g_new(ws_job, 1);
	*job = (ws_job){
		.run = run,
		.ranks = g_ptr_array_new_with_free_func(g_free),
		.processes = g_ptr_array_new_with_free_func(g_free),
		.threads = g_ptr_array_new_with_free_func(g_free),
		.processes_by_id = g_hash_table_new(NULL, NULL),
		.threads_by_id = g_hash_table_new(NULL, NULL),
	};
	add_processes(job);
	add_threads(job);
	find_ranks(job);
	return job;
}

void ws_job_free(ws_job *job)
{
	if (!job)
		return;
	g_ptr_array_unref(job->ranks);
	g_ptr_array_unref(job->processes);
	g_ptr_array_unref(job->threads);
	g_hash_table_unref(job->processes_by_id);
	g_hash_table_unref(job->threads_by_id);
	g_free(job);
}

const char *ws_job_cpus(const ws_job *job, const struct ws_thread *thread)
{
	const char *own = ws_run_attribute(job->run, thread->id, WS_KEY_CPUS);
	return own ? own : ws_run_attribute(job->run, thread->process->id, WS_KEY_CPUS);
}

guint ws_job_rank_hosts(const ws_job *job)
{
	g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < job->ranks->len; i++) {
		const struct ws_rank *rank = job->ranks->pdata[i];
		g_hash_table_add(hosts, GSIZE_TO_POINTER(rank->process->host));
	}
	return g_hash_table_size(hosts);
}
