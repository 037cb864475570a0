// symbols/die_name.h: the full name of a function's entry in DWARF.
#pragma once
#include <elfutils/libdw.h>
#include <stdbool.h>

/** The name of @function, with its namespaces, classes or module; or NULL. */
char *ws_die_name(Dwarf_Die *function);

/** Whether @function is a Fortran main program. */
bool ws_die_is_main_program(Dwarf_Die *function);
