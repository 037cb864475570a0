// symbols/cfi.h: a module's call frame information, from .eh_frame and then .debug_frame.
#pragma once
#include "symbols/file.h"
#include "symbols/ranges.h"

#include <elfutils/libdw.h>

typedef struct ws_cfi ws_cfi;

/** NULL if @file is no longer intact. @debug_file may be NULL. Both must outlive the result. */
ws_cfi *ws_cfi_read(ws_file *file, ws_file *debug_file);
void ws_cfi_free(ws_cfi *cfi);

/** The state of the frame at @offset, which the caller frees; or NULL. */
Dwarf_Frame *ws_cfi_frame(ws_cfi *cfi, uint64_t offset);

/** The extent of the function around @offset, by its entry in .eh_frame; or NULL. @cfi may be NULL. */
const struct ws_range *ws_cfi_function(ws_cfi *cfi, uint64_t offset);
