// model/variant.h: short ways to put arrays and text that may be absent into GVariants, which summaries are.
#pragma once
#include <glib.h>
#include <stdbool.h>

/** A floating "ai". */
static inline GVariant *ws_pack_ints(const GArray *ints)
{
	return g_variant_new_fixed_array(G_VARIANT_TYPE_INT32, ints->data, ints->len, sizeof(int));
}

/** Append those of an "ai" to @ints. */
static inline void ws_unpack_ints(GVariant *packed, GArray *ints)
{
	size_t count;
	const int *numbers = g_variant_get_fixed_array(packed, &count, sizeof(int));
	g_array_append_vals(ints, numbers, count);
}

/** Text is stored as "ay", since it need not be UTF-8; and what is absent, as empty. */
static inline const char *ws_or_empty(const char *text)
{
	return text ? text : "";
}

static inline const char *ws_unless_empty(const char *text)
{
	return *text ? text : NULL;
}
