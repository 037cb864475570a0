// record/io/files.h: the files that one program has used, up to its budget.
#pragma once
#include "model/io_tally.h"
#include "record/io/links.h"
#include "record/io/mounts.h"
#include "spool/io.h"

struct ws_io_file {
	uint64_t hash;
	ws_id id;
	uint32_t block_size; // 0 if unknown.
	bool is_others;      // It stands for all that are past the budget or have no name.

	// Where the latest thread whose tally was written out had got to.
	struct ws_io_mark {
		ws_id thread;
		struct ws_io_cursor cursors[2];
	} marks[WS_LAYERS];
};

struct ws_io_files {
	ws_batch *batch;
	ws_id host;
	ws_mounts *mounts;
	ws_links *links; // NULL in another mount namespace, where the recorder's links say nothing.
	size_t budget;

	GHashTable *by_hash;
	struct ws_io_file *others;
};

/** Set up @files, whose first five fields are set. */
void ws_io_files_init(struct ws_io_files *files);
void ws_io_files_clear(struct ws_io_files *files);

/** Take in a text of the probe's, and return the file that it is about. */
struct ws_io_file *ws_io_files_learn(struct ws_io_files *files, enum ws_io_text_kind kind,
                                     const struct ws_io_text *text, const uint8_t *body);

/** NULL if its name is still to come, from another thread's chunk. */
struct ws_io_file *ws_io_files_find(struct ws_io_files *files, uint64_t hash);

struct ws_io_file *ws_io_files_others(struct ws_io_files *files);
