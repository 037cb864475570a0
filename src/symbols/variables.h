// symbols/variables.h: the variables in a module's symbol tables.
#pragma once
#include "symbols/file.h"

typedef struct ws_variables ws_variables;

void ws_variables_free(ws_variables *variables);
