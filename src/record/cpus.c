#include "record/cpus.h"

#include <stdlib.h>

static int compare_ints(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

GArray *ws_cpus_without(const GArray *cpus, const GArray *others)
{
	GArray *rest = g_array_new(FALSE, FALSE, sizeof(int));
	for (guint i = 0; i < cpus->len; i++) {
		int cpu = g_array_index(cpus, int, i);
		if (!others->len || !bsearch(&cpu, others->data, others->len, sizeof(int), compare_ints))
			g_array_append_val(rest, cpu);
	}
	return rest;
}

void ws_cpus_add(GArray *cpus, const GArray *more)
{
	g_autoptr(GArray) added = ws_cpus_without(more, cpus);
	if (added->len == 0)
		return;
	g_array_append_vals(cpus, added->data, added->len);
	g_array_sort(cpus, compare_ints);
}
