// probe/mpi/common.h: the signatures of the most common calls, so that the compiler can fold them in.
//
// They only make calls quicker: one is used where it equals what model/mpi_functions.h gives.
#pragma once
#include "probe/mpi/signature.h"

#define WS_AT(argument) ((argument) + ((argument) >= WS_MPI_RETURN_WORD) + 1)

#define WS_MESSAGE_WORDS(side)                                                                               \
	[WS_ROLE_BUFFER + (side)] = WS_AT(0), [WS_ROLE_COUNT + (side)] = WS_AT(1),                           \
	                  [WS_ROLE_TYPE + (side)] = WS_AT(2), [WS_ROLE_PEER + (side)] = WS_AT(3),            \
	                  [WS_ROLE_TAG + WS_MPI_OUT] = WS_AT(4),                                             \
	                  [WS_ROLE_TAG + WS_MPI_IN] = WS_AT(4), [WS_ROLE_SCOPE] = WS_AT(5)

#define WS_PLAIN_CALL(its_shape, its_class, count)                                                           \
	.shape = (its_shape), .class = (its_class), .arguments = (count), .fortran_error = (count),          \
	.fortran_arguments = (count) + 1

static const struct ws_mpi_signature ws_mpi_like_send = {
	.words = { WS_MESSAGE_WORDS(WS_MPI_OUT) },
	WS_PLAIN_CALL(WS_SHAPE_TRANSFER, WS_MPI_SEND, 6),
};

static const struct ws_mpi_signature ws_mpi_like_isend = {
	.words = { WS_MESSAGE_WORDS(WS_MPI_OUT), [WS_ROLE_REQUEST] = WS_AT(6) },
	WS_PLAIN_CALL(WS_SHAPE_TRANSFER, WS_MPI_SEND, 7),
};

static const struct ws_mpi_signature ws_mpi_like_recv = {
	.words = { WS_MESSAGE_WORDS(WS_MPI_IN), [WS_ROLE_STATUS] = WS_AT(6) },
	WS_PLAIN_CALL(WS_SHAPE_TRANSFER, WS_MPI_RECEIVE, 7),
};

static const struct ws_mpi_signature ws_mpi_like_irecv = {
	.words = { WS_MESSAGE_WORDS(WS_MPI_IN), [WS_ROLE_REQUEST] = WS_AT(6) },
	WS_PLAIN_CALL(WS_SHAPE_TRANSFER, WS_MPI_RECEIVE, 7),
};

static const struct ws_mpi_signature ws_mpi_like_wait = {
	.words = { [WS_ROLE_REQUESTS] = WS_AT(0), [WS_ROLE_STATUS] = WS_AT(1) },
	WS_PLAIN_CALL(WS_SHAPE_COMPLETE, WS_MPI_WAIT, 2),
};
