#include "record/mpi/notes.h"

#include "model/names.h"

static const char *const cut_reasons[WS_MPI_CUTS] = {
	[WS_MPI_CUT_BUDGET] = "a thread made more calls than --mpi-events allows",
	[WS_MPI_CUT_NO_ROOM] = "the spool was full",
	[WS_MPI_CUT_UNSEEN] = "some calls were not seen, so messages can't be matched",
	[WS_MPI_CUT_COMMUNICATORS] = "a process made too many communicators, windows and files",
	[WS_MPI_CUT_LOST_MESSAGE] = "a message failed or was given up, so later ones can't be matched",
};

void ws_mpi_note_unseen(struct ws_mpi_program *program, const char *reason)
{
	if (program->has_noted_unseen)
		return;
	program->has_noted_unseen = true;
	ws_batch_attribute(program->tasks->batch, program->process, WS_KEY_MPI_UNSEEN, reason);
	g_autofree char *sentence = g_strconcat("MPI calls were not seen: ", reason, NULL);
	ws_batch_missing(program->tasks->batch, program->tasks->host, WS_SOURCE_NAME_MPI, sentence);
}

// MPICH gives a table: "MPICH Version:", a tab and the number.
static char *library_name(const char *text)
{
	g_auto(GStrv) pieces = g_strsplit(text, " Version:", -1);
	g_autofree char *joined = g_strjoinv("", pieces);
	return g_strdup(g_strdelimit(g_strstrip(joined), "\t", ' '));
}

void ws_mpi_take_note(struct ws_mpi_program *program, const struct ws_process *process,
                      const struct ws_mpi_note_entry *note)
{
	g_autofree char *text = g_strndup(note->text, sizeof(note->text));
	if (note->entry.type == WS_MPI_ENTRY_UNSEEN) {
		ws_mpi_note_unseen(program, text);
		return;
	}
	int rank = note->rank;
	int size = note->size;
	if (note->entry.type != WS_MPI_ENTRY_LIBRARY || rank < 0 || rank >= size)
		return;
	ws_batch *batch = program->tasks->batch;
	g_autofree char *library = library_name(text);
	ws_batch_attributef(batch, program->process, WS_KEY_MPI_RANK, "%d", rank);
	ws_batch_attributef(batch, program->process, WS_KEY_MPI_SIZE, "%d", size);
	ws_batch_attribute(batch, program->process, WS_KEY_MPI_LIBRARY, library[0] ? library : NULL);

	// Its launcher sets no variable that whyslow knows. One that is alone is no rank of a parallel job.
	if (process && !process->rank && size > 1) {
		ws_batch_attributef(batch, program->process, WS_KEY_RANK, "%d", rank);
		ws_batch_attribute(batch, program->process, WS_KEY_RANK_VARIABLE, "MPI_Comm_rank");
	}
}

static void take_milestone(struct ws_mpi_program *program, enum ws_mpi_milestone milestone,
                           const char *metric)
{
	const struct ws_mpi_span *span = &program->chunks.header->mpi.milestones[milestone];
	if (program->has_passed[milestone] || !span->end)
		return;
	program->has_passed[milestone] = true;
	int64_t start = ws_timeline_time(program->timeline, span->start);
	int64_t end = ws_timeline_time(program->timeline, span->end);
	ws_batch_metric(program->tasks->batch, metric, "s", WS_GAUGE);
	ws_batch_amount(program->tasks->batch, program->process, metric, start, end, ws_seconds(end - start));
}

void ws_mpi_take_figures(struct ws_mpi_program *program)
{
	take_milestone(program, WS_MPI_INIT, WS_METRIC_MPI_LIFE_INIT);
	take_milestone(program, WS_MPI_FINALIZE, WS_METRIC_MPI_LIFE_FINALIZE);
	const struct ws_spool_mpi *figures = &program->chunks.header->mpi;
	if (figures->lacked_room)
		ws_mpi_note_unseen(program, "there was no memory for their totals, so these are too low");
	uint32_t cut = figures->cut;
	if (!program->with_trace || program->has_noted_cut || cut == WS_MPI_NOT_CUT || cut >= WS_MPI_CUTS)
		return;
	program->has_noted_cut = true;
	ws_batch_attribute(program->tasks->batch, program->process, WS_KEY_MPI_TRACE_CUT, cut_reasons[cut]);
	g_autofree char *sentence = g_strconcat("the trace ends early: ", cut_reasons[cut], NULL);
	ws_batch_missing(program->tasks->batch, program->tasks->host, WS_SOURCE_NAME_MPI_TRACE, sentence);
}
