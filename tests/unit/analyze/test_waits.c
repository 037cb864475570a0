// Who waited for whom, in traces whose every time is chosen.
#include "analyze/summary.h"
#include "analyze/trace/lateness.h"
#include "mpi_fixture.h"

#define SEND WS_EVENT_MPI_SEND
#define SENT WS_EVENT_MPI_SEND_DONE
#define RECEIVE WS_EVENT_MPI_RECEIVE
#define NONE WS_MPI_NONE

static struct world traced(int size)
{
	struct world world = { .size = size, .wall = 10, .is_traced = true };
	begin_world(&world);
	return world;
}

static ws_table *waits_of(struct world *world)
{
	g_autoptr(ws_run) run = finish_world(world);
	return view(run, "waits", NULL);
}

static void assert_charge(const ws_table *table, size_t row, int late_rank, double seconds, const char *kind,
                          const char *function)
{
	g_assert_cmpfloat(number(table, row, "late_rank"), ==, late_rank);
	assert_near(number(table, row, "wait_s"), seconds);
	g_assert_cmpstr(text(table, row, "kind"), ==, kind);
	g_assert_cmpstr(text(table, row, "function"), ==, function);
}

static void test_late_sender(void)
{
	struct world world = traced(2);
	work(&world, 0, "main;early", 0.5, 1);
	receive_from(&world, 0, 1, 7, 1, 4.1);
	work(&world, 1, "main;early", 0.5, 1);
	work(&world, 1, "main;solve", 1, 3);
	work(&world, 1, NULL, 3, 4);
	send_to(&world, 1, 0, 7, 4, 4.1);
	g_autoptr(ws_run) run = finish_world(&world);
	g_autoptr(ws_table) table = view(run, "waits", NULL);
	g_assert_cmpuint(ws_table_rows(table), ==, 2);
	assert_charge(table, 0, 1, 2, "late-sender", "solve");
	g_assert_cmpstr(text(table, 0, "doing"), ==, "computing");
	g_assert_cmpstr(text(table, 0, "known_from"), ==, "samples");
	g_assert_cmpstr(text(table, 0, "call"), ==, "MPI_Recv");
	g_assert_cmpstr(text(table, 0, "caller"), ==, "exchange");
	g_assert_cmpstr(text(table, 0, "waiters"), ==, "0");
	assert_charge(table, 1, 1, 1, "late-sender", "exchange");
	g_assert_cmpstr(text(table, 1, "doing"), ==, "blocked");
	g_assert_cmpstr(text(table, 1, "known_from"), ==, "call");

	g_autoptr(ws_table) window = view(run, "waits", &(struct ws_view_options){ .from = 2.5, .to = 3.25 });
	assert_charge(window, 0, 1, 0.5, "late-sender", "solve");
	assert_charge(window, 1, 1, 0.25, "late-sender", "exchange");
	g_autoptr(ws_table) ranks = view(run, "waits", &(struct ws_view_options){ .by = WS_BY_RANK });
	g_assert_cmpuint(ws_table_rows(ranks), ==, 1);
	assert_near(number(ranks, 0, "wait_s"), 3);
}

/** Rank 1 works for 3 s after rank 0 has reached MPI_Finalize. A third rank, if any, never gets there. */
static ws_table *waits_at_the_end(int size)
{
	struct world world = traced(size);
	call_mpi(&world, 0, "MPI_Finalize", "main", 1, 4.5, NULL);
	work(&world, 1, "main;write_up", 0.5, 4);
	call_mpi(&world, 1, "MPI_Finalize", "main", 4, 4.5, NULL);
	g_autoptr(ws_run) run = plan_finish(&world.ranks[0].plan);
	return view(run, "waits", NULL);
}

static void test_late_for_finalize(void)
{
	g_autoptr(ws_table) table = waits_at_the_end(2);
	g_assert_cmpuint(ws_table_rows(table), ==, 1);
	assert_charge(table, 0, 1, 3, "collective", "write_up");
	g_assert_cmpstr(text(table, 0, "call"), ==, "MPI_Finalize");
	g_assert_true(has_note(table, "3.00 s in MPI calls"));
	g_autoptr(ws_table) incomplete = waits_at_the_end(3);
	g_assert_cmpuint(ws_table_rows(incomplete), ==, 0);
}

static void test_system_code_is_passed_over(void)
{
	struct world world = traced(2);
	struct member *late = &world.ranks[1];
	receive_from(&world, 0, 1, 0, 1, 2.1);
	ws_id own = add_frames(&late->plan, WS_RUN, add_module(&late->plan, "/bin/app", "aa"), "main;pack");
	ws_id focus[] = { late->task.thread,
		          add_frames(&late->plan, own, add_module(&late->plan, "/lib/libc.so.6", "cc"),
		                     "memcpy") };
	spend(&late->plan, late->task.thread, WS_STATE_USER, 1, 2, 1);
	ws_batch_result(late->plan.batch,
	                &(struct ws_result){ focus, 2, WS_METRIC_PROFILE, NULL, at(1), at(2), 1 });
	send_to(&world, 1, 0, 0, 2, 2.1);
	g_autoptr(ws_table) table = waits_of(&world);
	assert_charge(table, 0, 1, 1, "late-sender", "pack");
}

static void test_late_receiver(void)
{
	struct world world = traced(2);
	send_to(&world, 0, 1, 0, 1, 3.1);
	send_to(&world, 0, 1, 0, 4, 4.1); // It is buffered, and so waits for nobody.
	work(&world, 1, "main;solve", 0.5, 3);
	call_mpi(&world, 1, "MPI_Irecv", "main;post", 3, 3.01, NULL);
	call_mpi(&world, 1, "MPI_Wait", "main;end", 3.01, 3.1, PARTS({ RECEIVE, 3, 0, 0, 8 }));
	work(&world, 1, "main;solve", 3.1, 6);
	receive_from(&world, 1, 0, 0, 6, 6.1);
	g_autoptr(ws_table) table = waits_of(&world);
	g_assert_cmpuint(ws_table_rows(table), ==, 1);
	assert_charge(table, 0, 1, 2, "late-receiver", "solve");
}

static void test_receiver_stays_out_of_mpi(void)
{
	struct world world = traced(2);
	call_mpi(&world, 1, "MPI_Irecv", "main", 0.5, 0.6, NULL);
	work(&world, 1, "main;solve", 0.6, 3);
	call_mpi(&world, 1, "MPI_Wait", "main", 3, 3.1, PARTS({ RECEIVE, 0.5, 0, 0, 8 }));
	send_to(&world, 0, 1, 0, 1, 3.1);
	g_autoptr(ws_table) table = waits_of(&world);
	assert_charge(table, 0, 1, 2, "late-receiver", "solve");
}

static void test_tags_and_order_of_posting(void)
{
	struct world world = traced(2);
	send_to(&world, 1, 0, 5, 0.6, 0.7);
	send_to(&world, 1, 0, 9, 0.7, 0.8);
	work(&world, 1, "main;solve", 0.8, 4);
	send_to(&world, 1, 0, 5, 4, 4.1);
	call_mpi(&world, 0, "MPI_Irecv", "main", 1, 1.1, NULL);
	call_mpi(&world, 0, "MPI_Irecv", "main", 1.1, 1.2, NULL);
	// The second is completed first, and takes the second message with its tag.
	call_mpi(&world, 0, "MPI_Wait", "main;second", 2, 4.2, PARTS({ RECEIVE, 1.1, 1, 5, 8 }));
	call_mpi(&world, 0, "MPI_Wait", "main;first", 4.2, 4.3, PARTS({ RECEIVE, 1, 1, 5, 8 }));
	receive_from(&world, 0, 1, 9, 4.3, 4.4);
	g_autoptr(ws_table) table = waits_of(&world);
	g_assert_cmpuint(ws_table_rows(table), ==, 1);
	assert_charge(table, 0, 1, 2, "late-sender", "solve");
	g_assert_cmpstr(text(table, 0, "caller"), ==, "second");
}

static void test_probe(void)
{
	struct world world = traced(2);
	call_mpi(&world, 0, "MPI_Probe", "main", 1, 2.1, PARTS({ WS_EVENT_MPI_PROBE, 0, 1, 0, 8 }));
	receive_from(&world, 0, 1, 0, 2.1, 2.2);
	work(&world, 1, "main;solve", 0.5, 2);
	send_to(&world, 1, 0, 0, 2, 2.1);
	g_autoptr(ws_table) table = waits_of(&world);
	g_assert_cmpuint(ws_table_rows(table), ==, 1);
	assert_charge(table, 0, 1, 1, "late-sender", "solve");
	g_assert_cmpstr(text(table, 0, "call"), ==, "MPI_Probe");
}

static void test_waitall_counts_once(void)
{
	struct world world = traced(4);
	call_mpi(&world, 0, "MPI_Irecv", "main", 0.6, 0.7, NULL);
	call_mpi(&world, 0, "MPI_Irecv", "main", 0.7, 0.8, NULL);
	call_mpi(&world, 0, "MPI_Isend", "main", 0.8, 0.9, PARTS({ SEND, 0, 3, 0, 8 }));
	call_mpi(&world, 0, "MPI_Waitall", "main", 1, 4.2,
	         PARTS({ RECEIVE, 0.6, 1, 0, 8 }, { RECEIVE, 0.7, 2, 0, 8 }, { SENT, 0.8, 3, 0, 8 }));
	work(&world, 1, "main;brief", 0.5, 3);
	send_to(&world, 1, 0, 0, 3, 3.1);
	work(&world, 2, "main;long", 0.5, 4);
	send_to(&world, 2, 0, 0, 4, 4.1);
	// Rank 3 happens to take its buffered message just before the call ends.
	work(&world, 3, "main;innocent", 0.5, 4.1);
	receive_from(&world, 3, 0, 0, 4.1, 4.15);
	g_autoptr(ws_table) table = waits_of(&world);
	g_assert_cmpuint(ws_table_rows(table), ==, 1);
	assert_charge(table, 0, 2, 3, "late-sender", "long");
}

/** Rank 2 enters at 3 s, rank 1 at 2 s and the others at 1 s. They leave at @ends. */
static ws_table *waits_in_collective(const char *function, int root, const double *ends)
{
	static const double starts[] = { 1, 2, 3, 1 };
	struct world world = traced(4);
	for (int rank = 0; rank < 4; rank++) {
		work(&world, rank, "main;solve", 0.5, starts[rank]);
		join(&world, rank, function, root, starts[rank], ends[rank]);
	}
	return waits_of(&world);
}

static void test_collectives(void)
{
	g_autoptr(ws_table) all =
	        waits_in_collective("MPI_Allreduce", NONE, (double[]){ 3.1, 3.1, 3.1, 3.1 });
	g_assert_cmpuint(ws_table_rows(all), ==, 1);
	assert_charge(all, 0, 2, 5, "collective", "solve");
	g_assert_cmpstr(text(all, 0, "waiters"), ==, "0-1,3");

	g_autoptr(ws_table) broadcast = waits_in_collective("MPI_Bcast", 1, (double[]){ 2.1, 2.1, 3.1, 2.1 });
	g_assert_cmpuint(ws_table_rows(broadcast), ==, 1);
	assert_charge(broadcast, 0, 1, 2, "collective", "solve");
	g_assert_cmpstr(text(broadcast, 0, "waiters"), ==, "0,3");

	g_autoptr(ws_table) reduction =
	        waits_in_collective("MPI_Reduce", 0, (double[]){ 3.1, 2.1, 3.1, 1.1 });
	g_assert_cmpuint(ws_table_rows(reduction), ==, 1);
	assert_charge(reduction, 0, 2, 2, "collective", "solve");
	g_assert_cmpstr(text(reduction, 0, "waiters"), ==, "0");

	// A large broadcast holds its root until the last has come.
	g_autoptr(ws_table) large = waits_in_collective("MPI_Bcast", 0, (double[]){ 3.1, 2.1, 3.1, 1.1 });
	assert_charge(large, 0, 2, 2, "collective", "solve");
}

static void test_nonblocking_collective(void)
{
	struct world world = traced(2);
	for (int rank = 0; rank < 2; rank++) {
		double posted = rank ? 4 : 1;
		work(&world, rank, "main;solve", 0.5, posted);
		call_mpi(&world, rank, "MPI_Iallreduce", "main", posted, posted + 0.01,
		         PARTS({ WS_EVENT_MPI_COLLECTIVE, 0, NONE, 0, 8 }));
		call_mpi(&world, rank, "MPI_Wait", "main", rank ? 4.01 : 2.5, 4.1,
		         PARTS({ WS_EVENT_MPI_COLLECTIVE_DONE, posted, NONE, 0, 8 }));
	}
	g_autoptr(ws_table) table = waits_of(&world);
	g_assert_cmpuint(ws_table_rows(table), ==, 1);
	assert_charge(table, 0, 1, 1.5, "collective", "solve");
	g_assert_cmpstr(text(table, 0, "call"), ==, "MPI_Wait");
}

/** Rank 0 computes until 4 s. Then 1 gets its message, works for a second, and sends to 2. */
static void test_chain(void)
{
	struct world world = traced(3);
	work(&world, 0, "main;origin", 0.5, 4);
	send_to(&world, 0, 1, 0, 4, 4.1);
	receive_from(&world, 1, 0, 0, 1, 4.25);
	work(&world, 1, "main;relay", 4.25, 5.25);
	send_to(&world, 1, 2, 0, 5.25, 5.3);
	receive_from(&world, 2, 1, 0, 2, 5.3);
	g_autoptr(ws_table) table = waits_of(&world);
	g_assert_cmpuint(ws_table_rows(table), ==, 3);
	assert_charge(table, 0, 0, 3 + 2, "late-sender", "origin");
	assert_near(number(table, 0, "passed_on_s"), 2);
	g_assert_cmpstr(text(table, 0, "waiters"), ==, "1-2");
	assert_charge(table, 1, 1, 1, "late-sender", "relay");
	assert_charge(table, 2, 1, 0.25, "late-sender", "exchange");
	g_assert_cmpstr(text(table, 2, "doing"), ==, "mpi");
	g_assert_cmpstr(text(table, 2, "detail"), ==, "MPI_Recv");
}

static ws_run *run_with_one_writer(bool is_traced, enum fate fate)
{
	struct world world = { .size = 4, .wall = 5, .is_traced = is_traced };
	begin_world(&world);
	struct member *writer = &world.ranks[0];
	spend(&writer->plan, writer->task.thread, WS_STATE_DISK, 0.5, 4.4, 1);
	call_once(&writer->plan, writer->task.thread, add_file(&writer->plan, "/", "ext4", "/work/out"),
	          (struct call){
	                  .op = WS_IO_WRITE, .start = 0.5, .seconds = 3.9, .bytes = 1 << 30, .fate = fate });
	for (int rank = 0; rank < 4; rank++)
		join(&world, rank, "MPI_Barrier", NONE, rank ? 0.5 : 4.4, 4.5);
	return finish_world(&world);
}

static void test_a2_one_rank_does_the_io(void)
{
	for (int kind = 0; kind < 3; kind++) {
		bool is_traced = kind > 0;
		g_autoptr(ws_run) run = run_with_one_writer(is_traced, kind == 2 ? OVER_BUDGET : KEPT);
		g_autoptr(ws_table) table = view(run, "waits", NULL);
		g_assert_cmpuint(ws_table_rows(table), ==, 1);
		assert_charge(table, 0, 0, 3 * 3.9, is_traced ? "collective" : "imbalance",
		              is_traced ? "agree" : NULL);
		g_assert_cmpstr(text(table, 0, "doing"), ==, "io");
		g_assert_cmpstr(text(table, 0, "waiters"), ==, "1-3");
		g_assert_cmpstr(text(table, 0, "detail"), ==, is_traced ? "/work/out" : NULL);
		g_assert_true(has_note(table, "--collect mpi:trace") != is_traced);

		g_autofree char *summary = ws_summary_text(run, false, NULL);
		assert_has(summary, "Rank 0 kept the others waiting");
		assert_has(summary, "3.90 s of that in file I/O");
		assert_has(summary, "Outlier: rank 0.");
	}
}

static void test_io_paths_name_the_writer(void)
{
	struct world world = traced(2);
	struct member *late = &world.ranks[0];
	ws_id focus[] = { late->task.thread,
		          add_frames(&late->plan, WS_RUN, add_module(&late->plan, "/bin/app", "aa"),
		                     "main;dump") };
	spend(&late->plan, late->task.thread, WS_STATE_DISK, 1, 2, 1);
	call_once(&late->plan, late->task.thread, add_file(&late->plan, "/", "ext4", "/out"),
	          (struct call){ .op = WS_IO_WRITE, .start = 1, .seconds = 1, .bytes = 1 });
	ws_batch_result(late->plan.batch,
	                &(struct ws_result){ focus, 2, WS_METRIC_IO_PROFILE, NULL, at(1), at(2), 1 });
	join(&world, 0, "MPI_Barrier", NONE, 2, 2.1);
	join(&world, 1, "MPI_Barrier", NONE, 1, 2.1);
	g_autoptr(ws_table) table = waits_of(&world);
	assert_charge(table, 0, 0, 1, "collective", "dump");
	g_assert_cmpstr(text(table, 0, "doing"), ==, "io");
}

static void test_polls_take_no_room(void)
{
	struct world world = traced(2);
	call_mpi(&world, 0, "MPI_Irecv", "main", 0.5, 0.6, NULL);
	for (int i = 0; i < 1000; i++)
		call_mpi(&world, 0, "MPI_Test", "main", 1 + i * 0.002, 1.001 + i * 0.002, NULL);
	call_mpi(&world, 0, "MPI_Wait", "main", 3, 4.1, PARTS({ RECEIVE, 0.5, 1, 0, 8 }));
	send_to(&world, 1, 0, 0, 4, 4.1);
	g_autoptr(ws_run) run = finish_world(&world);
	g_autoptr(ws_mpi_trace) trace = ws_mpi_trace_read(run, 0, 100, NULL);
	g_assert_cmpint(trace->stretch.end, ==, 0);
	g_assert_cmpuint(((const struct ws_traced_thread *)trace->threads->pdata[0])->calls->len, ==, 6);
	g_autoptr(ws_table) table = view(run, "waits", NULL);
	assert_near(sum_where(table, "wait_s", NULL, NULL), 1);
	g_assert_true(has_note(table, "Of all threads' 2.30 s in MPI calls"));
}

static void test_mpi_io_is_io(void)
{
	struct world world = traced(2);
	call_mpi(&world, 0, "MPI_File_write_at", "main;dump", 0.5, 3, NULL);
	join(&world, 0, "MPI_Barrier", NONE, 3, 3.1);
	join(&world, 1, "MPI_Barrier", NONE, 1, 3.1);
	g_autoptr(ws_table) table = waits_of(&world);
	assert_charge(table, 0, 0, 2, "collective", "dump");
	g_assert_cmpstr(text(table, 0, "doing"), ==, "io");
}

static void test_cut_trace(void)
{
	struct world world = traced(3);
	world.ranks[2].is_cut = true;
	// Rank 2 is the late one, so blaming rank 1 would be wrong.
	for (int rank = 0; rank < 3; rank++)
		join(&world, rank, "MPI_Barrier", NONE, 1 + rank, 3.1);

	// The first receive's completion is lost. The second must not be given the first message.
	call_mpi(&world, 0, "MPI_Irecv", "main", 4, 4.1, NULL);
	receive_from(&world, 0, 1, 0, 4.1, 7.1);
	world.ranks[0].is_cut = true;
	call_mpi(&world, 0, "MPI_Wait", "main", 7.1, 7.2, PARTS({ RECEIVE, 4, 1, 0, 8 }));
	send_to(&world, 1, 0, 0, 5, 5.1);
	send_to(&world, 1, 0, 0, 7, 7.1);
	g_autoptr(ws_table) table = waits_of(&world);
	g_assert_cmpuint(ws_table_rows(table), ==, 0);
	g_assert_true(has_note(table, "The trace of 2 processes ends early"));
	g_assert_true(has_note(table, "2 receives or collectives have no sure partner"));
}

static void test_what_precedes_a_cut_counts(void)
{
	struct world world = traced(2);
	receive_from(&world, 0, 1, 0, 1, 2.1);
	send_to(&world, 1, 0, 0, 2, 2.1);
	world.ranks[1].is_cut = true;
	receive_from(&world, 0, 1, 0, 3, 6.1);
	send_to(&world, 1, 0, 0, 6, 6.1);
	g_autoptr(ws_table) table = waits_of(&world);
	assert_near(sum_where(table, "wait_s", NULL, NULL), 1);
	g_assert_true(has_note(table, "1 receives or collectives have no sure partner"));
}

static void test_one_thread_is_cut(void)
{
	struct world world = traced(2);
	struct member *sender = &world.ranks[1];
	ws_id first = sender->task.thread;
	sender->task.thread = add_thread(&sender->plan, sender->task.process, "second");
	sender->is_cut = true;
	send_to(&world, 1, 0, 0, 0.6, 0.7);
	sender->task.thread = first;
	sender->is_cut = false;
	send_to(&world, 1, 0, 0, 2, 2.1);
	receive_from(&world, 0, 1, 0, 1, 2.05); // Its message had long come.
	receive_from(&world, 0, 1, 0, 2.05, 2.2);
	g_autoptr(ws_table) table = waits_of(&world);
	g_assert_cmpuint(ws_table_rows(table), ==, 0);
}

static void test_two_launches(void)
{
	struct world first = traced(2);
	join(&first, 0, "MPI_Barrier", NONE, 1, 2.1);
	join(&first, 1, "MPI_Barrier", NONE, 2, 2.1);
	end_world(&first);
	struct world second = { .size = 2, .wall = 10, .is_traced = true, .first_pid = 1000 };
	second.ranks[0].plan.batch = first.ranks[0].plan.batch;
	second.ranks[0].clock.offset = second.ranks[1].clock.offset = 20;
	begin_world(&second);
	join(&second, 0, "MPI_Barrier", NONE, 4, 4.1);
	join(&second, 1, "MPI_Barrier", NONE, 1, 4.1);
	g_autoptr(ws_table) table = waits_of(&second);
	assert_near(sum_where(table, "wait_s", "late_rank", "1"), 1);
	assert_near(sum_where(table, "wait_s", "late_rank", "0"), 3);
}

/** Message n is sent at n + 1 s, and waited for from n / 20 + 0.1 s before that. */
static void test_stretch_of_a_long_trace(void)
{
	struct world world = traced(2);
	for (int n = 0; n < 8; n++) {
		receive_from(&world, 0, 1, 0, n + 0.9 - n / 20.0, n + 1.1);
		send_to(&world, 1, 0, 0, n + 1, n + 1.1);
	}
	g_autoptr(ws_run) run = finish_world(&world);
	g_autoptr(ws_mpi_trace) trace = ws_mpi_trace_read(run, at(3.3), 7, NULL);
	g_assert_cmpuint(ws_find_lateness(trace), <=, 1); // The last send may lie past the end.
	const GArray *calls = ((const struct ws_traced_thread *)trace->threads->pdata[0])->calls;
	g_assert_cmpuint(calls->len, >=, 3);
	g_assert_cmpuint(calls->len, <=, 4);
	for (guint i = 0; i < 3; i++) {
		const struct ws_call *call = &g_array_index(calls, struct ws_call, i);
		assert_near(ws_seconds(ws_wait_end(call) - call->start), 0.1 + (i + 3) / 20.0);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/waits/late-for-finalize", test_late_for_finalize);
	g_test_add_func("/waits/late-sender", test_late_sender);
	g_test_add_func("/waits/system-code-is-passed-over", test_system_code_is_passed_over);
	g_test_add_func("/waits/late-receiver", test_late_receiver);
	g_test_add_func("/waits/receiver-stays-out-of-mpi", test_receiver_stays_out_of_mpi);
	g_test_add_func("/waits/tags-and-order-of-posting", test_tags_and_order_of_posting);
	g_test_add_func("/waits/probe", test_probe);
	g_test_add_func("/waits/waitall-counts-once", test_waitall_counts_once);
	g_test_add_func("/waits/collectives", test_collectives);
	g_test_add_func("/waits/nonblocking-collective", test_nonblocking_collective);
	g_test_add_func("/waits/chain", test_chain);
	g_test_add_func("/waits/a2-one-rank-does-the-io", test_a2_one_rank_does_the_io);
	g_test_add_func("/waits/io-paths-name-the-writer", test_io_paths_name_the_writer);
	g_test_add_func("/waits/polls-take-no-room", test_polls_take_no_room);
	g_test_add_func("/waits/mpi-io-is-io", test_mpi_io_is_io);
	g_test_add_func("/waits/cut-trace", test_cut_trace);
	g_test_add_func("/waits/what-precedes-a-cut-counts", test_what_precedes_a_cut_counts);
	g_test_add_func("/waits/one-thread-is-cut", test_one_thread_is_cut);
	g_test_add_func("/waits/two-launches", test_two_launches);
	g_test_add_func("/waits/stretch-of-a-long-trace", test_stretch_of_a_long_trace);
	return g_test_run();
}
