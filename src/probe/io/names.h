// probe/io/names.h: telling the recorder which file an operation is on. Safe in a signal handler.
#pragma once
#include "spool/io.h"

enum ws_file_kind {
	WS_FILE_UNKNOWN,  // Not looked at yet, or not open.
	WS_FILE_NONE,     // A pipe, a socket, a terminal, or the like.
	WS_FILE_UNPLACED, // A folder, or a device without offsets.
	WS_FILE_PLACED,
};

struct ws_file_facts {
	enum ws_file_kind kind;
	uint64_t file;
	uint64_t device;
};

/** Find out what @descriptor is open on, and record its name if that is a file. */
struct ws_file_facts ws_names_of_descriptor(int descriptor);

/** A path as a system call takes it. */
struct ws_typed_path {
	int folder;
	const char *path;
};

/** Record @operation as one on @path. @new_path is for a rename, and otherwise NULL. */
void ws_names_append(struct ws_io_operation *operation, struct ws_typed_path path,
                     const struct ws_typed_path *new_path);

/** Record where on Lustre the file lies. False if its file system is another. */
bool ws_names_note_layout(int descriptor, const struct ws_file_facts *facts);
