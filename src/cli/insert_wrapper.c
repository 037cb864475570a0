// Not for users: the probe starts this in place of a launcher that a recorded script has called.
#include "cli/cli.h"
#include "launch/insertion.h"
#include "model/error.h"

int ws_command_insert_wrapper(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	if (argc < 3)
		ws_fail(&error, WS_ERROR_USAGE, "%s is for whyslow's own use", argv[0]);
	else
		ws_insertion_execute(argv[1], argv + 2, &error);
	return ws_cli_fail(error);
}
