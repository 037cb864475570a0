// symbols/demangle.h: from the linker's name of a function to the one in its source.
#pragma once

/** Drops symbol versions, the suffixes of compilers' clones and parameter lists. Never NULL. */
char *ws_demangle(const char *symbol);
