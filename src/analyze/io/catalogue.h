// analyze/io/catalogue.h: a run's files and file systems, each once however many hosts have it, and who used
// them.
#pragma once
#include "analyze/io/reading.h"

/** Text is NULL where it is unknown, or where hosts disagree. */
struct ws_file_system {
	const char *mount_point;
	const char *type;
	const char *device;
};

struct ws_file {
	const char *path;
	const struct ws_file_system *file_system; // With no mount point, if hosts disagree.
	const char *targets;                      // As ranges; NULL off Lustre.

	GArray *ranks;     // See ws_file_ranks().
	ws_id mover;       // A process that read, wrote or mapped it; WS_RUN if none did.
	bool is_shared;    // Another did too.
	int64_t all_ranks; // If so many ranks used it, of which only the sums are known; else 0.
};

/** A file as one host has it. */
struct ws_file_place {
	struct ws_file *file;
	const struct ws_file_system *file_system;
};

typedef struct ws_catalogue ws_catalogue;

ws_catalogue *ws_catalogue_new(void);
void ws_catalogue_free(ws_catalogue *catalogue);

/** The entries for @file of @node, which are made if need be and outlive @node. */
struct ws_file_place ws_catalogue_find(ws_catalogue *catalogue, const ws_run *node,
                                       const struct ws_resource *file);

/** Note who made @amount. A repeat changes nothing. */
void ws_file_add_user(struct ws_file *file, const ws_run *node, const struct ws_io_amount *amount);

/** The ranks that made any call on @file, as new text such as "0-3,8". */
char *ws_file_ranks(const struct ws_file *file);

/** Whether any process moved data of @file, and it is one file, so that is_shared means something. */
bool ws_file_has_sharing(const struct ws_file *file);
