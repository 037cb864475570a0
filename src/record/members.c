#include "record/members.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static void free_member(void *data)
{
	struct ws_member *member = data;
	if (member->socket >= 0)
		close(member->socket);
	g_free(member);
}

void ws_members_init(struct ws_members *members, int listener, const char *spool)
{
	*members = (struct ws_members){
		.listener = listener,
		.spool = spool,
		.all = g_ptr_array_new_with_free_func(free_member),
	};
}

void ws_members_close_door(struct ws_members *members)
{
	if (members->listener >= 0)
		close(members->listener);
	members->listener = -1;
}

void ws_members_clear(struct ws_members *members)
{
	ws_members_close_door(members);
	g_ptr_array_unref(members->all);
}

void ws_members_remove(struct ws_members *members, struct ws_member *member)
{
	g_ptr_array_remove(members->all, member);
}

void ws_member_notify(const struct ws_member *member, const struct ws_notice *notice)
{
	send(member->socket, notice, sizeof(*notice), MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool ws_is_own_user(int socket)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

void ws_members_add_descriptors(const struct ws_members *members, GArray *descriptors)
{
	struct pollfd ready = { .fd = members->listener, .events = POLLIN };
	g_array_append_val(descriptors, ready);
	for (guint i = 0; i < members->all->len; i++) {
		ready.fd = ((const struct ws_member *)members->all->pdata[i])->socket;
		g_array_append_val(descriptors, ready);
	}
}

static void welcome_newcomers(struct ws_members *members)
{
	for (int socket; (socket = accept4(members->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
		if (!ws_is_own_user(socket)) {
			close(socket);
			continue;
		}
		struct ws_member *member = g_new0(struct ws_member, 1);
		member->socket = socket;
		g_ptr_array_add(members->all, member);

		struct ws_notice notice = { .kind = WS_NOTICE_WELCOME };
		g_strlcpy(notice.spool, members->spool, sizeof(notice.spool));
		ws_member_notify(member, &notice);
	}
	if (errno == EMFILE || errno == ENFILE)
		ws_members_close_door(members);
}

static void hear(struct ws_member *member, ws_request_handler *handle, void *data)
{
	struct ws_request request;
	ssize_t size;
	while ((size = recv(member->socket, &request, sizeof(request), MSG_DONTWAIT)) == sizeof(request))
		handle(member, &request, data);

	// After a reset, what the wrapper sent before it died is still there to be read.
	if (size < 0 && (errno == EAGAIN || errno == ECONNRESET))
		return;
	close(member->socket);
	member->socket = -1;
}

void ws_members_serve(struct ws_members *members, const struct pollfd *descriptors,
                      ws_request_handler *handle, void *data)
{
	for (guint i = 0; i < members->all->len; i++) {
		if (descriptors[1 + i].revents)
			hear(members->all->pdata[i], handle, data);
	}
	if (descriptors[0].revents)
		welcome_newcomers(members);
}
