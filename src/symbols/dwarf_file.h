// symbols/dwarf_file.h: DWARF that has been read into memory, and needs its file no more.
#pragma once
#include "symbols/file.h"

#include <elfutils/libdw.h>

enum ws_dwarf_part {
	WS_DWARF_FRAMES, // .debug_frame
	WS_DWARF_SOURCE, // Functions and lines.
	WS_DWARF_SHARED, // What dwz has moved out of other files.
};

/** Read only @part of @file, which may be NULL. Returns NULL if that is absent, damaged or too large. */
Dwarf *ws_dwarf_read(ws_file *file, enum ws_dwarf_part part);

void ws_dwarf_free(Dwarf *dwarf);
