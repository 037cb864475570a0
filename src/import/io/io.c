#include "import/io/parts.h"

struct ws_import_io *ws_import_io_of(ws_import_job *job)
{
	if (job->io)
		return job->io;
	job->io = g_new(struct ws_import_io, 1);
	*job->io = (struct ws_import_io){
		.files = g_ptr_array_new_with_free_func(ws_import_file_free),
		.files_by_path = g_hash_table_new(g_str_hash, g_str_equal),
		.trace = ws_trace_new(),
		.books = ws_books_new(),
		.clock = ws_clock_new(),
	};
	return job->io;
}

void ws_import_io_free(struct ws_import_io *io)
{
	if (!io)
		return;
	g_hash_table_unref(io->files_by_path);
	g_clear_pointer(&io->files_by_base, g_hash_table_unref);
	g_ptr_array_unref(io->files);
	ws_trace_free(io->trace);
	ws_books_free(io->books);
	ws_clock_free(io->clock);
	g_free(io);
}

int64_t ws_import_written_bytes(const ws_import_job *job)
{
	return job->io ? job->io->written_bytes : 0;
}

void ws_import_io_finish(ws_import_job *job)
{
	if (!job->io)
		return;
	ws_clock_settle(job->io->clock, job);
	ws_trace_finish(job);
	ws_books_finish(job);
	ws_import_files_finish(job);
}
