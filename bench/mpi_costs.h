// bench/mpi_costs.h: what recording MPI costs: for each call, beside EZTrace, and on GROMACS.
#pragma once

void ws_bench_mpi_calls(int rounds);
void ws_bench_gromacs(int rounds);
