#include "probe/core/stopwatches.h"

#include "probe/core/maps.h"
#include "probe/core/spool.h"
#include "probe/core/stack.h"

#define ROWS_IN_PAGE (WS_SPOOL_PAGE / sizeof(struct ws_stopwatch_row))
#define REMEMBERED_SITES 512

struct ws_stopwatch_settings ws_stopwatch_settings;

// The recorder has been told of these. Forgetting one only costs another record.
static _Atomic uint32_t announced[REMEMBERED_SITES];

void ws_stopwatches_start(void)
{
	for (size_t i = 0; ws_spool_header()->forked && i < REMEMBERED_SITES; i++) {
		if (announced[i])
			announced[i] = 0;
	}
	ws_stopwatch_settings = ws_spool_node()->stopwatches;
}

void ws_stopwatches_remark(enum ws_stopwatch_remark remark)
{
	struct ws_spool_header *header = ws_spool_header();
	if (header && !(header->stopwatches.remarks & remark))
		header->stopwatches.remarks |= remark;
}

bool ws_stopwatch_run(ws_stopwatch *stopwatch, int64_t now)
{
	if (WS_OWN_GET(*stopwatch) < 0)
		return false;
	WS_OWN_ADD(*stopwatch, -now);
	return true;
}

bool ws_stopwatch_stop(ws_stopwatch *stopwatch, int64_t now)
{
	int64_t value = WS_OWN_GET(*stopwatch);
	if (value >= 0)
		return false;
	// Two readings of the counter may be carried out in either order.
	WS_OWN_SET(*stopwatch, value + now > 0 ? value + now : 0);
	return true;
}

struct ws_stopwatch_row *ws_stopwatch_row(uint16_t index)
{
	return ws_spool_stopwatch_row(ws_spool_header(), index);
}

static uint32_t hash_of(uint64_t first, uint64_t second)
{
	const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t mixed = first * golden + second;
	return (uint32_t)(((mixed ^ mixed >> 32) * golden) >> 32);
}

static struct ws_record *begin_site_record(uint64_t site)
{
	if (site >> WS_SITE_ADDRESS_BITS < WS_SITE_FIRST_PATH)
		return ws_spool_begin(WS_RECORD_SITE, sizeof(struct ws_record_sample));
	ucontext_t context;
	ws_arch_take_context(&context);
	return ws_stack_copy(WS_RECORD_SITE, &context);
}

// The record lets the recorder name the site while its code is still mapped, and look past the libraries.
static WS_SELDOM void announce(struct ws_spool_header *header, const struct ws_row_key *key)
{
	uint32_t hash = hash_of(key->site, key->epoch) | 1;
	_Atomic uint32_t *memory = &announced[(hash >> 1) % REMEMBERED_SITES];
	if (key->type == WS_ROW_HOLDER || !key->site || *memory == hash)
		return;
	ws_maps_cover_sample();
	if (header->stopwatches.unread_sites >= WS_MOST_UNREAD_SITES)
		return;
	*memory = hash;
	struct ws_record *record = begin_site_record(key->site);
	if (!record)
		return;
	((struct ws_record_sample *)record->body)->cpu = (int64_t)key->site;
	header->stopwatches.unread_sites++;
	ws_spool_commit(record);
}

static bool try_row(uint32_t index, uint8_t type)
{
	_Atomic uint8_t *place = &ws_stopwatch_row(index)->type;
	uint8_t expected = WS_ROW_FREE;
	return index && *place == WS_ROW_FREE && atomic_compare_exchange_strong(place, &expected, type);
}

// The recorder clears the rows that it frees.
static uint16_t claim_row(struct ws_spool_header *header, uint8_t type)
{
	struct ws_spool_stopwatches *pool = &header->stopwatches;
	uint32_t used = pool->rows_used;
	for (uint32_t step = 0; used && step < ROWS_IN_PAGE; step++) {
		uint32_t index = pool->next_row++ % used;
		if (try_row(index, type))
			return index;
	}
	for (uint32_t index = used; index < WS_STOPWATCH_ROWS; index++) {
		size_t offset = (char *)ws_stopwatch_row(index) - (char *)header;
		if (!ws_spool_reserve(offset, sizeof(struct ws_stopwatch_row), 0))
			break;
		ws_spool_raise_mark(&pool->rows_used, (index / ROWS_IN_PAGE + 1) * ROWS_IN_PAGE);
		pool->next_row = index + 1;
		if (try_row(index, type))
			return index;
	}
	return 0;
}

static bool is_spent(const struct ws_stopwatch_row *row)
{
	return row->type != WS_ROW_REGION && row->time >= 0 && row->calls == row->calls_read;
}

static WS_SELDOM uint16_t add_row(_Atomic uint16_t *chain, const struct ws_row_key *key, unsigned most)
{
	unsigned alike = 0;
	uint16_t spent = 0;
	for (uint16_t index = *chain; index; index = ws_stopwatch_row(index)->next) {
		const struct ws_stopwatch_row *row = ws_stopwatch_row(index);
		alike += row->type == key->type;
		if (row->type == key->type && is_spent(row))
			spent = index;
	}
	uint16_t fresh = alike < most ? claim_row(ws_spool_header(), key->type) : 0;
	if (!fresh && !spent)
		return 0;

	announce(ws_spool_header(), key);
	struct ws_stopwatch_row *row = ws_stopwatch_row(fresh ? fresh : spent);
	row->site = key->site;
	row->lock = key->lock;
	row->epoch = key->epoch;
	row->kind = key->kind;
	if (!fresh)
		return spent;
	row->next = *chain;
	*chain = fresh;
	return fresh;
}

uint16_t ws_stopwatches_find(struct ws_spool_slot *slot, struct ws_row_key key, unsigned most)
{
	struct ws_thread_stopwatches *own = &slot->stopwatches;
	key.epoch = (uint16_t)atomic_load_explicit(&ws_spool_header()->epoch, memory_order_relaxed);
	_Atomic uint16_t *chain = &own->chains[hash_of(key.site, key.lock) % WS_STOPWATCH_CHAINS];
	for (uint16_t index = *chain; index; index = ws_stopwatch_row(index)->next) {
		const struct ws_stopwatch_row *row = ws_stopwatch_row(index);
		if (row->site == key.site && row->lock == key.lock && row->epoch == key.epoch &&
		    row->kind == key.kind && row->type == key.type)
			return index;
	}

	if (own->is_changing_chains) // This is a signal handler.
		return 0;
	own->is_changing_chains = true;
	atomic_signal_fence(memory_order_seq_cst);
	uint16_t index = add_row(chain, &key, most);
	atomic_signal_fence(memory_order_seq_cst);
	own->is_changing_chains = false;
	return index;
}

static void leave_barrier(struct ws_thread_stopwatches *own, struct ws_stopwatch_row *region, int64_t now)
{
	int64_t arrived = WS_OWN_GET(own->arrived);
	int64_t released = WS_OWN_GET(own->released);
	int64_t end = released && released < now ? released : now;
	// This comes first, so that the recorder never counts the time twice.
	WS_OWN_SET(own->arrived, 0);
	if (end > arrived)
		WS_OWN_ADD(region->phases[WS_PHASE_BARRIER], end - arrived);
	WS_OWN_ADD(own->idle, now - end);
}

void ws_stance_take(struct ws_spool_slot *slot, struct ws_stance stance, int64_t now)
{
	struct ws_thread_stopwatches *own = &slot->stopwatches;
	struct ws_stance before = ws_stance_of(slot);
	if (before.region && before.phase == WS_PHASE_BARRIER)
		leave_barrier(own, ws_stopwatch_row(before.region), now);
	else if (before.region)
		ws_stopwatch_stop(&ws_stopwatch_row(before.region)->phases[before.phase], now);

	WS_OWN_SET(own->region, stance.region);
	own->phase = stance.phase;
	if (stance.region && stance.phase == WS_PHASE_BARRIER)
		WS_OWN_SET(own->arrived, now);
	else if (stance.region)
		ws_stopwatch_run(&ws_stopwatch_row(stance.region)->phases[stance.phase], now);
}
