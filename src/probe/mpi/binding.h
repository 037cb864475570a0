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

struct ws_mpi_binding {
	_Alignas(64) struct ws_mpi_place place;
	uint32_t generation;
	bool is_recorded; // Then it has the next two.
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

/** Bind @place for the calling thread. It stays where it is until the next one; with no room, in @spare. */
struct ws_mpi_binding *ws_mpi_bind(struct ws_mpi_place place, struct ws_mpi_binding *spare);

static inline struct ws_mpi_binding *ws_mpi_binding_of(struct ws_mpi_place place,
                                                       struct ws_mpi_binding *spare)
{
	const struct ws_mpi_thread *thread = ws_mpi_own_thread;
	if (thread && thread->binding_mask) {
		struct ws_mpi_binding *slot = ws_mpi_binding_slot(thread, place);
		if (slot->generation == atomic_load_explicit(&ws_mpi_generation, memory_order_acquire))
			return slot;
	}
	return ws_mpi_bind(place, spare);
}
