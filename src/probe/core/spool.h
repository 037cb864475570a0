// probe/core/spool.h: this process's file in the spool.
//
// Nothing here takes a lock, waits, allocates or touches errno, so all of it is safe in a signal handler.
#pragma once
#include <stdbool.h>

#include "spool/format.h"

/** Find the recorder's spool. Returns false if there is none that this process can use. */
bool ws_spool_join(void);

/** The node's file; valid once ws_spool_join() has succeeded. */
struct ws_spool_node *ws_spool_node(void);

/** Whether no perf events follow this process, so that the probe stands in for them. */
bool ws_spool_is_without_perf(void);

/** Make this process's file. A child made by @forked has none until it calls this. */
bool ws_spool_open(bool forked, int64_t birth, int parent);

/** This process's file, or NULL. A vfork() child sees its parent's. */
struct ws_spool_header *ws_spool_header(void);

/** A cleared slot in the state WS_SLOT_CLAIMED, or NULL if there is no room. The loss is counted. */
struct ws_spool_slot *ws_spool_claim_slot(void);

/** A record with room for a body of @size bytes, or NULL if there is none. The loss is counted. */
struct ws_record *ws_spool_begin(enum ws_record_type type, uint32_t size);

/** Hand @record to the recorder. */
void ws_spool_commit(struct ws_record *record);

/** Where @offset of this process's file is mapped, or NULL. Chunks are mapped when they are first asked for.
 */
void *ws_spool_at(size_t offset);

/** Give part of the file its memory, if that leaves @floor of the node's budget. It must not span chunks. */
bool ws_spool_reserve(size_t offset, size_t size, int64_t floor);

void ws_spool_raise_mark(_Atomic uint32_t *mark, uint32_t value);

/** Note that @bytes, if positive, were read or written and are of no file. */
void ws_spool_count_other(enum ws_io_op op, int64_t bytes);
