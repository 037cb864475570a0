// symbols/ranges.h: sorted arrays of address ranges. An element is any struct that begins with a ws_range.
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct ws_range {
	uint64_t start;
	uint64_t end; // Exclusive.
};

static inline bool ws_range_contains(const struct ws_range *range, uint64_t address)
{
	return address >= range->start && address < range->end;
}

/** Sort by start. Equal elements keep their order. */
void ws_ranges_sort(GArray *ranges);

/** How many elements start at or before @address. */
unsigned ws_ranges_count_up_to(GArray *ranges, uint64_t address);

/** The last element that starts at or before @address, if it contains it; else NULL. */
void *ws_ranges_find(GArray *ranges, uint64_t address);

/** Insert @element into @ranges, which don't overlap, cutting away what it covers. */
void ws_ranges_overwrite(GArray *ranges, const void *element);
