// record/sources.h: finding out what can be recorded on this node, starting it, and noting what can't.
#pragma once
#include "record/perf.h"
#include "record/probes.h"
#include "record/recorder.h"

struct ws_sources {
	ws_perf *perf;     // NULL if not in use.
	ws_probes *probes; // Likewise.
};

/** Start following the job. One that is attached to is in @tasks already. What fails is noted as missing. */
void ws_sources_open(struct ws_sources *sources, const struct ws_recording *recording,
                     struct ws_tasks *tasks);
void ws_sources_close(struct ws_sources *sources);

/** Why the kernel gives no account of threads' time, or NULL if it does. */
const char *ws_sources_why_no_time(void);

/** Why the timer sampler isn't chosen by itself on this kernel, or NULL if it is. */
const char *ws_sources_why_timer_is_unsafe(void);
