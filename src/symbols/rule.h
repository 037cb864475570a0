// symbols/rule.h: how to get from the registers at one address to those of the caller, in a compact form.
#pragma once
#include "symbols/arch.h"
#include "symbols/symbols.h"

/** As a base: the canonical frame address, which is the stack pointer before the call. */
#define WS_BASE_CFA WS_GENERAL_REGISTERS

/** The value base + offset; or with @load, the word at that address, plus @addend. */
struct ws_formula {
	int64_t offset;
	int32_t addend;
	uint8_t base;
	uint8_t target; // In a rule's restores, the register that gets the value.
	bool load;
	uint8_t padding; // Rules are compared as bytes.
};

struct ws_rule {
	bool is_entry;  // There is no caller.
	bool is_signal; // The caller was interrupted, and made no call.
	uint16_t kept;  // The registers whose value the caller shares, unless they are restored.
	uint32_t count;
	struct ws_formula cfa;
	struct ws_formula return_address;
	struct ws_formula restores[WS_GENERAL_REGISTERS];
};

/** The rule at @offset, or NULL if there is none that can be trusted. Worked out once, then remembered. */
const struct ws_rule *ws_rule_at(ws_module *module, uint64_t offset);
