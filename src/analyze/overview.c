#include "analyze/overview.h"

#include <math.h>

#include "analyze/profile.h"

// The libraries that a program calls into: Open MPI's, MPICH's and its derivatives', and their Fortran
// bindings.
static const char *const mpi_libraries[] = { "libmpi.", "libmpi_", "libmpich", "libmpifort", "libmpicxx" };
// In a static program only the names tell.
static const char *const mpi_functions[] = { "MPI_", "PMPI_" };
// Where a stack ends that was cut short inside Open MPI.
static const char *const mpi_internals[] = { "libopen-pal", "libmca_common_", "mca_" };

static bool begins_with_any(const char *text, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; text && i < count; i++) {
		if (g_str_has_prefix(text, prefixes[i]))
			return true;
	}
	return false;
}

static bool is_mpi(const ws_run *run, const struct ws_resource *function)
{
	const char *module = ws_function_module(run, function);
	return begins_with_any(module, mpi_libraries, G_N_ELEMENTS(mpi_libraries)) ||
	       begins_with_any(module, mpi_internals, G_N_ELEMENTS(mpi_internals)) ||
	       begins_with_any(function->name, mpi_functions, G_N_ELEMENTS(mpi_functions));
}

static void add_stack(const struct ws_stack *stack, void *data)
{
	ws_overview *overview = data;
	// MPI's innards mean nothing to the user, so their time goes to the call that entered the library.
	size_t entry = stack->depth;
	while (entry > 0 && !is_mpi(overview->job->run, stack->functions[entry - 1]))
		entry--;
	const struct ws_resource *function = stack->functions[entry ? entry - 1 : 0];

	struct ws_key key = { .first = function->id, .second = entry > 0 };
	struct ws_hot_function *hot = ws_sums_row(overview->functions, key);
	hot->function = function;
	hot->is_mpi = entry > 0;
	hot->seconds += stack->seconds;
	overview->profile_seconds += stack->seconds;
	if (hot->is_mpi)
		overview->mpi_seconds += stack->seconds;
}

static int compare_functions(const void *left, const void *right)
{
	const struct ws_hot_function *const *a = left;
	const struct ws_hot_function *const *b = right;
	return ws_compare_descending((*a)->seconds, (*b)->seconds);
}

static gboolean read_functions(ws_overview *overview, GError **error)
{
	const GPtrArray *threads = overview->job->threads;
	g_autofree const struct ws_thread **stand_ins = g_new0(const struct ws_thread *, threads->len);
	for (guint i = 0; i < threads->len; i++) {
		const struct ws_thread *thread = threads->pdata[i];
		if (thread->process->rank)
			stand_ins[i] = threads->pdata[0];
	}
	struct ws_profile_query query = { .stand_ins = stand_ins, .visit = add_stack, .data = overview };
	if (!ws_profile_read(overview->job, &query, error))
		return FALSE;
	g_ptr_array_sort(overview->functions->rows, compare_functions);
	return TRUE;
}

static gboolean read_gaps(ws_overview *overview, GError **error)
{
	const ws_job *job = overview->job;
	g_autoptr(ws_gaps) gaps = ws_gaps_read(job, NULL, error);
	if (!gaps)
		return FALSE;
	overview->dropped = gaps->dropped;
	overview->sampling.unattributed = NAN;
	for (guint i = 0; i < job->processes->len; i++) {
		const struct ws_process *process = job->processes->pdata[i];
		if (process->rank)
			ws_process_gaps_add(&overview->sampling, &gaps->processes[i]);
	}
	return TRUE;
}

ws_overview *ws_overview_read(const ws_job *job, GError **error)
{
	g_autoptr(ws_overview) overview = g_new(ws_overview, 1);
	*overview = (ws_overview){
		.job = job,
		.wall = ws_seconds(ws_run_end(job->run) - ws_run_start(job->run)),
		.functions = ws_sums_new(sizeof(struct ws_hot_function)),
		.times = ws_times_read(job, NULL, error),
	};
	if (!overview->times)
		return NULL;
	overview->ranks = ws_rank_facts(job, overview->times);
	overview->diagnosis = ws_diagnose(job, overview->times, WS_DEFAULT_THRESHOLD, error);
	if (!overview->diagnosis || !read_functions(overview, error) || !read_gaps(overview, error))
		return NULL;
	return g_steal_pointer(&overview);
}

void ws_overview_free(ws_overview *overview)
{
	if (!overview)
		return;
	ws_times_free(overview->times);
	g_clear_pointer(&overview->ranks, g_array_unref);
	ws_diagnosis_free(overview->diagnosis);
	ws_sums_free(overview->functions);
	g_free(overview);
}

const struct ws_rank_facts *ws_overview_largest_rank(const ws_overview *overview)
{
	const struct ws_rank_facts *largest = NULL;
	for (guint i = 0; i < overview->ranks->len; i++) {
		const struct ws_rank_facts *facts = &g_array_index(overview->ranks, struct ws_rank_facts, i);
		if (facts->peak_bytes > (largest ? largest->peak_bytes : -1))
			largest = facts;
	}
	return largest;
}
