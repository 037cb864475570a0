// analyze/trace/matching.h: which send goes with which receive, and which calls make up a collective.
//
// Messages are matched by their order on each communicator, pair of ranks and tag, and only as far as that
// order is sure. No clock is compared with another host's.
#pragma once
#include "analyze/trace/trace.h"

struct ws_message {
	const struct ws_operation *send;
	const struct ws_operation *sent;    // NULL if the send isn't seen to complete, and for a probe.
	const struct ws_operation *receive; // Or a probe that found the message.
};

struct ws_collective {
	enum ws_mpi_class class;
	const struct ws_operation *entries; // The earliest first.
	size_t entry_count;
	const struct ws_operation *exits;
	size_t exit_count;
	const struct ws_operation *root; // Its entry; NULL if there is none.
	bool is_whole;                   // Every member's entry is here.
};

struct ws_match_visitor {
	void (*message)(const struct ws_message *message, void *data);
	void (*collective)(const struct ws_collective *collective, void *data);
	void *data;
};

/** Sorts @trace's operations. Returns how many receives have no sure send. */
size_t ws_mpi_trace_match(ws_mpi_trace *trace, const struct ws_match_visitor *visitor);
