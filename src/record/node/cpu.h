// record/node/cpu.h: what the CPU source knows beyond its series.
#pragma once
#include "record/node/source.h"

/** Read just what ws_cpu_busy_seconds() needs, and write nothing. */
void ws_cpu_refresh(ws_source *cpu_source);

/** The seconds that tasks had run on all CPUs at the latest reading of @cpu_source; NAN if unknown. */
double ws_cpu_busy_seconds(const ws_source *cpu_source);
