// record/sync/sync.h: the sources "locks" and "openmp": the stopwatches of all the node's probes.
#pragma once
#include "record/settings.h"
#include "record/tasks.h"

typedef struct ws_sync ws_sync;

/** The reader of one program's file in the spool. */
typedef struct ws_sync_reader ws_sync_reader;

/** NULL if @settings ask for neither source. */
ws_sync *ws_sync_new(struct ws_tasks *tasks, const struct ws_settings *settings);
void ws_sync_free(ws_sync *sync);

struct ws_stopwatch_settings ws_sync_for_probes(const ws_sync *sync);

/** Give @reason for each of the two sources that @settings ask for. */
void ws_sync_note_missing(struct ws_tasks *tasks, const struct ws_settings *settings, const char *reason);

/** Before each drain of the probes. Threads are read in some, about once a second, and when they end. */
void ws_sync_begin_drain(ws_sync *sync);

/** Have the next drain read every thread; if @is_last, for the last time. */
void ws_sync_hurry(ws_sync *sync, bool is_last);

/** Write the totals, which have long intervals. */
void ws_sync_write(ws_sync *sync);

ws_sync_reader *ws_sync_open(ws_sync *sync, struct ws_spool_header *header, const struct ws_process *process);

/** Read and write what is left, and free @reader. @process is NULL if it has gone. */
void ws_sync_close(ws_sync_reader *reader, const struct ws_process *process);

/** Look at the slot @index, whose @thread is NULL if unknown. With @has_ended, it is about to be freed. */
void ws_sync_take_slot(ws_sync_reader *reader, uint32_t index, const struct ws_thread *thread,
                       bool has_ended);

/** Take a WS_RECORD_SITE. @space is NULL if its code may have been replaced, and @stack if it has none. */
void ws_sync_take_site(ws_sync_reader *reader, const struct ws_record *record, ws_space *space,
                       const struct ws_stack *stack);

/** Whether a site that is still without a name is in no code that @space knows of. */
bool ws_sync_has_unmapped(const ws_sync_reader *reader, const ws_space *space);

/** After the slots and records of a drain: name what is new. @space is as it was in @epoch, or NULL. */
void ws_sync_settle(ws_sync_reader *reader, ws_space *space, uint32_t epoch);
