#include "analyze/waiting/wait_text.h"

#include <math.h>

#include "analyze/waiting/groups.h"
#include "analyze/words.h"
#include "model/format.h"

#define PLACES_SHOWN 2
#define GROUPS_SHOWN 3
#define NAME_COLUMNS 36
#define RANGES_COLUMNS 30

// Shares of the working threads' time under which something isn't worth its words.
#define LEAST_SHARE 0.005
#define LEAST_PLACE_SHARE 0.01

static void append_share(GString *text, const char *what, double seconds, double whole)
{
	if (seconds >= LEAST_SHARE * whole)
		g_string_append_printf(text, ", %.0f%% %s", ws_percent(seconds, whole), what);
}

static void append_split(const ws_wait_facts *facts, enum ws_tone tone, GString *out)
{
	const struct ws_wait_time *waits = &facts->waits;
	double whole = facts->thread_seconds;
	double setup = waits->seconds[WS_WAIT_MPI_SETUP];
	g_autoptr(GString) text = g_string_new(NULL);
	append_share(text, "in MPI", ws_wait_mpi(waits) - setup, whole);
	append_share(text, "starting and ending MPI", setup, whole);
	append_share(text, "at locks", ws_wait_lock(waits), whole);
	append_share(text, "waiting in OpenMP", ws_wait_openmp(waits), whole);
	append_share(text, "waiting for other threads", ws_wait_idle(waits), whole);
	ws_screen_heading(out, tone, "Work and waiting (spinning is waiting): %.0f%% work%s",
	                  ws_percent(whole - ws_wait_total(waits), whole), text->str);
}

static void append_efficiency(const struct ws_usefulness *usefulness, const char *whose, const char *loss,
                              GString *out)
{
	struct ws_efficiency efficiency = ws_efficiency_of(usefulness);
	if (isnan(efficiency.parallel))
		return;
	g_autofree char *span = ws_format_seconds(usefulness->span);
	ws_screen_detail(out, "Parallel efficiency %.0f%% = load balance %.0f%% x %s %.0f%% (%.0f %s, %s).",
	                 100 * efficiency.parallel, 100 * efficiency.balance, loss,
	                 100 * efficiency.communication, usefulness->count, whose, span);
}

static void append_places(const ws_sums *places, const char *title, double whole, GString *out)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (guint i = 0; i < MIN(places->rows->len, PLACES_SHOWN); i++) {
		const struct ws_costly_wait *place = places->rows->pdata[i];
		if (place->seconds < LEAST_PLACE_SHARE * whole)
			break;
		g_autofree char *function =
		        place->function ? ws_shorten(place->function, NAME_COLUMNS) : NULL;
		g_autofree char *seconds = ws_format_seconds(place->seconds);
		g_autofree char *item =
		        g_strdup_printf("%s%s%s%s %s", i ? "; " : "", place->what, function ? " in " : "",
		                        function ? function : "", seconds);
		// One line, with its indent and punctuation.
		if (i > 0 && strlen(title) + text->len + strlen(item) + strlen("  : .") > WS_SCREEN_COLUMNS)
			break;
		g_string_append(text, item);
	}
	if (text->len)
		ws_screen_detail(out, "%s: %s.", title, text->str);
}

static char *describe_cause(const ws_run *run, const struct ws_straggler *straggler)
{
	g_autofree char *seconds = ws_format_seconds(straggler->activity_excess);
	switch (straggler->activity) {
	case WS_DOING_IO:
		return g_strdup_printf(", %s of that in file I/O", seconds);
	case WS_DOING_BLOCKED:
		return g_strdup_printf(", %s of that asleep or blocked", seconds);
	case WS_DOING_RUNQUEUE:
		return g_strdup_printf(", %s of that waiting for a CPU", seconds);
	default:
		break;
	}
	const struct ws_resource *function = ws_run_resource(run, straggler->rank->functions[0]);
	g_autofree char *name = function ? ws_shorten(function->name, NAME_COLUMNS) : NULL;
	return name ? g_strdup_printf("; its hottest function is %s", name) : g_strdup("");
}

char *ws_straggler_describe(const ws_run *run, const struct ws_straggler *straggler)
{
	g_autofree char *excess = ws_format_seconds(straggler->excess);
	g_autofree char *cause = describe_cause(run, straggler);
	return g_strdup_printf("Rank %d kept the other%s waiting: it had %s more outside MPI%s.",
	                       straggler->rank->rank, ws_plural(straggler->others), excess, cause);
}

static char *describe_ranks(const GArray *ranks)
{
	g_autofree char *ranges = ws_format_ranges((const int *)ranks->data, ranks->len);
	return ws_shorten(ranges, RANGES_COLUMNS);
}

static void append_outliers(const GArray *groups, GString *text)
{
	g_autoptr(GHashTable) outliers = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < groups->len; i++) {
		const struct ws_group *group = &g_array_index(groups, struct ws_group, i);
		for (guint j = 0; group->is_outlier && j < group->ranks->len; j++)
			ws_numbers_add(outliers, g_array_index(group->ranks, int, j));
	}
	guint count = g_hash_table_size(outliers);
	g_autofree char *named = count ? ws_numbers_named(outliers, "rank") : NULL;
	if (named)
		g_string_append_printf(text, " Outlier%s: %s.", ws_plural(count), named);
}

static void append_groups(const ws_wait_facts *facts, GString *out)
{
	const GPtrArray *behaviours = facts->behaviours;
	if (behaviours->len < 2)
		return;
	g_autoptr(GArray) groups = ws_groups_find(behaviours);
	const struct ws_group *largest = &g_array_index(groups, struct ws_group, 0);
	if (groups->len == 1 && !facts->waits.measured[WS_FROM_MPI]) {
		ws_screen_detail(
		        out, "All ranks look alike, but without the time in MPI, spinning looks like work.");
		return;
	}
	if (groups->len == 1) {
		ws_screen_detail(out, "All ranks behave alike; rank %d is typical.",
		                 largest->representative->rank);
		return;
	}
	if (groups->len == behaviours->len) {
		ws_screen_detail(out, "No two ranks behave alike.");
		return;
	}
	g_autoptr(GString) text = g_string_new("Groups of like ranks:");
	guint ordinary = 0;
	for (guint i = 0; i < groups->len; i++) {
		const struct ws_group *group = &g_array_index(groups, struct ws_group, i);
		ordinary += !group->is_outlier;
		if (group->is_outlier || ordinary > GROUPS_SHOWN)
			continue;
		g_autofree char *ranks = describe_ranks(group->ranks);
		g_string_append_printf(text, "%s %s", ordinary > 1 ? ";" : "", ranks);
		if (group->ranks->len > 1)
			g_string_append_printf(text, " (typical: %d)", group->representative->rank);
	}
	if (ordinary > GROUPS_SHOWN)
		g_string_append_printf(text, "; and %u more", ordinary - GROUPS_SHOWN);
	g_string_append_c(text, '.');
	append_outliers(groups, text);
	ws_screen_detail(out, "%s", text->str);
}

void ws_waits_append_text(const ws_run *run, const ws_wait_facts *facts, enum ws_tone tone, GString *out)
{
	double whole = facts->thread_seconds;
	// Idle threads alone are no news: the states already show them as blocked.
	double waited = ws_wait_total(&facts->waits) - facts->waits.seconds[WS_WAIT_IDLE];
	bool has_waits = whole > 0 && waited >= LEAST_SHARE * whole;
	if (!has_waits && facts->ranks.count < 2 && facts->threads.count < 2) {
		append_groups(facts, out);
		return;
	}
	g_string_append_c(out, '\n');
	append_split(facts, tone, out);
	if (facts->behaviours->len > 1 && !facts->waits.measured[WS_FROM_MPI])
		ws_screen_detail(out, "The time in MPI was not measured, so any of it counts as work.");
	append_efficiency(&facts->ranks, "ranks", "communication", out);
	append_efficiency(&facts->threads, "threads", "synchronisation", out);
	append_places(facts->mpi_calls, "Costliest in MPI", whole, out);
	append_places(facts->locks, "Costliest locks", whole, out);
	struct ws_straggler straggler;
	if (ws_straggler_find(facts->behaviours, &straggler)) {
		g_autofree char *sentence = ws_straggler_describe(run, &straggler);
		ws_screen_detail(out, "%s", sentence);
	}
	append_groups(facts, out);
}
