// probe/core/launchers.h: noticing the launchers that a job's scripts call, wherever those find them.
#pragma once
#include <stdbool.h>

/** If this program is a launcher, start whyslow in its place, to put the wrapper in. Else return. */
void ws_launchers_hand_over(int argc, char **argv);

/** Whether this program is a wrapper that was put in so. It has to be left alone. */
bool ws_launchers_is_wrapper(int argc, char **argv);
