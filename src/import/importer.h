// import/importer.h: a format: one file in formats/, and one row in importer.c.
//
// Each file is recognised by its head, surveyed for the jobs in it, grouped with other files, and then read
// once for each of its jobs. Each step gets the file from its beginning.
#pragma once
#include "import/clue.h"
#include "import/input.h"
#include "import/job.h"

struct ws_importer {
	const char *name; // As in "darshan-dxt". Stored, in the run's attribute WS_KEY_IMPORTED.

	// The file's name holds data, so equal files of different names both count.
	bool name_matters;
	bool is_one_for_each_job; // So a file that is cut short yields to any longer one.

	/** @head has only about WS_HEAD_SIZE bytes. Never go by the name. */
	bool (*recognise)(ws_input *head);

	/**
	 * Add a clue for each job in the file, reading no more than that takes. With none, the file is listed
	 * as empty. NULL means that each file founds a job of its own.
	 */
	gboolean (*survey)(ws_input *input, GPtrArray *clues, GError **error);

	/** Add to @job what the file has for @clue. What was added before a WS_CUT_SHORT error is kept. */
	gboolean (*read)(ws_input *input, const ws_clue *clue, ws_import_job *job, GError **error);
};

/** Ends with NULL. Formats are tried in this order, and a job's files are read in it. */
extern const struct ws_importer *const ws_importers[];

/** These give NULL if there is none. */
const struct ws_importer *ws_importer_named(const char *name);
const struct ws_importer *ws_importer_recognise(const char *head, size_t size);

/** Survey a file, as a new array of clues. A cut is no failure here. */
GPtrArray *ws_importer_survey(const struct ws_importer *importer, ws_input *input, GError **error);

/** Read a file into @job. A cut becomes a warning of the job's. */
gboolean ws_importer_read(const struct ws_importer *importer, ws_input *input, const ws_clue *clue,
                          ws_import_job *job, GError **error);

/**
 * Survey and read unpacked @bytes, without a store: for tests and fuzzers. Returns a new array with a ws_run
 * for each clue, which frees them.
 */
GPtrArray *ws_import_bytes(const struct ws_importer *importer, const char *name, const void *bytes,
                           size_t size, GError **error);
