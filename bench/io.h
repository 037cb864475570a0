// bench/io.h: what tracing I/O costs, beside Darshan with DXT if DARSHAN_LIB names its library.
#pragma once

void ws_bench_writes(int rounds);
void ws_bench_events(int rounds);
