#include "symbols/arch.h"

#include "symbols/rule.h"

#include <string.h>

const struct ws_rule ws_arch_frameless_rule = {
	.cfa = { .base = WS_STACK_POINTER, .offset = 8 },
	.return_address = { .base = WS_BASE_CFA, .offset = -8, .load = true },
	.kept = WS_PRESERVED_REGISTERS,
};

const struct ws_rule ws_arch_frame_pointer_rule = {
	.cfa = { .base = WS_FRAME_POINTER, .offset = 16 },
	.return_address = { .base = WS_BASE_CFA, .offset = -8, .load = true },
	.count = 1,
	.restores = { { .target = WS_FRAME_POINTER, .base = WS_BASE_CFA, .offset = -16, .load = true } },
};

bool ws_arch_is_native(const GElf_Ehdr *header)
{
	return header->e_machine == EM_X86_64 && header->e_ident[EI_CLASS] == ELFCLASS64;
}

static int32_t displacement(const uint8_t *code)
{
	int32_t value;
	memcpy(&value, code, sizeof(value));
	return value;
}

bool ws_arch_ends_in_direct_call(const uint8_t code[WS_LONGEST_CALL], uint64_t return_address,
                                 uint64_t *target)
{
	const uint8_t *call = code + WS_LONGEST_CALL - 5;
	*target = return_address + displacement(call + 1);
	return call[0] == 0xe8;
}

/** The length of an instruction of one opcode byte, from its ModR/M byte and the byte after that. */
static size_t instruction_length(uint8_t modrm, uint8_t sib)
{
	unsigned mode = modrm >> 6;
	if (mode == 3)
		return 2;
	bool has_sib = (modrm & 7) == 4;
	unsigned base = (has_sib ? sib : modrm) & 7;
	size_t length = has_sib ? 3 : 2;
	if (mode == 1)
		return length + 1;
	return mode == 2 || base == 5 ? length + 4 : length;
}

bool ws_arch_ends_in_indirect_call(const uint8_t code[WS_LONGEST_CALL])
{
	for (size_t length = 2; length <= WS_LONGEST_CALL; length++) {
		const uint8_t *call = code + WS_LONGEST_CALL - length;
		bool is_call = call[0] == 0xff && ((call[1] >> 3) & 7) == 2;
		if (is_call && instruction_length(call[1], length > 2 ? call[2] : 0) == length)
			return true;
	}
	return false;
}

bool ws_arch_decode_jump(const uint8_t *code, size_t size, uint64_t address, uint64_t *target)
{
	if (size >= 2 && code[0] == 0xeb)
		*target = address + 2 + (int8_t)code[1];
	else if (size >= 5 && code[0] == 0xe9)
		*target = address + 5 + displacement(code + 1);
	else if (size >= 6 && code[0] == 0x0f && (code[1] & 0xf0) == 0x80) // Conditional.
		*target = address + 6 + displacement(code + 2);
	else
		return false;
	return true;
}

bool ws_arch_decode_stub(const uint8_t *code, size_t size, uint64_t address, uint64_t *slot)
{
	static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	size_t at = 0;
	if (size >= sizeof(endbr64) && memcmp(code, endbr64, sizeof(endbr64)) == 0)
		at += sizeof(endbr64);
	if (at < size && code[at] == 0xf2) // The "bnd" prefix.
		at++;
	if (at + 6 > size || code[at] != 0xff || code[at + 1] != 0x25)
		return false;
	*slot = address + at + 6 + displacement(code + at + 2);
	return true;
}

bool ws_arch_loads_address(const uint8_t *code, size_t size, uint64_t address, uint64_t target)
{
	bool is_relative_lea =
	        size >= 7 && (code[0] & 0xfb) == 0x48 && code[1] == 0x8d && (code[2] & 0xc7) == 0x05;
	if (is_relative_lea)
		return address + 7 + displacement(code + 3) == target;
	bool is_immediate_move = size >= 5 && (code[0] & 0xf8) == 0xb8;
	return is_immediate_move && (uint32_t)displacement(code + 1) == target;
}
