#include "model/mpi.h"

static const struct {
	const char *name;
	enum ws_mpi_class class;
} functions[] = {
#define CALL(name, fortran, class, shape, parameters) { "MPI_" #name, WS_MPI_##class },
#define DATA CALL
#include "model/mpi_functions.h"
};

static const char *const class_names[WS_MPI_CLASSES] = {
	[WS_MPI_OTHER] = "other",
	[WS_MPI_SETUP] = "setup",
	[WS_MPI_SEND] = "send",
	[WS_MPI_RECEIVE] = "receive",
	[WS_MPI_EXCHANGE] = "exchange",
	[WS_MPI_PROBE] = "probe",
	[WS_MPI_START] = "start",
	[WS_MPI_WAIT] = "wait",
	[WS_MPI_TEST] = "test",
	[WS_MPI_BARRIER] = "barrier",
	[WS_MPI_ALL_TO_ALL] = "all-to-all",
	[WS_MPI_ONE_TO_ALL] = "one-to-all",
	[WS_MPI_ALL_TO_ONE] = "all-to-one",
	[WS_MPI_SCAN] = "scan",
	[WS_MPI_NEIGHBOURS] = "neighbours",
	[WS_MPI_CREATE] = "create",
	[WS_MPI_ONE_SIDED] = "one-sided",
	[WS_MPI_WINDOW_SYNC] = "window-sync",
	[WS_MPI_FILE] = "file",
	[WS_MPI_FILE_ALL] = "collective-file",
};

enum ws_mpi_class ws_mpi_class_of(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		if (g_str_equal(functions[i].name, name))
			return functions[i].class;
	}
	return WS_MPI_OTHER;
}

const char *ws_mpi_class_name(enum ws_mpi_class class)
{
	return class_names[class];
}

const char *ws_mpi_function_of_kind(const char *kind)
{
	return g_str_has_prefix(kind, WS_EVENT_MPI_PREFIX "MPI_") ? kind + strlen(WS_EVENT_MPI_PREFIX) : NULL;
}
