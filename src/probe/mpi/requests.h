// probe/mpi/requests.h: operations that one call begins and another ends.
#pragma once
#include "probe/mpi/scopes.h"

/** A receive that has been posted. */
struct ws_mpi_receipt {
	const struct ws_mpi_ranks *peers; // NULL if its message was counted when a probe matched it.
	uint32_t scope;
};

/** A read or write of MPI-IO that has begun. */
struct ws_mpi_transfer {
	enum ws_io_op op;
	uint64_t file;
	int64_t offset;
	int64_t bytes;
};

struct ws_mpi_request {
	bool sends; // These two have @out.
	bool is_collective;
	bool receives;
	bool moves_data;
	bool is_persistent;
	bool is_active;
	bool was_cancelled;

	struct ws_mpi_place place; // These four are of the call that posted it.
	struct ws_mpi_site_entry *site;
	uint32_t thread;
	int64_t posted;
	struct ws_mpi_part out;
	union {
		struct ws_mpi_receipt receipt;
		struct ws_mpi_transfer transfer;
		int64_t persistent_bytes[2]; // Of a collective, by side.
	};
};

/** Follow the request that @call has made; the caller says what it does. NULL if it is complete already. */
struct ws_mpi_request *ws_mpi_request_add(const struct ws_mpi_call *call);

/**
 * Count the message that @status describes for its pair, and trace it as a part of @call that was @posted
 * earlier or, with 0, by @call. Returns its bytes, or -1 if there was none. In messages.c.
 */
int64_t ws_mpi_take_message(struct ws_mpi_call *call, struct ws_mpi_receipt receipt, const void *status,
                            int64_t posted);

/** Record @transfer, which began at @start and which @call has found done. In files.c. */
void ws_mpi_end_transfer(struct ws_mpi_call call, const struct ws_mpi_transfer *transfer, int64_t start);
