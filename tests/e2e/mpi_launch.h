// Starting jobs under each family of MPI.
#pragma once
#include "harness.h"

struct ws_test_mpi {
	const char *family;   // Ends the names of its programs.
	const char *launcher; // Takes the number of ranks next.
};

static const struct ws_test_mpi ws_test_mpis[] = {
	{ "openmpi", "mpirun.openmpi --mca mpi_yield_when_idle 1 -np" },
	{ "mpich", "mpiexec.mpich -hosts 127.0.0.1 -np" },
};

// NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument.
#define ws_for_each_mpi(mpi)                                                                                 \
	for (const struct ws_test_mpi *mpi = ws_test_mpis;                                                   \
	     (mpi) < ws_test_mpis + G_N_ELEMENTS(ws_test_mpis); (mpi)++)
// NOLINTEND(bugprone-macro-parentheses)

/** Record the @cases of tests/programs/mpi/cases.c, with whyslow's @options. */
static inline void ws_test_record_cases(ws_test *test, const struct ws_test_mpi *mpi, const char *options,
                                        int ranks, const char *cases)
{
	ws_test_do(test, "$RUN -q %s -- %s %d mpi_cases.%s %s", options, mpi->launcher, ranks, mpi->family,
	           cases);
}

/** A column of "report mpi" for one function, in the latest run. */
static inline double ws_test_mpi_total(ws_test *test, const char *function, const char *column)
{
	return ws_sum(ws_rows_where(test, ws_test_json(test, "report mpi"), "function", function), column);
}
