#include "symbols/ranges.h"

static struct ws_range *range_at(GArray *ranges, unsigned index)
{
	return (struct ws_range *)(ranges->data + (size_t)index * g_array_get_element_size(ranges));
}

static int compare_starts(const void *left, const void *right)
{
	const struct ws_range *a = left;
	const struct ws_range *b = right;
	return (a->start > b->start) - (a->start < b->start);
}

void ws_ranges_sort(GArray *ranges)
{
	g_array_sort(ranges, compare_starts);
}

unsigned ws_ranges_count_up_to(GArray *ranges, uint64_t address)
{
	size_t size = g_array_get_element_size(ranges);
	unsigned low = 0;
	unsigned high = ranges->len;
	while (low < high) {
		unsigned middle = low + (high - low) / 2;
		const struct ws_range *range = (const struct ws_range *)(ranges->data + middle * size);
		if (range->start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void *ws_ranges_find(GArray *ranges, uint64_t address)
{
	unsigned count = ws_ranges_count_up_to(ranges, address);
	if (count == 0)
		return NULL;
	struct ws_range *range = range_at(ranges, count - 1);
	return address < range->end ? range : NULL;
}

/** Make @address a boundary between elements. Returns the index of the first element at or after it. */
static unsigned split_at(GArray *ranges, uint64_t address)
{
	unsigned count = ws_ranges_count_up_to(ranges, address);
	if (count == 0 || range_at(ranges, count - 1)->end <= address)
		return count;
	struct ws_range *lower = range_at(ranges, count - 1);
	if (lower->start == address)
		return count - 1;
	g_autofree struct ws_range *upper = g_memdup2(lower, g_array_get_element_size(ranges));
	lower->end = address;
	upper->start = address;
	g_array_insert_vals(ranges, count, upper, 1);
	return count;
}

void ws_ranges_overwrite(GArray *ranges, const void *element)
{
	const struct ws_range *range = element;
	if (range->start >= range->end)
		return;
	unsigned first = split_at(ranges, range->start);
	unsigned after = split_at(ranges, range->end);
	if (after > first)
		g_array_remove_range(ranges, first, after - first);
	g_array_insert_vals(ranges, first, element, 1);
}
