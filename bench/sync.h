// bench/sync.h: what the sources "locks" and "openmp" cost, beside EZTrace.
#pragma once

void ws_bench_locks(int rounds);
void ws_bench_regions(int rounds);
