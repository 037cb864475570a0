// import/stated.h: results and attributes that a file states under names of its own.
#pragma once
#include "import/job.h"
#include "model/foreign.h"

/** Readers look through a resource's attributes one by one. */
#define WS_MOST_ATTRIBUTES 10000

struct ws_stated_result {
	const ws_id *focus;
	size_t focus_size;
	const char *metric;
	const char *unit; // "" for none.
	const char *tool; // May be NULL.
	double value;
};

/**
 * Add a result that never adds up with another. A second of the same focus, metric and tool gets a WS_REPEAT,
 * and one in another unit than its metric's first gets that unit in its metric's name.
 */
void ws_import_stated_result(ws_import_job *job, const struct ws_stated_result *result);

/** A number that stands for all of @result. */
ws_id ws_stated_result_hash(const struct ws_stated_result *result);

/**
 * Set an attribute unless it is set. A key that means something to whyslow gets "imported." before it. Fails,
 * with the place in @input, past WS_MOST_ATTRIBUTES.
 */
gboolean ws_import_stated_attribute(ws_import_job *job, const ws_input *input, ws_id resource,
                                    const char *key, const char *value, GError **error);

/** A resource of a type that a file has its own word for. */
ws_id ws_import_declare(ws_import_job *job, ws_id parent, const char *type, const char *name);

/** Call after taking a line whose end can't be checked: warns if the file ends there without a line end. */
void ws_import_doubt_open_line(ws_import_job *job, const ws_input *input);

/** What an importer keeps under @name from one of @job's files to the next. @make is called the first time.
 */
void *ws_import_state(ws_import_job *job, const char *name, void *(*make)(void), GDestroyNotify free_state);
