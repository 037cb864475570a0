// probe/mpi/shapes.h: what is done around a call, for each shape. Each of these calls ws_mpi_make() once.
#pragma once
#include "probe/mpi/call.h"

// messages.c
void ws_mpi_transfer(struct ws_mpi_call *call);
void ws_mpi_probe(struct ws_mpi_call *call);

// requests.c
void ws_mpi_start(struct ws_mpi_call *call);
void ws_mpi_complete(struct ws_mpi_call *call);
void ws_mpi_cancel(struct ws_mpi_call *call);
void ws_mpi_free_request(struct ws_mpi_call *call);

// collectives.c
void ws_mpi_collective(struct ws_mpi_call *call);

// creation.c
void ws_mpi_create(struct ws_mpi_call *call);
void ws_mpi_free(struct ws_mpi_call *call);

/** Before a call of that shape which isn't recorded. Unlike the rest, this doesn't make it. */
void ws_mpi_forget_scope(const struct ws_mpi_call *call);

// windows.c
void ws_mpi_access(struct ws_mpi_call *call);

// files.c
void ws_mpi_open(struct ws_mpi_call *call);
void ws_mpi_close(struct ws_mpi_call *call);
void ws_mpi_delete(struct ws_mpi_call *call);
void ws_mpi_use_file(struct ws_mpi_call *call);
void ws_mpi_set_view(struct ws_mpi_call *call);
void ws_mpi_move_data(struct ws_mpi_call *call);
void ws_mpi_end_split(struct ws_mpi_call *call);
