#include "probe/io/spills.h"

#include "probe/core/spool.h"
#include "probe/core/sys.h"
#include "probe/core/threads.h"

static struct ws_io_spilled *find(struct ws_spool_header *header, int tid, uint64_t file, unsigned op)
{
	if (!header->io.has_spills)
		header->io.has_spills = ws_spool_reserve(WS_SPOOL_SPILLS_OFFSET,
		                                         WS_IO_SPILLS * sizeof(struct ws_io_spill), 0);
	for (size_t step = 0; header->io.has_spills && step < WS_IO_SPILLS; step++) {
		struct ws_io_spill *spill = &ws_spool_spills(header)[(file + tid + op + step) % WS_IO_SPILLS];
		uint32_t state = spill->state;
		if (state == WS_CHUNK_OPEN && spill->tid == tid && spill->file == file && spill->op == op)
			return &spill->amounts;
		if (state != WS_CHUNK_FREE ||
		    !atomic_compare_exchange_strong(&spill->state, &state, WS_CHUNK_CLAIMED))
			continue;
		spill->tid = tid;
		spill->file = file;
		spill->op = op;
		spill->state = WS_CHUNK_OPEN;
		return &spill->amounts;
	}
	return &header->io.rest[op];
}

WS_SELDOM void ws_spills_add(const struct ws_io_operation *operation)
{
	const struct ws_spool_slot *slot = ws_threads_own_slot();
	int tid = slot ? slot->tid : (int)ws_syscall(SYS_gettid);
	unsigned op = operation->op + (operation->flags & WS_IO_OF_MPI ? WS_IO_OPS : 0);
	struct ws_io_spilled *amounts = find(ws_spool_header(), tid, operation->file, op);
	int64_t ticks = operation->end - operation->start;
	amounts->ticks += operation->flags & WS_IO_COPY ? ticks / 2 : ticks;
	if (operation->error)
		amounts->errors++;
	else if (operation->bytes > 0)
		amounts->bytes += operation->bytes;
	amounts->calls++;
}
