#include "probe/mpi/signature.h"

#include <string.h>

#include "spool/mpi.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

// Arrays and not pointers, which every process would have to relocate.
static const struct row {
	char name[28];
	char fortran[28];
	char parameters[68];
	uint8_t class;
	uint8_t shape;
} rows[] = {
#define CALL(name, fortran, class, shape, parameters)                                                        \
	{ #name, #fortran, parameters, WS_MPI_##class, WS_SHAPE_##shape },
#define DATA CALL
#include "model/mpi_functions.h"
};

enum trait {
	BOTH_SIDES = 1 << 0,
	IS_TEXT = 1 << 1,
	IS_PERSISTENT = 1 << 2,
	SHARES_POSITION = 1 << 3,
};

#define NO_ROLE WS_ROLES

// Any other word, such as "_", is a parameter that is only passed on.
static const struct word {
	char text[16];
	uint8_t role;
	uint8_t traits;
	uint8_t kind;
} words[] = {
	{ "send_buffer", WS_ROLE_BUFFER + WS_MPI_OUT, 0, 0 },
	{ "receive_buffer", WS_ROLE_BUFFER + WS_MPI_IN, 0, 0 },
	{ "count", WS_ROLE_COUNT, BOTH_SIDES, 0 },
	{ "send_count", WS_ROLE_COUNT + WS_MPI_OUT, 0, 0 },
	{ "receive_count", WS_ROLE_COUNT + WS_MPI_IN, 0, 0 },
	{ "send_counts", WS_ROLE_COUNTS + WS_MPI_OUT, 0, 0 },
	{ "receive_counts", WS_ROLE_COUNTS + WS_MPI_IN, 0, 0 },
	{ "type", WS_ROLE_TYPE, BOTH_SIDES, 0 },
	{ "send_type", WS_ROLE_TYPE + WS_MPI_OUT, 0, 0 },
	{ "receive_type", WS_ROLE_TYPE + WS_MPI_IN, 0, 0 },
	{ "send_types", WS_ROLE_TYPES + WS_MPI_OUT, 0, 0 },
	{ "receive_types", WS_ROLE_TYPES + WS_MPI_IN, 0, 0 },
	{ "dest", WS_ROLE_PEER + WS_MPI_OUT, 0, 0 },
	{ "target", WS_ROLE_PEER + WS_MPI_OUT, 0, 0 },
	{ "source", WS_ROLE_PEER + WS_MPI_IN, 0, 0 },
	{ "tag", WS_ROLE_TAG, BOTH_SIDES, 0 },
	{ "send_tag", WS_ROLE_TAG + WS_MPI_OUT, 0, 0 },
	{ "receive_tag", WS_ROLE_TAG + WS_MPI_IN, 0, 0 },
	{ "root", WS_ROLE_ROOT, 0, 0 },
	{ "operation", WS_ROLE_OPERATION, 0, 0 },
	{ "comm", WS_ROLE_SCOPE, 0, WS_HANDLE_COMM },
	{ "window", WS_ROLE_SCOPE, 0, WS_HANDLE_WINDOW },
	{ "file", WS_ROLE_SCOPE, 0, WS_HANDLE_FILE },
	{ "shared_file", WS_ROLE_SCOPE, SHARES_POSITION, WS_HANDLE_FILE },
	{ "new_comm", WS_ROLE_NEW_SCOPE, 0, WS_HANDLE_COMM },
	{ "new_window", WS_ROLE_NEW_SCOPE, 0, WS_HANDLE_WINDOW },
	{ "new_file", WS_ROLE_NEW_SCOPE, 0, WS_HANDLE_FILE },
	{ "old_comm", WS_ROLE_OLD_SCOPE, 0, WS_HANDLE_COMM },
	{ "old_window", WS_ROLE_OLD_SCOPE, 0, WS_HANDLE_WINDOW },
	{ "old_file", WS_ROLE_OLD_SCOPE, 0, WS_HANDLE_FILE },
	{ "request", WS_ROLE_REQUEST, 0, 0 },
	{ "persistent", WS_ROLE_REQUEST, IS_PERSISTENT, 0 },
	{ "requests", WS_ROLE_REQUESTS, 0, 0 },
	{ "length", WS_ROLE_LENGTH, 0, 0 },
	{ "status", WS_ROLE_STATUS, 0, 0 },
	{ "statuses", WS_ROLE_STATUSES, 0, 0 },
	{ "flag", WS_ROLE_FLAG, 0, 0 },
	{ "index", WS_ROLE_INDICES, 0, 0 },
	{ "indices", WS_ROLE_INDICES, 0, 0 },
	{ "done", WS_ROLE_DONE, 0, 0 },
	{ "message", WS_ROLE_MESSAGE, 0, 0 },
	{ "path", WS_ROLE_PATH, IS_TEXT, 0 },
	{ "text", NO_ROLE, IS_TEXT, 0 },
	{ "mode", WS_ROLE_MODE, 0, 0 },
	{ "offset", WS_ROLE_OFFSET, 0, 0 },
	{ "size", WS_ROLE_OFFSET, 0, 0 },
};

static const struct {
	char text[12];
	char meaning[48];
} phrases[] = {
	{ "SENT", "send_buffer send_count send_type" },
	{ "SENT_V", "send_buffer send_counts _ send_type" },
	{ "SENT_W", "send_buffer send_counts _ send_types" },
	{ "RECEIVED", "receive_buffer receive_count receive_type" },
	{ "RECEIVED_V", "receive_buffer receive_counts _ receive_type" },
	{ "RECEIVED_W", "receive_buffer receive_counts _ receive_types" },
};

static bool is_word(const char *text, size_t length, const char *word)
{
	return strlen(word) == length && memcmp(text, word, length) == 0;
}

static void apply(struct ws_mpi_signature *signature, const struct word *word)
{
	uint8_t position = ws_mpi_word_of(signature->arguments) + 1;
	int last_role = word->role + (word->traits & BOTH_SIDES ? WS_MPI_IN : 0);
	for (int role = word->role; role <= last_role && role < NO_ROLE; role++)
		signature->words[role] = position;
	if (word->role == WS_ROLE_SCOPE)
		signature->scope_kind = word->kind;
	if (word->role == WS_ROLE_NEW_SCOPE || word->role == WS_ROLE_OLD_SCOPE)
		signature->changed_kind = word->kind;
	signature->fortran_arguments += (word->traits & IS_TEXT) != 0;
	signature->is_persistent |= (word->traits & IS_PERSISTENT) != 0;
	signature->shares_position |= (word->traits & SHARES_POSITION) != 0;
}

static void add_parameters(struct ws_mpi_signature *signature, const char *text);

static void add_parameter(struct ws_mpi_signature *signature, const char *text, size_t length)
{
	for (size_t i = 0; i < LENGTH(phrases); i++) {
		if (is_word(text, length, phrases[i].text)) {
			add_parameters(signature, phrases[i].meaning);
			return;
		}
	}
	for (size_t i = 0; i < LENGTH(words); i++) {
		if (is_word(text, length, words[i].text))
			apply(signature, &words[i]);
	}
	signature->arguments++;
}

static void add_parameters(struct ws_mpi_signature *signature, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, " ");
		add_parameter(signature, text, length);
		text += length + (text[length] == ' ');
	}
}

static enum ws_mpi_account account_of(enum ws_mpi_class class)
{
	if (class == WS_MPI_SETUP)
		return WS_MPI_IN_SETUP;
	return class == WS_MPI_FILE || class == WS_MPI_FILE_ALL ? WS_MPI_IN_FILES : WS_MPI_IN_MESSAGES;
}

static struct ws_mpi_signature parse(const struct row *row)
{
	enum {
		ARGC_AND_ARGV = 2
	};
	struct ws_mpi_signature signature = { .shape = row->shape, .class = row->class };
	signature.account = account_of(row->class);
	add_parameters(&signature, row->parameters);
	signature.fortran_error = signature.arguments - (row->shape == WS_SHAPE_INIT ? ARGC_AND_ARGV : 0);
	signature.fortran_arguments += signature.fortran_error + 1;
	return signature;
}

unsigned ws_mpi_function_count(void)
{
	return LENGTH(rows);
}

const struct ws_mpi_signature *ws_mpi_signature_of(unsigned function)
{
	// Threads that race write the same bytes.
	static struct ws_mpi_signature signatures[LENGTH(rows)];
	static _Atomic bool is_parsed[LENGTH(rows)];
	if (!is_parsed[function]) {
		struct ws_mpi_signature parsed = parse(&rows[function]);
		atomic_signal_fence(memory_order_seq_cst);
		memcpy(&signatures[function], &parsed, sizeof(parsed));
		is_parsed[function] = true;
	}
	return &signatures[function];
}

void ws_mpi_stub_name(unsigned stub, char name[WS_MPI_NAME_SIZE])
{
	static const char endings[WS_MPI_FORMS][8] = {
		[WS_MPI_C] = "",        [WS_MPI_C_LARGE] = "_c",
		[WS_MPI_FORTRAN] = "_", [WS_MPI_FORTRAN_POINTER] = "_cptr_",
		[WS_MPI_F08] = "_f08_", [WS_MPI_F08_DESCRIBED] = "_f08ts_",
	};
	const struct row *row = &rows[stub / WS_MPI_FORMS];
	bool is_fortran = stub % WS_MPI_FORMS >= WS_MPI_FORTRAN;
	char *end = stpcpy(name, is_fortran ? "mpi_" : "MPI_");
	stpcpy(stpcpy(end, is_fortran ? row->fortran : row->name), endings[stub % WS_MPI_FORMS]);
}
