// A stack costs microseconds, so a thread has an allowance of them. Without any left, a call briefer than a
// millisecond is taken by a chance that follows its length, and then stands for a millisecond.
#include "probe/io/paths.h"

#include "probe/core/spool.h"
#include "probe/core/stack.h"
#include "probe/io/state.h"

#define MOST_ALLOWED 256
#define MILLISECONDS_FOR_ONE 2

static WS_THREAD_LOCAL int64_t spent_until;
static WS_THREAD_LOCAL uint64_t chance;

static bool takes_allowance(int64_t now)
{
	int64_t price = MILLISECONDS_FOR_ONE * ws_io_settings->millisecond;
	if (spent_until < now - MOST_ALLOWED * price)
		spent_until = now - MOST_ALLOWED * price;
	if (spent_until + price > now)
		return false;
	spent_until += price;
	return true;
}

static int64_t weight_of(int64_t ticks)
{
	int64_t millisecond = ws_io_settings->millisecond;
	int64_t now = ws_io_now();
	if (ticks >= millisecond || takes_allowance(now))
		return ticks;
	chance = chance * UINT64_C(6364136223846793005) + (uint64_t)now;
	return (int64_t)(chance >> 33) % millisecond < ticks ? millisecond : 0;
}

WS_SELDOM void ws_paths_note(int64_t ticks)
{
	int64_t weight = weight_of(ticks);
	if (weight <= 0 || !ws_io_settings->is_on)
		return;
	ucontext_t context;
	ws_arch_take_context(&context);
	struct ws_record *record = ws_stack_copy(WS_RECORD_IO_STACK, &context);
	if (!record)
		return;
	record->tid = (int)ws_syscall(SYS_gettid);
	((struct ws_record_sample *)record->body)->cpu = weight;
	ws_spool_commit(record);
}
