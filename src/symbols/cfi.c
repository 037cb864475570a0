#include "symbols/cfi.h"

#include "symbols/dwarf_file.h"

#include <dwarf.h>
#include <string.h>

struct ws_cfi {
	Elf *elf;
	Dwarf_CFI *eh_frame;
	Elf_Data *entries; // The bytes of .eh_frame.
	uint64_t entries_address;
	GArray *functions; // NULL until it is needed.

	ws_file *file;
	ws_file *debug_file;
	Dwarf *debug_frame;
	bool tried_debug_frame;
};

ws_cfi *ws_cfi_read(ws_file *file, ws_file *debug_file)
{
	Elf *elf = ws_file_begin(file);
	if (!elf)
		return NULL;
	ws_cfi *cfi = g_new0(ws_cfi, 1);
	cfi->elf = elf;
	cfi->file = file;
	cfi->debug_file = debug_file;

	GElf_Shdr header;
	Elf_Scn *section = ws_section_find(elf, ".eh_frame", &header);
	if (section) {
		cfi->entries = elf_rawdata(section, NULL);
		cfi->entries_address = header.sh_addr;
	}
	// Without the section, libdw reads the whole file. That is worth it only if there is no section
	// table.
	if (section || !elf_nextscn(elf, NULL))
		cfi->eh_frame = dwarf_getcfi_elf(elf);
	if (!ws_file_finish(file, elf))
		g_clear_pointer(&cfi, ws_cfi_free);
	return cfi;
}

void ws_cfi_free(ws_cfi *cfi)
{
	if (!cfi)
		return;
	g_clear_pointer(&cfi->functions, g_array_unref);
	ws_dwarf_free(cfi->debug_frame);
	dwarf_cfi_end(cfi->eh_frame);
	elf_end(cfi->elf);
	g_free(cfi);
}

Dwarf_Frame *ws_cfi_frame(ws_cfi *cfi, uint64_t offset)
{
	Dwarf_Frame *frame = NULL;
	if (dwarf_cfi_addrframe(cfi->eh_frame, offset, &frame) == 0)
		return frame;

	if (!cfi->tried_debug_frame) {
		cfi->tried_debug_frame = true;
		cfi->debug_frame = ws_dwarf_read(cfi->file, WS_DWARF_FRAMES);
		if (!cfi->debug_frame)
			cfi->debug_frame = ws_dwarf_read(cfi->debug_file, WS_DWARF_FRAMES);
	}
	return dwarf_cfi_addrframe(dwarf_getcfi(cfi->debug_frame), offset, &frame) == 0 ? frame : NULL;
}

/** The size of a pointer with @encoding; 0 for those that no linker uses here. */
static size_t encoded_size(uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		return 4;
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return 8;
	default:
		return 0;
	}
}

static uint64_t read_encoded(const uint8_t *bytes, uint8_t encoding)
{
	uint64_t value = 0;
	memcpy(&value, bytes, encoded_size(encoding));
	return (encoding & 0x0f) == DW_EH_PE_sdata4 ? (uint64_t)(int32_t)value : value;
}

/** How the entries under @cie encode their addresses. */
static uint8_t address_encoding(const Dwarf_CIE *cie)
{
	size_t at = 0;
	for (const char *letter = cie->augmentation; *letter && at < cie->augmentation_data_size; letter++) {
		if (*letter == 'R')
			return cie->augmentation_data[at];
		if (*letter == 'L')
			at++;
		if (*letter == 'P')
			at += 1 + encoded_size(cie->augmentation_data[at]);
	}
	return DW_EH_PE_absptr;
}

static void add_function(ws_cfi *cfi, const Dwarf_FDE *fde, uint8_t encoding)
{
	size_t size = encoded_size(encoding);
	if (size == 0 || fde->end - fde->start < (ptrdiff_t)(2 * size))
		return;
	struct ws_range range = { .start = read_encoded(fde->start, encoding) };
	if ((encoding & 0x70) == DW_EH_PE_pcrel)
		range.start += cfi->entries_address + (fde->start - (const uint8_t *)cfi->entries->d_buf);
	range.end = range.start + read_encoded(fde->start + size, encoding);
	if (range.end > range.start)
		g_array_append_val(cfi->functions, range);
}

/** libdw tells only the extent of a row of the table, so the entries' own are read here. */
static void list_functions(ws_cfi *cfi)
{
	cfi->functions = g_array_new(FALSE, FALSE, sizeof(struct ws_range));
	const unsigned char *ident = (const unsigned char *)elf_getident(cfi->elf, NULL);
	if (!ident || !cfi->entries || !cfi->entries->d_buf)
		return;

	Dwarf_CFI_Entry entry;
	Dwarf_Off next = 0;
	while (dwarf_next_cfi(ident, cfi->entries, true, next, &next, &entry) == 0) {
		if (dwarf_cfi_cie_p(&entry))
			continue;
		Dwarf_CFI_Entry common;
		Dwarf_Off unused;
		if (entry.fde.CIE_pointer < cfi->entries->d_size &&
		    dwarf_next_cfi(ident, cfi->entries, true, entry.fde.CIE_pointer, &unused, &common) == 0 &&
		    dwarf_cfi_cie_p(&common))
			add_function(cfi, &entry.fde, address_encoding(&common.cie));
	}
	ws_ranges_sort(cfi->functions);
}

const struct ws_range *ws_cfi_function(ws_cfi *cfi, uint64_t offset)
{
	if (!cfi)
		return NULL;
	if (!cfi->functions)
		list_functions(cfi);
	return ws_ranges_find(cfi->functions, offset);
}
