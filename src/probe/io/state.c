#include "probe/io/state.h"

#include "probe/core/process.h"
#include "probe/core/spool.h"
#include "probe/io/aio.h"
#include "probe/io/descriptors.h"
#include "probe/io/log.h"
#include "probe/io/stdio.h"

struct ws_spool_io_settings *ws_io_settings;
WS_THREAD_LOCAL bool ws_io_may_be_lent;

void ws_io_start(void)
{
	if (!ws_spool_node()->io.is_on)
		return;
	if (!ws_io_settings)
		ws_io_settings = ws_sys_map_unforked(sizeof(*ws_io_settings));
	if (!ws_io_settings || !ws_descriptors_start() || !ws_aio_start())
		return;
	ws_log_forget();
	ws_io_may_be_lent = false;
	*ws_io_settings = ws_spool_node()->io;
}

void ws_io_start_fully(void)
{
	static atomic_flag tried = ATOMIC_FLAG_INIT;
	if (!ws_io_is_on() || atomic_flag_test_and_set(&tried))
		return;
	ws_log_follow_threads();
	if (!ws_stdio_hook())
		ws_spool_header()->io.remarks |= WS_IO_LACKS_STDIO;
}

void ws_io_before_fork(void)
{
	ws_descriptors_share_all();
}

WS_SELDOM bool ws_io_is_surely_on(void)
{
	// Other libraries' constructors may run before the probe's.
	ws_process_open();
	if (!ws_io_settings || !ws_io_settings->is_on)
		return false;
	ws_io_may_be_lent = ws_spool_header()->pid != ws_syscall(SYS_getpid);
	if (ws_io_may_be_lent)
		ws_descriptors_share_all();
	return !ws_io_may_be_lent;
}
