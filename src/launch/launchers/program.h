// launch/launchers/program.h: naming a rank's program so that the wrapper finds what the launcher would.
#pragma once
#include "launch/launchers/plan.h"

/**
 * The name by which execvp(), in the rank's folder, finds @segment's program. If there is none, returns NULL
 * and says in @plan that it starts nothing, or what the obstacle is.
 */
char *ws_program_name(ws_plan *plan, const struct ws_segment *segment);

bool ws_is_same_file(const char *a, const char *b);
