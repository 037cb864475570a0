// model/mpi.h: the vocabulary of MPI. These strings and numbers are stored, so they can't change.
//
// Results hold exact totals, and are there by default. Events are there only with WS_SOURCE_NAME_MPI_TRACE.
// Every rank here is a rank in MPI_COMM_WORLD. MPI-IO is also a layer of model/io.h.
#pragma once
#include "model/io_tally.h"
#include "model/mpi_classes.h"

#define WS_SOURCE_NAME_MPI "mpi"
#define WS_SOURCE_NAME_MPI_TRACE "mpi:trace"

// Resource types, all under the run.
#define WS_MPI_FUNCTION "mpi-function"     // Named as in C, as in "MPI_Send", whatever language called it.
#define WS_MPI_PEER "mpi-peer"             // Named by its world rank.
#define WS_MPI_COMMUNICATOR "communicator" // The same id on all its members. The name only makes it unique.

// Attributes of a communicator. Each window and each open file of MPI-IO counts as a communicator of its own.
// Two launches in one run share ids unless they have PMIx namespaces.
// Members are as in "0-3,8,5", in the communicator's order; of an intercommunicator, both groups.
#define WS_KEY_MPI_MEMBERS "members"
#define WS_KEY_MPI_MEMBER_COUNT "size"

// Attributes of a process that has initialised MPI. It may be a child of the process that is the job's rank.
#define WS_KEY_MPI_RANK "mpi.rank"
#define WS_KEY_MPI_SIZE "mpi.size"
#define WS_KEY_MPI_LIBRARY "mpi.library" // As in "Open MPI v4.1.4".

// Of a process: why some or all of its calls are in no total, as words that can follow "MPI calls were not
// seen: ". Its host has the same under WS_KEY_MISSING_PREFIX. With no WS_KEY_MPI_RANK none was seen, and its
// MPI time is unknown. A process with neither attribute made no MPI call, unless it has WS_KEY_NO_PROBE.
#define WS_KEY_MPI_UNSEEN "mpi.unseen"

// Of a process: why its trace ends early. A trace has no holes: each thread's events are whole up to some
// call, and then it has no more. So matching by order is right as far as it goes.
#define WS_KEY_MPI_TRACE_CUT "mpi.trace_cut"

// Results of {thread, MPI function, function} or {thread, MPI function, function, line}, where the function
// and line made the call. Intervals may be 30 s long. A call counts when it returns, failed or not, and only
// if it is not inside another. Bytes count for the call that names the buffer, so for MPI_Irecv and not for
// MPI_Wait; those of a persistent request count for MPI_Start or MPI_Startall. A collective's bytes are those
// that it takes from the send buffer and puts into the receive buffer. Writing to a file or window is
// sending.
#define WS_METRIC_MPI_SITE_PREFIX "mpi_site."
#define WS_METRIC_MPI_SITE_CALLS "mpi_site.calls"
#define WS_METRIC_MPI_SITE_TIME "mpi_site.time" // A call that never returned is here, but not in the calls.
#define WS_METRIC_MPI_SITE_SENT "mpi_site.sent_bytes"
#define WS_METRIC_MPI_SITE_RECEIVED "mpi_site.received_bytes"

// Then a number below WS_IO_SIZE_CLASSES, from ws_io_size_class(): how many messages had that size. A
// collective is one message, of the bytes sent or, if none, received. MPI_Sendrecv counts by what it sends.
#define WS_METRIC_MPI_SITE_SIZE_PREFIX "mpi_site.size."

// Results of {process, peer}, in intervals as above: the point-to-point messages that the process sent to
// the peer, counted when posted, and those that it received from the peer, counted when complete.
#define WS_METRIC_MPI_PAIR_PREFIX "mpi_pair."
#define WS_METRIC_MPI_PAIR_SENT "mpi_pair.sent"
#define WS_METRIC_MPI_PAIR_SENT_BYTES "mpi_pair.sent_bytes"
#define WS_METRIC_MPI_PAIR_RECEIVED "mpi_pair.received"
#define WS_METRIC_MPI_PAIR_RECEIVED_BYTES "mpi_pair.received_bytes"

// Results of {thread}, in intervals of about a second at most. A call in progress counts as far as it has
// got. Such time is a second cut across the thread's states, and overlaps the I/O and locks inside the calls.
#define WS_METRIC_MPI_PREFIX "mpi."
#define WS_METRIC_MPI_TIME "mpi.time"
#define WS_METRIC_MPI_CALLS "mpi.calls"
#define WS_METRIC_MPI_SETUP_TIME "mpi.setup_time" // Of the time, that in WS_MPI_SETUP.
#define WS_METRIC_MPI_FILE_TIME "mpi.file_time"   // Of the time, that in WS_MPI_FILE and WS_MPI_FILE_ALL.
#define WS_METRIC_MPI_UNTRACED "mpi.untraced"     // Of the calls, those after WS_KEY_MPI_TRACE_CUT.

// Result of {thread, MPI function}: the seconds in a call that had not returned when the recording ended.
#define WS_METRIC_MPI_UNFINISHED "mpi.unfinished"

// Results of {process}, each written once: the call's seconds, in an interval that is exactly the call.
#define WS_METRIC_MPI_LIFE_PREFIX "mpi_life."
#define WS_METRIC_MPI_LIFE_INIT "mpi_life.init" // Or MPI_Init_thread.
#define WS_METRIC_MPI_LIFE_FINALIZE "mpi_life.finalize"

// Every event's kind begins with this. Events of one thread come in order; those of several are up to seconds
// out of order. The resource is the innermost frame outside MPI, or WS_RUN if that is unknown.
//
// A call's kind is the prefix and the function's name, as in "mpi.MPI_Send". What it did follows it directly
// among its thread's events, as the parts below, so a reader need know nothing of single functions. A call's
// arguments are those of its first part. With no part, it has WS_MPI_NONE for what it has no use for.
#define WS_EVENT_MPI_PREFIX "mpi."

// Each part starts with the call that posted the operation, and ends with the call that it follows.
//
// Messages with the same communicator, sender, receiver and tag can't overtake each other: in the order of
// their starts, the nth WS_EVENT_MPI_SEND is the nth WS_EVENT_MPI_RECEIVE. Receives come in the order of
// completion, so sort them. Peer, tag and bytes are the true ones, never wildcards. MPI_PROC_NULL and
// cancelled receives give no part. A matched probe is the receive, and its MPI_Mrecv has no part.
#define WS_EVENT_MPI_SEND "mpi.send"           // Posted.
#define WS_EVENT_MPI_SEND_DONE "mpi.send_done" // Complete: follows MPI_Send too. Has its send's start.
#define WS_EVENT_MPI_RECEIVE "mpi.receive"     // Complete.
#define WS_EVENT_MPI_PROBE "mpi.probe" // Found the message that the next such receive to start will take.

// The members' parts of one collective have the same communicator and WS_MPI_SEQUENCE.
#define WS_EVENT_MPI_COLLECTIVE "mpi.collective"           // Entered. The call's class says who needs whom.
#define WS_EVENT_MPI_COLLECTIVE_DONE "mpi.collective_done" // Complete: follows a blocking one too.

enum ws_mpi_argument {
	WS_MPI_COMM, // The id of a WS_MPI_COMMUNICATOR, or WS_RUN for none.
	WS_MPI_RANK, // The peer, a collective's root, or the target of a one-sided call; or WS_MPI_NONE.
	WS_MPI_TAG,
	WS_MPI_SEQUENCE = WS_MPI_TAG, // Of a collective: how many came before it on its communicator.
	WS_MPI_BYTES,                 // Of a collective: as for WS_METRIC_MPI_SITE_SIZE_PREFIX.
};

#define WS_MPI_NONE (-1)

/** In place of a call's WS_MPI_BYTES: it had not returned when the recording ended. It has no parts. */
#define WS_MPI_UNFINISHED (-2)

/** The class of the function called @name, as in "MPI_Send"; WS_MPI_OTHER if unknown. It searches: keep it.
 */
enum ws_mpi_class ws_mpi_class_of(const char *name);

/** Such as "send" or "one-to-all". */
const char *ws_mpi_class_name(enum ws_mpi_class class);

/** The function's name in the @kind of a call's event; NULL for a part, or an event that is not MPI's. */
const char *ws_mpi_function_of_kind(const char *kind);
