// import/clue.h: what a file says about a job that it holds data of, by which files are put together.
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum ws_clue_role {
	WS_FOUNDS,    // It is a job, with the other founders of the same job id and time, key or place.
	WS_JOINS,     // It goes with the one job that it fits, and is a run of its own if there is none.
	WS_ANNOTATES, // The same, but is skipped if there is none.
	WS_OBSERVES,  // It goes with every job of its id and time; else it is a founder.
	WS_SERVES,    // It goes with every job that has a file of its format, and is read first.
};

/** Everything is optional: NULL, 0 or empty where the file doesn't say. The clue owns its strings. */
typedef struct ws_clue {
	enum ws_clue_role role;
	char *part;  // Which of a file's several jobs this is, in terms that its importer knows.
	char *key;   // Names the job for good, so that files imported later join it. Begin with the format.
	char *place; // Names it only within one command, such as by its folder.

	char *job_id;  // The scheduler's.
	int64_t start; // In UTC. The data may cover only some of the job.
	int64_t end;
	int64_t seen_until;  // Where its end is not known: the time of its last data.
	bool start_is_exact; // It is the job's own start, to a second or so.
	int64_t local_start; // By a clock in an unknown time zone, read as UTC.
	int64_t ranks;
	int64_t hosts;
	char *command;
	int64_t written_bytes;
	GPtrArray *names; // Of char *: the paths that it annotates, or the hosts that it observes.
} ws_clue;

/** Add an empty clue to @clues, which owns it. */
ws_clue *ws_clue_add(GPtrArray *clues, enum ws_clue_role role);
GPtrArray *ws_clues_new(void);
