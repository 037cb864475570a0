// Reduces a node's telemetry to the loads of its hosts.
#include <math.h>
#include <stdlib.h>

#include "analyze/diagnose/io/host_load.h"
#include "analyze/rates.h"
#include "analyze/sums.h"
#include "model/names.h"

#define BEFORE_RUN (10 * WS_NS_PER_S)
#define FULL_SHARE 0.9
// A reading stands for the time since the one before, unless that is this many times the interval before it.
#define GAP_INTERVALS 3

/** The series that are read. The others of enum ws_load_series are worked out from them. */
enum {
	IDLE = WS_LOAD_SERIES,
	WAITING_FOR_IO,
	READINGS
};

static const char *const metrics[READINGS] = {
	[WS_LOAD_RUNNABLE] = "tasks.runnable",
	[WS_LOAD_ANONYMOUS] = "memory.anonymous",
	[WS_LOAD_AVAILABLE] = "memory.available",
	[WS_LOAD_MEMORY] = "memory.total",
	[IDLE] = "cpu.idle",
	[WAITING_FOR_IO] = "cpu.iowait",
};

/** A mean for the time before the run, and then one for each slot. */
struct means {
	struct ws_key key; // The resource and the reading.
	int64_t latest;
	int64_t interval;
	float sums[WS_MAX_SLOTS + 1];
	float seconds[WS_MAX_SLOTS + 1];
};

struct telemetry {
	struct ws_slots slots;
	ws_sums *means;
	int reading;
};

static void add_level(const struct ws_slots *slots, struct means *means, int64_t start, int64_t end,
                      double level)
{
	struct ws_result span = { .start = start, .end = end, .value = ws_seconds(end - start) };
	if (end <= slots->start && end > slots->start - BEFORE_RUN) {
		means->sums[0] += (float)(level * span.value);
		means->seconds[0] += (float)span.value;
	}
	struct ws_slot_range range = ws_slots_touched(slots, &span);
	for (int slot = range.first; slot < range.end; slot++) {
		double seconds = ws_slots_part(slots, &span, slot);
		means->sums[slot + 1] += (float)(level * seconds);
		means->seconds[slot + 1] += (float)seconds;
	}
}

static void take_rate(const struct ws_rate *rate, void *data)
{
	struct telemetry *telemetry = data;
	if (!g_str_equal(rate->metric->name, metrics[telemetry->reading]))
		return;
	struct means *means = ws_sums_row(
	        telemetry->means, (struct ws_key){ .first = rate->resource, .second = telemetry->reading });
	int64_t start = rate->start;
	if (rate->metric->kind == WS_GAUGE) {
		int64_t interval = means->latest ? rate->end - means->latest : WS_NS_PER_MS;
		bool is_gap =
		        means->interval >= WS_NS_PER_S / 2 && interval > GAP_INTERVALS * means->interval;
		start = rate->end - (is_gap ? means->interval : interval);
		means->latest = rate->end;
		means->interval = interval;
	}
	if (!isnan(rate->value))
		add_level(&telemetry->slots, means, start, rate->end, rate->value);
}

static const struct means *find_means(const struct telemetry *telemetry, ws_id resource, int reading)
{
	return ws_sums_find(telemetry->means, (struct ws_key){ .first = resource, .second = reading });
}

static double mean_at(const struct means *means, int index)
{
	return means && means->seconds[index] > 0 ? means->sums[index] / means->seconds[index] : NAN;
}

static void fill_series(const struct telemetry *telemetry, ws_id host, ws_host_load *load)
{
	load->slot_seconds = ws_slots_seconds(&telemetry->slots);
	for (int series = 0; series < WS_LOAD_SERIES; series++) {
		const struct means *means = find_means(telemetry, host, series);
		for (int i = 0; means && i <= telemetry->slots.count; i++) {
			double mean = mean_at(means, i);
			g_array_append_val(load->series[series], mean);
		}
	}
}

static void add_cpu(const struct telemetry *telemetry, const struct ws_resource *cpu, ws_host_load *load)
{
	const struct means *idle = find_means(telemetry, cpu->id, IDLE);
	const struct means *waiting = find_means(telemetry, cpu->id, WAITING_FOR_IO);
	if (!idle)
		return;
	GArray *busy_cpus = load->series[WS_LOAD_BUSY_CPUS];
	for (double unknown = NAN; (int)busy_cpus->len <= telemetry->slots.count;)
		g_array_append_val(busy_cpus, unknown);
	load->cpus++;

	uint8_t full[WS_MAX_SLOTS + 1] = { 0 };
	bool was_full = false;
	for (int i = 0; i <= telemetry->slots.count; i++) {
		double unused = mean_at(idle, i) + (waiting ? mean_at(waiting, i) : 0);
		if (isnan(unused))
			continue;
		double busy = CLAMP(1 - unused, 0, 1);
		double *sum = &g_array_index(busy_cpus, double, i);
		*sum = isnan(*sum) ? busy : *sum + busy;
		full[i] = busy >= FULL_SHARE;
		was_full |= full[i];
	}
	int number = (int)strtol(cpu->name, NULL, 10);
	if (was_full && number >= 0) {
		g_array_append_val(load->full_cpus, number);
		g_byte_array_append(load->full_slots, full + 1, telemetry->slots.count);
	}
}

static bool needs_cpus(GHashTable *by_id)
{
	GHashTableIter hosts;
	g_hash_table_iter_init(&hosts, by_id);
	for (void *load; g_hash_table_iter_next(&hosts, NULL, &load);) {
		if (!((ws_host_load *)load)->has_thread_times)
			return true;
	}
	return false;
}

gboolean ws_host_loads_measure(const ws_run *node, GHashTable *by_id, GError **error)
{
	g_autoptr(ws_sums) means = ws_sums_new(sizeof(struct means));
	struct telemetry telemetry = { .slots = ws_slots_of(node), .means = means };
	int readings = needs_cpus(by_id) ? READINGS : IDLE;
	for (; telemetry.reading < readings; telemetry.reading++) {
		struct ws_selection selection = { .prefix = metrics[telemetry.reading] };
		if (selection.prefix && !ws_rates_visit(node, &selection, take_rate, &telemetry, error))
			return FALSE;
	}

	GHashTableIter hosts;
	g_hash_table_iter_init(&hosts, by_id);
	for (void *id, *load; g_hash_table_iter_next(&hosts, &id, &load);)
		fill_series(&telemetry, *(ws_id *)id, load);
	g_autoptr(GPtrArray) cpus = ws_run_resources(node, WS_CPU);
	for (guint i = 0; i < cpus->len; i++) {
		const struct ws_resource *cpu = cpus->pdata[i];
		ws_host_load *load = g_hash_table_lookup(by_id, &cpu->parent);
		if (load)
			add_cpu(&telemetry, cpu, load);
	}
	return TRUE;
}
