// symbols/symtab.h: the functions in a module's symbol tables, and its PLT stubs.
#pragma once
#include "symbols/file.h"
#include "symbols/ranges.h"

typedef struct ws_symtab ws_symtab;

struct ws_elf_symbol {
	struct ws_range range; // One byte, if the symbol has no size.
	const char *name;      // As the linker has it. For a stub, what it jumps to, or NULL.
	uint32_t preference;   // Among aliases, the highest wins.
	bool is_stub;
};

/** NULL if neither file is intact. @debug_file may be NULL. */
ws_symtab *ws_symtab_read(ws_file *file, ws_file *debug_file);
void ws_symtab_free(ws_symtab *symtab);

/** The symbol that covers @offset, or NULL. @symtab may be NULL. */
const struct ws_elf_symbol *ws_symtab_find(ws_symtab *symtab, uint64_t offset);

/** Whether @offset is in a PLT stub, no later than the jump that leaves it. */
bool ws_symtab_is_stub(ws_symtab *symtab, uint64_t offset);
