// probe/io/stdio.h: the system calls that glibc makes for a FILE, which pass no wrapper.
//
// Each FILE points to a table of functions, five of which make those calls. With hooks in the tables, every
// fill and flush is seen, whatever caused it, and a call that only touches the buffer runs none of our code.
#pragma once
#include <stdbool.h>

/** False if libc is not as expected, or its tables can't be written; it is then left as it was. */
bool ws_stdio_hook(void);
