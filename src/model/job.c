#include "model/job.h"

#include "model/names.h"

#define NO_RANK (-1)
// It ends a loop of parents in a damaged run.
#define MOST_NESTED_WRAPPERS 64

const char *ws_role_name(enum ws_role role)
{
	static const char *const names[] = {
		[WS_ROLE_LAUNCHER] = "launcher",
		[WS_ROLE_RANK] = "rank",
		[WS_ROLE_CHILD] = "child",
		[WS_ROLE_ALL_RANKS] = "all ranks",
	};
	return names[role];
}

const char *ws_known_host(const char *name)
{
	return g_strcmp0(name, WS_HOST_UNKNOWN) == 0 ? NULL : name;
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

bool ws_is_own(const ws_run *run, ws_id id)
{
	const struct ws_resource *resource = ws_run_resource(run, id);
	if (!resource)
		return false;
	return ws_run_attribute(run, g_str_equal(resource->type, WS_THREAD) ? resource->parent : id,
	                        WS_KEY_OWN);
}

static ws_id parent_of(const ws_run *run, ws_id process)
{
	ws_id parent = ws_run_link(run, process, WS_KEY_PARENT);
	for (int i = 0; i < MOST_NESTED_WRAPPERS && ws_is_own(run, parent); i++)
		parent = ws_run_link(run, parent, WS_KEY_PARENT);
	return parent;
}

static void add_processes(ws_job *job)
{
	g_autoptr(GPtrArray) resources = ws_run_resources(job->run, WS_PROCESS);
	for (guint i = 0; i < resources->len; i++) {
		const struct ws_resource *resource = resources->pdata[i];
		if (ws_is_own(job->run, resource->id))
			continue;
		const struct ws_resource *host = ws_run_resource(job->run, resource->parent);
		struct ws_process *process = g_new(struct ws_process, 1);
		*process = (struct ws_process){
			.id = resource->id,
			.index = job->processes->len,
			.host = resource->parent,
			.host_name = host ? host->name : "",
			.name = ws_run_attribute(job->run, resource->id, WS_KEY_NAME),
		};
		g_ptr_array_add(job->processes, process);
		g_hash_table_insert(job->processes_by_id, GSIZE_TO_POINTER(process->id), process);
	}
	for (guint i = 0; i < job->processes->len; i++) {
		struct ws_process *process = job->processes->pdata[i];
		process->parent = ws_job_process(job, parent_of(job->run, process->id));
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

static int claimed_rank(const ws_run *run, ws_id process)
{
	int64_t number;
	if (!ws_attribute_integer(run, process, WS_KEY_RANK, &number))
		return NO_RANK;
	return number >= 0 && number <= G_MAXINT ? (int)number : NO_RANK;
}

static int claimed_numbering(const ws_run *run, ws_id process)
{
	const char *variable = ws_run_attribute(run, process, WS_KEY_RANK_VARIABLE);
	for (int i = 0; i < WS_RANK_VARIABLES; i++) {
		if (g_strcmp0(variable, ws_rank_variables[i]) == 0)
			return i;
	}
	return WS_NUMBERING_OTHER;
}

int64_t ws_run_world_size(const ws_run *run)
{
	g_autoptr(GPtrArray) hosts = ws_run_resources(run, WS_HOST);
	int64_t largest = 0;
	for (guint i = 0; i < hosts->len; i++) {
		const struct ws_resource *host = hosts->pdata[i];
		int64_t size;
		if (ws_attribute_integer(run, host->id, WS_KEY_WORLD_SIZE, &size) && size <= G_MAXINT)
			largest = MAX(largest, size);
	}
	return largest;
}

int ws_numbering_of(const ws_run *run)
{
	bool was_launched = ws_run_attribute(run, WS_RUN, WS_KEY_LAUNCH) ||
	                    ws_run_attribute(run, WS_RUN, WS_KEY_MISSING_PREFIX WS_SOURCE_LAUNCH) ||
	                    ws_run_world_size(run) > 1;
	int numbering = was_launched ? WS_NUMBERING_LOST : WS_NUMBERING_COMMAND;
	g_autoptr(GPtrArray) processes = ws_run_resources(run, WS_PROCESS);
	for (guint i = 0; i < processes->len; i++) {
		const struct ws_resource *process = processes->pdata[i];
		if (claimed_rank(run, process->id) != NO_RANK && !ws_is_own(run, process->id))
			numbering = MIN(numbering, claimed_numbering(run, process->id));
	}
	return numbering;
}

static int own_rank(const ws_job *job, const struct ws_process *process)
{
	if (job->numbering == WS_NUMBERING_COMMAND)
		return 0;
	if (claimed_numbering(job->run, process->id) != job->numbering)
		return NO_RANK;
	return claimed_rank(job->run, process->id);
}

/** Its parent has its role already. @ranks are those so far, by number. */
static void assign_role(ws_job *job, GHashTable *ranks, struct ws_process *process)
{
	if (ws_run_attribute(job->run, process->id, WS_KEY_ALL_RANKS)) {
		process->role = WS_ROLE_ALL_RANKS;
		return;
	}
	int number = own_rank(job, process);
	const struct ws_rank *inherited = process->parent ? process->parent->rank : NULL;
	if (inherited && (number == NO_RANK || number == inherited->number)) {
		process->role = WS_ROLE_CHILD;
		process->rank = inherited;
		return;
	}
	if (number == NO_RANK)
		return;

	struct ws_rank *rank = g_hash_table_lookup(ranks, GINT_TO_POINTER(number));
	if (!rank) {
		rank = g_new(struct ws_rank, 1);
		*rank = (struct ws_rank){ .number = number, .process = process };
		g_hash_table_insert(ranks, GINT_TO_POINTER(number), rank);
		g_ptr_array_add(job->ranks, rank);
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
			assign_role(job, ranks, g_ptr_array_steal_index(lineage, lineage->len - 1));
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
		.numbering = ws_run_numbering(run) >= 0 ? ws_run_numbering(run) : ws_numbering_of(run),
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

bool ws_job_has_all_ranks(const ws_job *job)
{
	for (guint i = 0; i < job->processes->len; i++) {
		const struct ws_process *process = job->processes->pdata[i];
		if (process->role == WS_ROLE_ALL_RANKS)
			return true;
	}
	return false;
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
