// MPI's totals are exact, under both families and from each language. See tests/programs/mpi.
#include "mpi_launch.h"

struct total {
	const char *function;
	double calls;
	double sent;
	double received;
};

struct pair {
	int from;
	int to;
	double count;
	double bytes;
};

static void check_totals(ws_test *test, const struct total *totals, size_t count)
{
	json_t *all = ws_test_json(test, "report mpi");
	for (const struct total *total = totals; total < totals + count; total++) {
		json_t *rows = ws_rows_where(test, all, "function", total->function);
		const char *format = "%s: %.0f calls, %.0f sent, %.0f received";
		g_autofree char *found =
		        g_strdup_printf(format, total->function, ws_sum(rows, "calls"),
		                        ws_sum(rows, "sent_bytes"), ws_sum(rows, "received_bytes"));
		g_autofree char *expected =
		        g_strdup_printf(format, total->function, total->calls, total->sent, total->received);
		g_assert_cmpstr(found, ==, expected);
	}
}

#define CHECK_TOTALS(test, totals) check_totals(test, totals, G_N_ELEMENTS(totals))

static double number_in(json_t *row, const char *column)
{
	return json_number_value(json_object_get(row, column));
}

static void check_pairs(ws_test *test, const struct pair *pairs, size_t count)
{
	json_t *rows = ws_test_json(test, "report messages");
	g_assert_cmpuint(json_array_size(rows), ==, count);
	double bytes = 0;
	for (const struct pair *pair = pairs; pair < pairs + count; pair++) {
		json_t *row = NULL;
		for (size_t i = 0; i < count; i++) {
			json_t *other = json_array_get(rows, i);
			if (number_in(other, "from") == pair->from && number_in(other, "to") == pair->to)
				row = other;
		}
		g_assert_cmpfloat(number_in(row, "count"), ==, pair->count);
		g_assert_cmpfloat(number_in(row, "bytes"), ==, pair->bytes);
		bytes += pair->bytes;
	}
	g_assert_cmpfloat(
	        ws_sum(ws_test_json(test, "report results --metric mpi_pair.received_bytes"), "value"), ==,
	        bytes);
}

#define CHECK_PAIRS(test, pairs) check_pairs(test, pairs, G_N_ELEMENTS(pairs))

static void check_tour(ws_test *test)
{
	static const struct total totals[] = {
		{ "MPI_Init*", 3, 0, 0 },
		{ "MPI_Send", 30, 30 * 400, 0 },
		{ "MPI_Irecv", 33, 0, 30 * 400 + 3 * 28 },
		{ "MPI_Wait", 30, 0, 0 },
		{ "MPI_Alltoall", 3, 3 * 60, 3 * 60 },
		{ "MPI_Allgather", 3, 3 * 4, 3 * 12 },
		{ "MPI_Comm_split", 3, 0, 0 },
		{ "MPI_Isend", 3, 3 * 28, 0 },
		{ "MPI_Waitany", 6, 0, 0 },
		{ "MPI_Comm_free", 3, 0, 0 },
		{ "MPI_File_open", 3, 0, 0 },
		{ "MPI_File_write_at_all", 3, 3 * 4000, 0 },
		{ "MPI_Barrier", 3, 0, 0 },
		{ "MPI_File_read_at", 3, 0, 3 * 1000 },
		{ "MPI_File_close", 3, 0, 0 },
		{ "MPI_Finalize", 3, 0, 0 },
	};
	static const struct pair pairs[] = {
		{ 0, 1, 10, 4000 }, { 1, 2, 10, 4000 }, { 2, 0, 10, 4000 },
		{ 0, 2, 1, 28 },    { 1, 0, 1, 28 },    { 2, 1, 1, 28 },
	};
	g_assert_cmpstr(test->out, ==, "6\n");
	CHECK_TOTALS(test, totals);
	CHECK_PAIRS(test, pairs);
	// So nothing that the bindings or ROMIO call is counted.
	g_assert_cmpuint(json_array_size(ws_test_json(test, "report mpi")), ==, G_N_ELEMENTS(totals));

	json_t *file =
	        ws_rows_where(test, ws_test_json(test, "report files --layer mpiio"), "path", "/*/tour.dat");
	g_assert_cmpfloat(ws_sum(file, "opens"), ==, 3);
	g_assert_cmpfloat(ws_sum(file, "write_bytes"), ==, 3 * 4000);
	g_assert_cmpfloat(ws_sum(file, "read_bytes"), ==, 3 * 1000);
	json_t *below =
	        ws_rows_where(test, ws_test_json(test, "report files"), "path", ws_row_text(file, 0, "path"));
	g_assert_cmpfloat(ws_sum(below, "write_bytes"), ==, 3 * 4000);
}

static void take_tour(ws_test *test, const char *program)
{
	ws_for_each_mpi (mpi) {
		ws_test_do(test, "$RUN -q -- %s 3 %s.%s", mpi->launcher, program, mpi->family);
		check_tour(test);
	}
}

static void test_c(ws_test *test)
{
	take_tour(test, "mpi_tour");
	ws_test_do(test, "grep -n 'MPI_Send(' $SOURCE/tests/programs/mpi/tour.c");
	double line = g_ascii_strtod(test->out, NULL);
	json_t *site = ws_rows_where(test, ws_test_json(test, "report mpi-sites"), "function", "MPI_Send");
	g_assert_cmpstr(ws_row_text(site, 0, "caller"), ==, "ring");
	g_assert_cmpfloat(ws_sum(site, "line"), ==, line);

	// 30 sent and 30 received have 257 to 512 bytes.
	g_assert_cmpfloat(ws_sum(ws_test_json(test, "report results --metric mpi_site.size.10"), "value"), ==,
	                  60);
}

// M1: the programs stop if a call leaves the rubbish in ierr.
static void test_fortran(ws_test *test)
{
	take_tour(test, "mpi_tour_mpif");
	take_tour(test, "mpi_tour_module");
	take_tour(test, "mpi_tour_f08");
}

// M4. Debian builds mpi4py for its own Python and for Open MPI.
static void test_python(ws_test *test)
{
	ws_test_do(test, "$RUN -q -- %s 3 /usr/bin/python3 $BIN/mpi_tour.py", ws_test_mpis[0].launcher);
	check_tour(test);
}

static void test_requests(ws_test *test)
{
	const double completed = 16 * 1000 + 8 * 17;
	const struct total totals[] = {
		{ "MPI_Issend", 2 * 16, 2 * completed, 0 },
		{ "MPI_Irecv", 2 * (16 + 2), 0, 2 * completed },
		{ "MPI_Send_init", 2, 0, 0 },
		{ "MPI_Startall", 2 * 3, 2 * 33, 2 * 33 },
		{ "MPI_Recv", 2, 0, 2 * 21 },
		{ "MPI_Mrecv", 2, 0, 2 * 22 },
		{ "MPI_Imrecv", 2, 0, 2 * 23 },
		{ "MPI_Send", 2, 0, 0 },
		{ "MPI_Sendrecv", 2, 2 * 31, 2 * 31 },
		{ "MPI_Sendrecv_replace", 2, 2 * 32, 2 * 32 },
	};
	const double bytes = completed + 33 + 21 + 22 + 23 + 31 + 32;
	const struct pair pairs[] = { { 0, 1, 16 + 8, bytes }, { 1, 0, 16 + 8, bytes } };
	ws_for_each_mpi (mpi) {
		ws_test_record_cases(test, mpi, "", 2, "completions special_messages");
		CHECK_TOTALS(test, totals);
		CHECK_PAIRS(test, pairs);
	}
}

static void test_threads(ws_test *test)
{
	static const struct total totals[] = {
		{ "MPI_Isend", 600, 200 * 6, 0 },
		{ "MPI_Irecv", 600, 0, 200 * 6 },
		{ "MPI_Waitall", 600, 0, 0 },
	};
	static const struct pair pairs[] = { { 0, 0, 600, 200 * 6 } };
	ws_for_each_mpi (mpi) {
		ws_test_record_cases(test, mpi, "", 1, "threads");
		CHECK_TOTALS(test, totals);
		CHECK_PAIRS(test, pairs);
		json_t *rows = ws_test_json(test, "report mpi --by thread");
		g_assert_cmpuint(json_array_size(ws_rows_where(test, rows, "function", "MPI_Isend")), ==, 3);
	}
}

static void test_collectives(ws_test *test)
{
	static const struct total totals[] = {
		{ "MPI_Bcast", 3, 40, 2 * 40 },
		{ "MPI_Reduce", 3, 3 * 12, 12 },
		{ "MPI_Gather", 3, 3 * 8, 3 * 8 },
		{ "MPI_Gatherv", 3, 24, 24 },
		{ "MPI_Scatter", 3, 3 * 16, 3 * 16 },
		{ "MPI_Scatterv", 3, 24, 24 },
		{ "MPI_Allreduce", 6, 6 * 40, 6 * 40 },
		{ "MPI_Allgatherv", 3, 24, 3 * 24 },
		{ "MPI_Alltoallv", 3, 3 * 24, 3 * 24 },
		{ "MPI_Alltoallw", 3, 3 * 13, 3 * 13 },
		{ "MPI_Reduce_scatter", 3, 3 * 24, 24 },
		{ "MPI_Reduce_scatter_block", 3, 3 * 24, 3 * 8 },
		{ "MPI_Scan", 3, 3 * 4, 3 * 4 },
		{ "MPI_Exscan", 3, 3 * 4, 2 * 4 },
		{ "MPI_Ibarrier", 3, 0, 0 },
		{ "MPI_Ialltoall", 3, 9 * 24, 9 * 24 },
		{ "MPI_Neighbor_alltoall", 3, 4 * 12, 4 * 12 },
		{ "MPI_Neighbor_allgather", 3, 3 * 20, 3 * 20 },
		{ "MPI_Put", 3, 3 * 40, 0 },
		{ "MPI_Get", 3, 0, 3 * 80 },
		{ "MPI_Accumulate", 3, 3 * 12, 0 },
		{ "MPI_Get_accumulate", 3, 0, 3 * 8 },
		{ "MPI_Fetch_and_op", 3, 3 * 4, 3 * 4 },
		{ "MPI_Win_fence", 6, 0, 0 },
	};
	ws_for_each_mpi (mpi) {
		ws_test_record_cases(test, mpi, "", 3, "collectives neighbours windows");
		CHECK_TOTALS(test, totals);
	}
}

static void test_communicators(ws_test *test)
{
	static const struct total totals[] = { { "MPI_Bcast", 3, 9, 9 } };
	static const struct pair pairs[] = { { 1, 0, 1, 41 }, { 0, 2, 1, 42 }, { 2, 1, 1, 43 } };
	ws_for_each_mpi (mpi) {
		ws_test_record_cases(test, mpi, "", 3, "communicators");
		CHECK_TOTALS(test, totals);
		CHECK_PAIRS(test, pairs);
	}
}

static char *list_operations(json_t *rows)
{
	GString *list = g_string_new(NULL);
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i);
		g_string_append_printf(list, "%s%s", i ? ", " : "", ws_row_text(rows, i, "op"));
		if (json_is_number(json_object_get(row, "bytes")))
			g_string_append_printf(list, " %.0f", number_in(row, "bytes"));
		if (json_is_number(json_object_get(row, "offset")))
			g_string_append_printf(list, " at %.0f", number_in(row, "offset"));
	}
	return g_string_free(list, FALSE);
}

static void test_file_layer(ws_test *test)
{
	ws_for_each_mpi (mpi) {
		ws_test_record_cases(test, mpi, "", 1, "small_file");
		json_t *all = ws_test_json(test, "report io --layer mpiio");
		g_autofree char *list = list_operations(ws_rows_where(test, all, "path", "/*/small.dat"));
		g_assert_cmpstr(
		        list, ==,
		        "open, write 40 at 100, write 20 at 140, write 8 at 160, sync, read 28 at 140, close, unlink");
		g_assert_cmpstr(ws_row_text(ws_rows_where(test, all, "path", "/*/absent/file"), 0, "error"),
		                ==, "ENOENT");
	}
}

// Asking for the second write's offset would make a job's time grow as the square of its writes.
static void test_view_with_gaps(ws_test *test)
{
	ws_for_each_mpi (mpi) {
		ws_test_record_cases(test, mpi, "", 1, "file_with_gaps");
		g_autofree char *list = list_operations(ws_test_json(test, "report io --layer mpiio"));
		g_assert_cmpstr(
		        list, ==,
		        "open, write 8 at 100, write 12, write 16, write 20 at 0, write 24 at 20, close");
	}
}

// Each rank gives 4 bytes to each member: of the world three times, and of itself alone three times.
static void test_private_copies(ws_test *test)
{
	ws_for_each_mpi (mpi) {
		ws_test_record_cases(test, mpi, "", 2, "private_copies");
		g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_Alltoall", "sent_bytes"), ==, 2 * 3 * (8 + 4));
	}
}

static void test_one_status_for_many(ws_test *test)
{
	ws_for_each_mpi (mpi) {
		ws_test_do(test,
		           "mpif90.%s $SOURCE/tests/programs/mpi/one_status.f90 && $RUN -q -- %s 1 ./a.out",
		           mpi->family, mpi->launcher);
		g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_Irecv", "received_bytes"), ==, 20);
	}
}

// M6
static void test_huge_file(ws_test *test)
{
	const double bytes = 5.0 * (1 << 30);
	ws_for_each_mpi (mpi) {
		ws_test_record_cases(test, mpi, "", 1, "huge_file");
		g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_File_write", "sent_bytes"), ==, bytes);
		g_assert_cmpfloat(ws_sum(ws_test_json(test, "report files --layer mpiio"), "write_bytes"), ==,
		                  bytes);
	}
}

static void test_time(ws_test *test)
{
	ws_test_record_cases(test, &ws_test_mpis[0], "", 2, "late");
	json_t *waiter = ws_test_json(test, "report mpi --rank 0");
	json_t *sleeper = ws_test_json(test, "report mpi --rank 1");
	ws_assert_near(ws_sum(ws_rows_where(test, waiter, "function", "MPI_Allreduce"), "time_s"), 0.5, 0.2);
	ws_assert_between(ws_sum(ws_rows_where(test, sleeper, "function", "MPI_Allreduce"), "time_s"), 0,
	                  0.2);
	ws_assert_near(ws_sum(ws_test_json(test, "report results --metric mpi.time"), "value"),
	               ws_sum(waiter, "time_s") + ws_sum(sleeper, "time_s"), 0.01);
}

static void test_killed_in_a_call(ws_test *test)
{
	g_assert_cmpint(ws_test_shell(test, "$RUN -q -- mpi_cases.mpich killed_while_waiting"), ==,
	                128 + SIGALRM);
	g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_Recv", "calls"), ==, 0);
	ws_assert_near(ws_test_mpi_total(test, "MPI_Recv", "time_s"), 1, 0.2);
	ws_assert_near(ws_sum(ws_test_json(test, "report results --metric mpi.unfinished"), "value"), 1, 0.2);
	ws_assert_near(ws_sum(ws_test_json(test, "report results --metric mpi.time"), "value"),
	               ws_test_mpi_total(test, "*", "time_s"), 0.1);
}

static void test_choice_of_sources(ws_test *test)
{
	ws_test_do(test, "$RUN -q --only mpip -- mpi_cases.mpich two_paths");
	g_assert_cmpfloat(ws_test_mpi_total(test, "MPI_Barrier", "calls"), ==, 9);
	ws_test_do(test, "$RUN -q --only time,io -- mpi_cases.mpich two_paths");
	g_assert_cmpuint(
	        json_array_size(ws_rows_where(test, ws_test_json(test, "report results"), "metric", "mpi*")),
	        ==, 0);
	g_assert_cmpint(ws_test_shell(test, "$RUN --mpi-events -1 -- true"), ==, 2);
	json_t *families = ws_rows_where(test, ws_test_json(test, "doctor"), "check", "mpi.*");
	g_assert_cmpuint(json_array_size(ws_rows_where(test, families, "status", "ok")), ==, 2);
}

// With its other way to reach ranks, Hydra gives them PMI_ID, which whyslow doesn't look for.
static void test_ranks_from_mpi(ws_test *test)
{
	ws_test_do(test,
	           "$RUN -q -- mpiexec.mpich -pmi-port -hosts 127.0.0.1 -np 2 mpi_cases.mpich two_paths");
	json_t *ranks = ws_test_json(test, "report ranks");
	g_assert_cmpuint(json_array_size(ranks), ==, 2);
	g_assert_cmpfloat(ws_sum(ranks, "rank"), ==, 1);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ws_test_add("tour/c", WS_PERF | WS_TIMER_USER, test_c);
	ws_test_add("tour/fortran", WS_TIMER, test_fortran);
	ws_test_add("tour/python", WS_TIMER, test_python);
	ws_test_add("requests", WS_TIMER, test_requests);
	ws_test_add("threads", WS_SAMPLERS, test_threads);
	ws_test_add("collectives", WS_TIMER, test_collectives);
	ws_test_add("communicators", WS_TIMER, test_communicators);
	ws_test_add("file-layer", WS_TIMER, test_file_layer);
	ws_test_add("view-with-gaps", WS_TIMER, test_view_with_gaps);
	ws_test_add("private-copies", WS_TIMER, test_private_copies);
	ws_test_add("one-status-for-many", WS_TIMER, test_one_status_for_many);
	ws_test_add("huge-file", WS_TIMER, test_huge_file);
	ws_test_add("time", WS_TIMER, test_time);
	ws_test_add("killed-in-a-call", WS_SAMPLERS, test_killed_in_a_call);
	ws_test_add("choice-of-sources", WS_TIMER, test_choice_of_sources);
	ws_test_add("ranks-from-mpi", WS_TIMER, test_ranks_from_mpi);
	return ws_test_run_all();
}
