// Causes on a slow rank's host, as its telemetry shows them: other work on its CPUs or in its memory.
#include <math.h>

#include "analyze/diagnose/io/inquiry.h"
#include "analyze/words.h"
#include "model/format.h"

// The sampler and the kernel's own threads are this many runnable tasks at times,
#define STRAY_TASKS 4
// and a file system's client adds some for each rank that keeps it busy.
#define TASKS_PER_RANK 1.25
#define FULL_NODE_SHARE 0.9
// In a shorter window the median is of so few readings that twice as many strays are allowed for.
#define STEADY_SECONDS 10

// Each comparison looks at all ranks, so their number is bounded.
#define MOST_COMPARED 32
#define MOST_EXAMINED 256

#define LEAST_TAKEN_SHARE 0.25
#define SQUEEZED_SHARE 0.5
#define EXHAUSTED_SHARE 0.1

static const ws_host_load *host_at(const ws_outline *outline, int host)
{
	return outline->hosts->pdata[host];
}

static bool lacks_cpus(const ws_outline *outline, int host, struct ws_window window)
{
	const ws_host_load *load = host_at(outline, host);
	double runnable = ws_load_quantile(load, WS_LOAD_RUNNABLE, window, 0.5);
	double busy = ws_load_quantile(load, WS_LOAD_BUSY_CPUS, window, 0.5);
	double strays = window.end - window.start < STEADY_SECONDS ? 2 * STRAY_TASKS : STRAY_TASKS;
	if (load->has_thread_times || !(runnable >= TASKS_PER_RANK * load->ranks + strays))
		return false;
	g_autoptr(GHashTable) full = ws_load_full_cpus(load, window);
	bool has_queue = g_hash_table_size(full) > 0 && runnable - busy >= STRAY_TASKS;

	// A job's own threads fill a node too, so that counts only against other hosts or an earlier time.
	bool has_contrast =
	        outline->hosts->len > 1 || ws_load_before(load, WS_LOAD_RUNNABLE) >= 2 * STRAY_TASKS;
	return has_queue || (has_contrast && busy >= FULL_NODE_SHARE * load->cpus);
}

/** What programs held before the job, and took after it had set to work: the job's own data is neither. */
static double find_memory_taken(const ws_outline *outline, int host, struct ws_window window)
{
	const ws_host_load *load = host_at(outline, host);
	double at_first = ws_load_from(load, WS_LOAD_ANONYMOUS, load->first_io);
	return ws_load_quantile(load, WS_LOAD_ANONYMOUS, window, 1) - at_first +
	       fmax(ws_load_before(load, WS_LOAD_ANONYMOUS), 0);
}

static bool lacks_memory(const ws_outline *outline, int host, struct ws_window window, bool is_severe)
{
	const ws_host_load *load = host_at(outline, host);
	double total = ws_load_quantile(load, WS_LOAD_MEMORY, window, 0.5);
	double available = ws_load_quantile(load, WS_LOAD_AVAILABLE, window, 0);
	if (available < EXHAUSTED_SHARE * total)
		return true;
	return is_severe && !load->has_thread_times && available < SQUEEZED_SHARE * total &&
	       find_memory_taken(outline, host, window) >= LEAST_TAKEN_SHARE * total;
}

const char *ws_host_trouble(const ws_outline *outline, int host, struct ws_window window, bool is_severe)
{
	if (lacks_cpus(outline, host, window))
		return WS_CPU_CONTENTION;
	return lacks_memory(outline, host, window, is_severe) ? WS_MEMORY_PRESSURE : NULL;
}

/** Whether most hosts on which no rank was late had the same trouble, which then explains nothing. */
static bool is_common(const ws_outline *outline, const struct ws_phase *phase, const char *trouble,
                      struct ws_window window)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < phase->shares->len; i++) {
		if (ws_phase_share(phase, i)->is_late)
			ws_numbers_add(seen, ws_phase_share(phase, i)->burst.host);
	}
	guint calm = 0;
	guint troubled = 0;
	for (guint i = 0; i < phase->shares->len && calm + troubled < MOST_COMPARED; i++) {
		int host = ws_phase_share(phase, i)->burst.host;
		if (!g_hash_table_add(seen, GINT_TO_POINTER(host)))
			continue;
		if (g_strcmp0(ws_host_trouble(outline, host, window, true), trouble) == 0)
			troubled++;
		else
			calm++;
	}
	return troubled > calm;
}

static bool is_host_slow(const struct ws_phase *phase, int host)
{
	guint ranks = 0;
	guint slow = 0;
	for (guint i = 0; i < phase->shares->len; i++) {
		const struct ws_share *share = ws_phase_share(phase, i);
		ranks += share->burst.host == host;
		slow += share->burst.host == host && share->took >= WS_LATE_RATIO * phase->took.typical;
	}
	return 2 * slow > ranks;
}

static const char *examine(const ws_outline *outline, const struct ws_phase *phase,
                           const struct ws_share *share)
{
	// One rank a little late beside ordinary ones is noise, however busy their host.
	struct ws_place place = ws_share_place(share);
	if (!share->is_far && ws_share_excess(phase, share) < STEADY_SECONDS &&
	    !is_host_slow(phase, place.host))
		return NULL;
	const char *trouble = ws_host_trouble(outline, place.host, place.window, share->is_far);
	return trouble && !is_common(outline, phase, trouble, place.window) ? trouble : NULL;
}

void ws_blame_hosts(const struct ws_inquiry *inquiry, struct ws_phase *phase)
{
	// A host's latest rank speaks for the others there.
	g_autoptr(GHashTable) troubles = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < phase->shares->len; i++) {
		struct ws_share *share = ws_phase_share(phase, i);
		bool waited_for_flush = share->finish - share->burst.end > ws_share_excess(phase, share) / 2;
		if (!share->is_late || share->cause || share->has_more_work ||
		    (waited_for_flush && !phase->is_lockstep))
			continue;
		void *host = GINT_TO_POINTER(share->burst.host);
		if (!g_hash_table_contains(troubles, host) && g_hash_table_size(troubles) < MOST_EXAMINED)
			g_hash_table_insert(troubles, host, (void *)examine(inquiry->outline, phase, share));
		share->cause = g_hash_table_lookup(troubles, host);
		share->culprit = share->burst.host;
	}
}

/** The median over the other hosts of their @share quantile, or NAN. */
static double level_elsewhere(const ws_outline *outline, int host, enum ws_load_series series,
                              struct ws_window window, double share)
{
	g_autofree double *levels = g_new(double, outline->hosts->len);
	size_t count = 0;
	for (int other = 0; other < (int)outline->hosts->len; other++) {
		levels[count] = ws_load_quantile(host_at(outline, other), series, window, share);
		count += other != host && !isnan(levels[count]);
	}
	return count ? ws_quantile(levels, count, 0.5) : NAN;
}

static void describe_cpus(const ws_outline *outline, int host, struct ws_window window, GPtrArray *evidence)
{
	const ws_host_load *load = host_at(outline, host);
	g_autoptr(GString) text = g_string_new(NULL);
	g_string_printf(text, "Meanwhile %.0f tasks were runnable on %s, where the job had %u rank%s",
	                ws_load_quantile(load, WS_LOAD_RUNNABLE, window, 0.5), load->name, load->ranks,
	                ws_plural(load->ranks));
	double elsewhere = level_elsewhere(outline, host, WS_LOAD_RUNNABLE, window, 0.5);
	if (!isnan(elsewhere))
		g_string_append_printf(text, "; on the other hosts %.0f", elsewhere);
	if (!isnan(ws_load_before(load, WS_LOAD_RUNNABLE)))
		g_string_append_printf(text, "; before the job began, %.0f",
		                       ws_load_before(load, WS_LOAD_RUNNABLE));
	ws_add_sentence(evidence, "%s.", text->str);

	g_autoptr(GHashTable) full = ws_load_full_cpus(load, window);
	g_autofree char *cpus = ws_numbers_named(full, "CPU");
	double percent = ws_percent(ws_load_quantile(load, WS_LOAD_BUSY_CPUS, window, 0.5), load->cpus);
	if (g_hash_table_size(full))
		ws_add_sentence(evidence,
		                "Its %s had no time to spare; the node as a whole, with %u, was %.0f%% busy.",
		                cpus, load->cpus, percent);
	else
		ws_add_sentence(evidence, "Its %u CPUs were %.0f%% busy.", load->cpus, percent);
}

static void describe_memory(const ws_outline *outline, int host, struct ws_window window, GPtrArray *evidence)
{
	const ws_host_load *load = host_at(outline, host);
	double total = ws_load_quantile(load, WS_LOAD_MEMORY, window, 0.5);
	g_autofree char *size = ws_format_bytes(total);
	g_autoptr(GString) text = g_string_new(NULL);
	g_string_printf(text, "Meanwhile available memory on %s fell to %.0f%% of %s", load->name,
	                ws_percent(ws_load_quantile(load, WS_LOAD_AVAILABLE, window, 0), total), size);
	double elsewhere = level_elsewhere(outline, host, WS_LOAD_AVAILABLE, window, 0);
	if (!isnan(elsewhere))
		g_string_append_printf(text, "; on the other hosts to %.0f%%", ws_percent(elsewhere, total));
	ws_add_sentence(evidence, "%s.", text->str);

	double at_first = ws_load_from(load, WS_LOAD_ANONYMOUS, load->first_io);
	double peak = ws_load_quantile(load, WS_LOAD_ANONYMOUS, window, 1);
	if (!isnan(at_first + peak))
		ws_add_sentence(evidence,
		                "Programs held up to %.0f%% of it, against %.0f%% when the job's I/O began.",
		                ws_percent(peak, total), ws_percent(at_first, total));
	if (!load->has_thread_times && isnan(ws_load_quantile(load, WS_LOAD_RUNNABLE, window, 0.5)))
		ws_add_sentence(evidence,
		                "Its CPUs were not measured, and the same load may have taken those too.");
}

void ws_describe_host_trouble(const ws_outline *outline, const struct ws_blame *blame, GPtrArray *evidence)
{
	bool is_cpu = g_str_equal(blame->cause, WS_CPU_CONTENTION);
	const ws_host_load *load = host_at(outline, blame->culprit);

	// The window that tells most: the longest, or that with the least memory.
	struct ws_window chosen = { 0 };
	double best = -INFINITY;
	for (guint i = 0; i < blame->places->len; i++) {
		if (g_array_index(blame->places, struct ws_place, i).host != blame->culprit)
			continue;
		struct ws_window window = g_array_index(blame->places, struct ws_place, i).window;
		double merit = is_cpu ? window.end - window.start
		                      : -ws_load_quantile(load, WS_LOAD_AVAILABLE, window, 0);
		if (merit > best) {
			best = merit;
			chosen = window;
		}
	}
	if (is_cpu)
		describe_cpus(outline, blame->culprit, chosen, evidence);
	else
		describe_memory(outline, blame->culprit, chosen, evidence);
}
