// spool/numbers.h: numbers in a chunk's records: LEB128, and zigzag-coded if signed. Needs libc only.
#pragma once
#include <stdint.h>

/** Write @value at @next, in ten bytes at most, and return where it ends. */
static inline uint8_t *ws_spool_put_unsigned(uint8_t *next, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*next++ = (uint8_t)(value | 0x80);
	*next = (uint8_t)value;
	return next + 1;
}

static inline uint8_t *ws_spool_put_difference(uint8_t *next, int64_t value, int64_t base)
{
	uint64_t difference = (uint64_t)value - (uint64_t)base;
	return ws_spool_put_unsigned(next, (int64_t)difference < 0 ? ~(difference << 1) : difference << 1);
}
