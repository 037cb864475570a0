// record/members.h: the wrappers that a recorder serves. Nothing here ever waits for one of them.
#pragma once
#include <glib.h>
#include <poll.h>

#include "record/protocol.h"

enum ws_member_state {
	WS_MEMBER_CONNECTED,
	WS_MEMBER_JOINED,
	WS_MEMBER_ENDED, // It waits for its answer.
};

struct ws_member {
	int socket; // -1 once the wrapper has died.
	enum ws_member_state state;
	struct ws_join join;
	int64_t answer_by; // Once it has ended.
};

struct ws_members {
	int listener; // -1 once nobody else may join.
	const char *spool;
	GPtrArray *all; // struct ws_member
};

/** Takes @listener over. */
void ws_members_init(struct ws_members *members, int listener, const char *spool);
void ws_members_clear(struct ws_members *members);

/** Append a struct pollfd for everything that ws_members_serve() would look at. */
void ws_members_add_descriptors(const struct ws_members *members, GArray *descriptors);

typedef void ws_request_handler(struct ws_member *member, const struct ws_request *request, void *data);

/** Pass on what has arrived, by @descriptors as added above and then polled, and welcome newcomers. */
void ws_members_serve(struct ws_members *members, const struct pollfd *descriptors,
                      ws_request_handler *handle, void *data);

/** Those who come later start another recorder. */
void ws_members_close_door(struct ws_members *members);

void ws_member_notify(const struct ws_member *member, const struct ws_notice *notice);

/** Hang up on @member, and free it. The others keep their order. */
void ws_members_remove(struct ws_members *members, struct ws_member *member);

/** Whether the other end of the connected @socket is the caller's own user. */
bool ws_is_own_user(int socket);
