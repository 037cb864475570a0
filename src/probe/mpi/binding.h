// probe/mpi/binding.h: each thread's table of the places that call MPI.
//
// A call is bound for its place and not just by its name, since two plugins may mean different libraries.
#pragma once
#include "probe/mpi/thread.h"

/** A place that calls a stub. */
struct ws_mpi_place {
	uintptr_t caller; // The return address.
	uint32_t stub;
};

/** What a stub does next: return @result, or if there is a @jump, go there as if it had not been called. */
struct ws_mpi_outcome {
	uintptr_t result;
	void *jump;
};

struct ws_mpi_binding;
typedef struct ws_mpi_outcome (*ws_mpi_recorder)(uintptr_t *words, struct ws_mpi_binding *binding);

struct ws_mpi_binding {
	_Alignas(64) struct ws_mpi_place place;
	uint32_t generation;
	ws_mpi_recorder record; // NULL if its calls are only passed on. Else it has the next two.
	const struct ws_mpi_signature *signature;
	struct ws_mpi_site_entry *site;
	void *real; // NULL if nothing defines the name.
	struct ws_mpi_path *paths;
};

/** Bindings of another generation are out of date. Never 0. */
extern _Atomic uint32_t ws_mpi_generation;

/** A library has been unloaded, or MPI has begun or ended. */
static inline void ws_mpi_bind_anew(void)
{
	ws_mpi_generation += 2;
}

/** @place's slot in the table of @thread, which must have one. It may be empty or out of date. */
static inline struct ws_mpi_binding *ws_mpi_binding_slot(const struct ws_mpi_thread *thread,
                                                         struct ws_mpi_place place)
{
	struct ws_mpi_binding *slots = thread->bindings.start;
	for (size_t i = place.caller * UINT64_C(0x9e3779b97f4a7c15) >> 40;; i++) {
		struct ws_mpi_binding *slot = &slots[i & thread->binding_mask];
		if ((slot->place.caller == place.caller && slot->place.stub == place.stub) ||
		    !slot->place.caller)
			return slot;
	}
}

/** The calling thread's binding of @place, if it is up to date. It stays where it is until the next is made.
 */
static inline struct ws_mpi_binding *ws_mpi_binding_find(struct ws_mpi_place place)
{
	const struct ws_mpi_thread *thread = ws_mpi_own_thread;
	if (!thread || !thread->binding_mask)
		return NULL;
	struct ws_mpi_binding *slot = ws_mpi_binding_slot(thread, place);
	return slot->generation == atomic_load_explicit(&ws_mpi_generation, memory_order_acquire) ? slot
	                                                                                          : NULL;
}

/** Bind @place for the calling thread, and return a copy. With no room in its table, it is not recorded. */
struct ws_mpi_binding ws_mpi_bind(struct ws_mpi_place place);
