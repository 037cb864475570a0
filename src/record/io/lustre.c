// The offsets are those of lov_user_md_v1, _v3, lov_comp_md_v1 and their entries in Lustre's lustre_user.h.
#include "record/io/lustre.h"

#include <inttypes.h>

#include "model/format.h"
#include "model/io.h"
#include "record/cpus.h"
#include "store/bytes.h"

#define PLAIN_MAGIC 0x0BD10BD0
#define POOL_MAGIC 0x0BD30BD0
#define COMPOSITE_MAGIC 0x0BD60BD0
#define RELEASED_PATTERN 0x80000000 // Its data has gone to an archive.
#define INSTANTIATED 0x10

enum {
	PATTERN_AT = 4,
	STRIPE_SIZE_AT = 24,
	STRIPE_COUNT_AT = 28,
	PLAIN_HEADER = 32,
	POOL_HEADER = 48,
	STRIPE_SIZE = 24,
	TARGET_IN_STRIPE = 20,

	COMPONENT_COUNT_AT = 14,
	COMPOSITE_HEADER = 32,
	COMPONENT_SIZE = 48,
	FLAGS_IN_COMPONENT = 4,
	START_IN_COMPONENT = 8,
	OFFSET_IN_COMPONENT = 24,
};

struct reading {
	const uint8_t *bytes;
	size_t size;
	bool failed;
	GString *layout;
	GArray *targets;
};

static uint64_t field(struct reading *reading, size_t offset, size_t size)
{
	struct ws_cursor cursor = { .next = reading->bytes, .end = reading->bytes + reading->size };
	ws_take_bytes(&cursor, offset);
	uint64_t value = ws_take_fixed(&cursor, size);
	reading->failed |= cursor.failed;
	return cursor.failed ? 0 : value;
}

static void add_stripes(struct reading *reading, size_t offset, uint64_t start)
{
	uint64_t magic = field(reading, offset, 4);
	uint64_t count = field(reading, offset + STRIPE_COUNT_AT, 2);
	reading->failed |= magic != PLAIN_MAGIC && magic != POOL_MAGIC;
	if (count == 0 || field(reading, offset + PATTERN_AT, 4) & RELEASED_PATTERN)
		return;
	g_string_append_printf(reading->layout, "%s%" PRIu64 ":%" PRIu64, reading->layout->len ? ";" : "",
	                       start, field(reading, offset + STRIPE_SIZE_AT, 4));
	size_t stripes = offset + (magic == POOL_MAGIC ? POOL_HEADER : PLAIN_HEADER);
	g_autoptr(GArray) one = g_array_new(FALSE, FALSE, sizeof(int));
	g_array_set_size(one, 1);
	for (size_t i = 0; i < count && !reading->failed; i++) {
		int target = (int)field(reading, stripes + i * STRIPE_SIZE + TARGET_IN_STRIPE, 4);
		reading->failed |= target < 0;
		g_string_append_printf(reading->layout, "%c%d", i ? ',' : ':', target);
		g_array_index(one, int, 0) = target;
		ws_cpus_add(reading->targets, one);
	}
}

// A component that the file has not grown into has no targets yet.
static void add_components(struct reading *reading)
{
	uint64_t count = field(reading, COMPONENT_COUNT_AT, 2);
	for (size_t i = 0; i < count && !reading->failed; i++) {
		size_t component = COMPOSITE_HEADER + i * COMPONENT_SIZE;
		if (field(reading, component + FLAGS_IN_COMPONENT, 4) & INSTANTIATED)
			add_stripes(reading, field(reading, component + OFFSET_IN_COMPONENT, 4),
			            field(reading, component + START_IN_COMPONENT, 8));
	}
}

void ws_lustre_describe(ws_batch *batch, ws_id file, const uint8_t *attribute, size_t size)
{
	g_autoptr(GString) layout = g_string_new(NULL);
	g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(int));
	struct reading reading = { .bytes = attribute, .size = size, .layout = layout, .targets = targets };
	if (field(&reading, 0, 4) == COMPOSITE_MAGIC)
		add_components(&reading);
	else
		add_stripes(&reading, 0, 0);
	if (reading.failed || targets->len == 0)
		return;
	g_autofree char *ranges = ws_format_ranges((const int *)targets->data, targets->len);
	ws_batch_attribute(batch, file, WS_KEY_TARGETS, ranges);
	ws_batch_attribute(batch, file, WS_KEY_LAYOUT, layout->str);
}
