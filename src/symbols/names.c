// Chooses a name for an address among the symbol tables, DWARF and the CFI.
#include "symbols/demangle.h"
#include "symbols/module.h"

#include <inttypes.h>

static char *name_from_symtab(ws_module *module, uint64_t offset)
{
	ws_symtab *symtab = ws_module_symtab(module);
	const struct ws_elf_symbol *symbol = ws_symtab_find(symtab, offset);
	if (!symbol) {
		// Assembly may give a function CFI but no size.
		const struct ws_range *function = ws_cfi_function(ws_module_cfi(module), offset);
		symbol = function ? ws_symtab_find(symtab, function->start) : NULL;
		if (!symbol || symbol->is_stub || symbol->range.start != function->start)
			return NULL;
	}
	if (!symbol->is_stub)
		return ws_demangle(symbol->name);
	g_autofree char *target = symbol->name ? ws_demangle(symbol->name) : g_strdup(ws_module_name(module));
	return g_strconcat(target, "@plt", NULL);
}

static char *name_by_position(ws_module *module, uint64_t offset)
{
	const struct ws_range *function = ws_cfi_function(ws_module_cfi(module), offset);
	return g_strdup_printf("%s+0x%" PRIx64, ws_module_name(module), function ? function->start : offset);
}

size_t ws_address_name(const struct ws_address *address, struct ws_symbol symbols[WS_INLINE_DEPTH])
{
	ws_module *module = address->module;
	symbols[0] = (struct ws_symbol){ 0 };
	if (module->jit) {
		// Without a name, nothing says where one function ends, so all such code is one.
		const char *name = ws_jit_find(module->jit, address->offset);
		symbols[0].function = name ? ws_symbols_keep(module->symbols, name) : module->facts.path;
		return 1;
	}

	ws_debug_info *info = ws_module_debug_info(module);
	size_t count = info ? ws_debug_info_find(info, address->offset, symbols) : 1;

	// The symbol table comes first, so that a function is spelt the same with and without DWARF.
	g_autofree char *name = name_from_symtab(module, address->offset);
	if (!name && !symbols[0].function)
		name = name_by_position(module, address->offset);
	if (name)
		symbols[0].function = ws_symbols_keep(module->symbols, name);

	if (info && g_strcmp0(symbols[0].function, "MAIN__") == 0) {
		const char *program = ws_debug_info_main_program(info, address->offset);
		if (program)
			symbols[0].function = program;
	}
	ws_file_pool_rest(&module->symbols->files);
	return count;
}
