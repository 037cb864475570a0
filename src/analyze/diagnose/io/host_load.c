#include "analyze/diagnose/io/host_load.h"

#include <math.h>

#include "analyze/diagnose/yardstick.h"
#include "analyze/words.h"
#include "model/variant.h"

#define LEAST_MEASURED_SHARE 0.25

ws_host_load *ws_host_load_new(const char *name)
{
	ws_host_load *load = g_new(ws_host_load, 1);
	*load = (ws_host_load){
		.name = g_strdup(name),
		.first_io = INFINITY,
		.full_cpus = g_array_new(FALSE, FALSE, sizeof(int)),
		.full_slots = g_byte_array_new(),
	};
	for (int series = 0; series < WS_LOAD_SERIES; series++)
		load->series[series] = g_array_new(FALSE, FALSE, sizeof(double));
	return load;
}

void ws_host_load_free(ws_host_load *load)
{
	for (int series = 0; series < WS_LOAD_SERIES; series++)
		g_array_unref(load->series[series]);
	g_array_unref(load->full_cpus);
	g_byte_array_unref(load->full_slots);
	g_free(load->name);
	g_free(load);
}

GVariant *ws_host_load_pack(const ws_host_load *load)
{
	GVariantBuilder all;
	g_variant_builder_init(&all, G_VARIANT_TYPE("aad"));
	for (int series = 0; series < WS_LOAD_SERIES; series++) {
		const GArray *levels = load->series[series];
		g_variant_builder_add_value(&all,
		                            g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, levels->data,
		                                                      levels->len, sizeof(double)));
	}
	GVariant *full = g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, load->full_slots->data,
	                                           load->full_slots->len, 1);
	return g_variant_new("(^ayuubddaad@ai@ay)", load->name, load->ranks, load->cpus,
	                     load->has_thread_times, load->start, load->slot_seconds, &all,
	                     ws_pack_ints(load->full_cpus), full);
}

ws_host_load *ws_host_load_unpack(GVariant *packed, double start)
{
	ws_host_load *load = ws_host_load_new(NULL);
	gboolean has_thread_times;
	g_autoptr(GVariant) all = NULL;
	g_autoptr(GVariant) cpus = NULL;
	g_autoptr(GVariant) full = NULL;
	g_variant_get(packed, "(^ayuubdd@aad@ai@ay)", &load->name, &load->ranks, &load->cpus,
	              &has_thread_times, &load->start, &load->slot_seconds, &all, &cpus, &full);
	load->has_thread_times = has_thread_times;
	load->start += start;
	for (size_t series = 0; series < MIN(g_variant_n_children(all), WS_LOAD_SERIES); series++) {
		g_autoptr(GVariant) one = g_variant_get_child_value(all, series);
		size_t count;
		const double *levels = g_variant_get_fixed_array(one, &count, sizeof(double));
		g_array_append_vals(load->series[series], levels, count);
	}
	ws_unpack_ints(cpus, load->full_cpus);
	g_byte_array_append(load->full_slots, g_variant_get_data(full), g_variant_get_size(full));
	return load;
}

static int count_slots(const ws_host_load *load, enum ws_load_series series)
{
	return CLAMP((int)load->series[series]->len - 1, 0, WS_MAX_SLOTS);
}

static double level_in(const ws_host_load *load, enum ws_load_series series, int slot)
{
	return g_array_index(load->series[series], double, slot + 1);
}

static struct ws_slot_range slots_in(const ws_host_load *load, enum ws_load_series series,
                                     struct ws_window window)
{
	int count = count_slots(load, series);
	if (count == 0)
		return (struct ws_slot_range){ 0 };
	double first = floor((window.start - load->start) / load->slot_seconds);
	double end = ceil((window.end - load->start) / load->slot_seconds);
	return (struct ws_slot_range){ .first = (int)CLAMP(first, 0, count),
		                       .end = (int)CLAMP(end, 0, count) };
}

double ws_load_quantile(const ws_host_load *load, enum ws_load_series series, struct ws_window window,
                        double share)
{
	struct ws_slot_range range = slots_in(load, series, window);
	double levels[WS_MAX_SLOTS];
	int measured = 0;
	for (int slot = range.first; slot < range.end; slot++) {
		if (!isnan(level_in(load, series, slot)))
			levels[measured++] = level_in(load, series, slot);
	}
	if (measured == 0 || measured < LEAST_MEASURED_SHARE * (range.end - range.first))
		return NAN;
	return ws_quantile(levels, measured, share);
}

double ws_load_before(const ws_host_load *load, enum ws_load_series series)
{
	return load->series[series]->len ? g_array_index(load->series[series], double, 0) : NAN;
}

double ws_load_from(const ws_host_load *load, enum ws_load_series series, double time)
{
	struct ws_slot_range range = slots_in(load, series, (struct ws_window){ time, INFINITY });
	for (int slot = range.first; slot < range.end; slot++) {
		if (!isnan(level_in(load, series, slot)))
			return level_in(load, series, slot);
	}
	return NAN;
}

GHashTable *ws_load_full_cpus(const ws_host_load *load, struct ws_window window)
{
	GHashTable *cpus = g_hash_table_new(NULL, NULL);
	size_t slots = count_slots(load, WS_LOAD_BUSY_CPUS);
	struct ws_slot_range range = slots_in(load, WS_LOAD_BUSY_CPUS, window);
	for (size_t i = 0; i < load->full_cpus->len && (i + 1) * slots <= load->full_slots->len; i++) {
		int measured = 0;
		int full = 0;
		for (int slot = range.first; slot < range.end; slot++) {
			measured += !isnan(level_in(load, WS_LOAD_BUSY_CPUS, slot));
			full += load->full_slots->data[i * slots + slot];
		}
		if (full > 0 && 2 * full >= measured)
			ws_numbers_add(cpus, g_array_index(load->full_cpus, int, i));
	}
	return cpus;
}
