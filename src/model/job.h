// model/job.h: the structure of a job: which of its processes are ranks, their children, or launchers.
#pragma once
#include "model/ranks.h"
#include "model/run.h"

/** Where ranks get their numbers: an index in ws_rank_variables, or one of these. The lowest goes first. */
enum {
	WS_NUMBERING_OTHER = WS_RANK_VARIABLES, // No known variable, as in an imported run.
	WS_NUMBERING_LOST,                      // A launcher ran, but no process has a number.
	WS_NUMBERING_COMMAND,                   // No process has a number, so the command is rank 0.
};

enum ws_role {
	WS_ROLE_LAUNCHER,  // Neither a rank nor below one: mpirun, its daemons, a script around them.
	WS_ROLE_RANK,      // The outermost process that has a rank's number.
	WS_ROLE_CHILD,     // A descendant of a rank. It may be where the rank's work is done.
	WS_ROLE_ALL_RANKS, // No process, but what an imported file has only as a sum over the ranks.
};

/** "launcher", "rank", "child" or "all ranks". */
const char *ws_role_name(enum ws_role role);

struct ws_rank {
	int number;
	guint index; // In the job's ranks.

	// The first process with this number. A script that calls mpirun twice gives the rank a second one.
	const struct ws_process *process;
};

struct ws_process {
	ws_id id;
	guint index; // In the job's processes.
	ws_id host;
	const char *host_name;
	const char *name;                // NULL if unknown.
	const struct ws_process *parent; // NULL if that was not recorded.
	enum ws_role role;
	const struct ws_rank *rank; // NULL for a launcher, and for all ranks.
};

struct ws_thread {
	ws_id id;
	guint index;      // In the job's threads.
	const char *name; // Its own, else its process's; NULL if unknown.
	const struct ws_process *process;
};

/** Read only. It points into its run, which must outlive it. */
typedef struct ws_job {
	const ws_run *run;
	int numbering;
	GPtrArray *ranks;     // struct ws_rank, by number
	GPtrArray *processes; // struct ws_process, in the order recorded
	GPtrArray *threads;   // struct ws_thread, in the order recorded
	GHashTable *processes_by_id;
	GHashTable *threads_by_id;
} ws_job;

/** The numbering that @run's own processes call for: the most specific variable that any of them has. */
int ws_numbering_of(const ws_run *run);

/** Whether @id is one of whyslow's own wrappers, or a thread of one. */
bool ws_is_own(const ws_run *run, ws_id id);

/** Of one part: see model/parts.h. whyslow's own wrappers are left out, and their children go to their
 * parents. */
ws_job *ws_job_new(const ws_run *run);
void ws_job_free(ws_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_job, ws_job_free)

/** These give NULL for a resource of another type. */
const struct ws_process *ws_job_process(const ws_job *job, ws_id id);
const struct ws_thread *ws_job_thread(const ws_job *job, ws_id id);

/** The thread that @result is about, or NULL. */
const struct ws_thread *ws_job_thread_of(const ws_job *job, const struct ws_result *result);

/** A host's @name as it is shown: NULL for WS_HOST_UNKNOWN. */
const char *ws_known_host(const char *name);

/** Read an attribute as a whole number. False if it is absent or something else. */
bool ws_attribute_integer(const ws_run *run, ws_id resource, const char *key, int64_t *value);

/** The CPUs that @thread may use, as ranges: its own, else its process's, else NULL. */
const char *ws_job_cpus(const ws_job *job, const struct ws_thread *thread);

/** Whether a process has WS_ROLE_ALL_RANKS. */
bool ws_job_has_all_ranks(const ws_job *job);

/** How many hosts have a rank. WS_HOST_UNKNOWN counts as one. */
guint ws_job_rank_hosts(const ws_job *job);

/** The most ranks that a launcher is known to have started; 0 if unknown. */
int64_t ws_run_world_size(const ws_run *run);
