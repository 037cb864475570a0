// analyze/diagnose/io/host_load.h: one host's CPUs and memory over a run, and what they were in a window.
#pragma once
#include "analyze/diagnose/slots.h"

#define WS_HOST_LOAD_TYPE "(ayuubddaadaiay)"

enum ws_load_series {
	WS_LOAD_RUNNABLE,  // Tasks that are running or in a run queue.
	WS_LOAD_BUSY_CPUS, // The sum of the CPUs' busy shares.
	WS_LOAD_ANONYMOUS, // These three are bytes.
	WS_LOAD_AVAILABLE,
	WS_LOAD_MEMORY,
	WS_LOAD_SERIES,
};

typedef struct ws_host_load {
	char *name; // Empty if the run doesn't say.
	guint ranks;
	guint cpus;            // That were measured.
	bool has_thread_times; // Its ranks' own waits for a CPU are known, which says more than any of this.
	double first_io;       // When its ranks began to read or write. Not stored.
	double start;
	double slot_seconds;

	// Each has its mean before the run, and then one for each slot. NAN where nothing was measured.
	GArray *series[WS_LOAD_SERIES];

	GArray *full_cpus;      // Of int: those that were ever full,
	GByteArray *full_slots; // and for each of them in turn a byte for each slot, set if it was.
} ws_host_load;

ws_host_load *ws_host_load_new(const char *name);
void ws_host_load_free(ws_host_load *load);

/** Fill in the series of the loads that @by_id maps hosts' ids to. */
gboolean ws_host_loads_measure(const ws_run *node, GHashTable *by_id, GError **error);

/** Floating. */
GVariant *ws_host_load_pack(const ws_host_load *load);
ws_host_load *ws_host_load_unpack(GVariant *packed, double start);

struct ws_window {
	double start;
	double end;
};

/** The level that @share of the slots in @window reach; NAN if under a quarter of them were measured. */
double ws_load_quantile(const ws_host_load *load, enum ws_load_series series, struct ws_window window,
                        double share);

/** The level in the seconds before the run, or NAN. */
double ws_load_before(const ws_host_load *load, enum ws_load_series series);

/** The first level that was measured from @time on, or NAN. */
double ws_load_from(const ws_host_load *load, enum ws_load_series series, double time);

/** A new set (analyze/words.h) of the CPUs that were full for at least half of what was measured of @window.
 */
GHashTable *ws_load_full_cpus(const ws_host_load *load, struct ws_window window);
