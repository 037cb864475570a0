#include "launch/election.h"

#include <errno.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "model/error.h"
#include "record/members.h"

// The winner listens a moment after it binds.
#define ATTEMPTS 400
#define PAUSE_US 5000

struct address {
	struct sockaddr_un name;
	socklen_t size;
};

// Containers on one node may share its network but not its process ids or its name.
static struct address address_of(const char *store, const char *key)
{
	struct stat namespace = { 0 };
	stat("/proc/self/ns/pid", &namespace);
	g_autofree char *identity = g_strdup_printf(
	        WS_VERSION "\n%ju\n%s\n%s\n%s", (uintmax_t) namespace.st_ino, g_get_host_name(), store, key);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);

	struct address address = { .name.sun_family = AF_UNIX };
	int length = g_snprintf(address.name.sun_path + 1, sizeof(address.name.sun_path) - 1, "whyslow-%u-%s",
	                        (unsigned)geteuid(), hash);
	address.size = offsetof(struct sockaddr_un, sun_path) + 1 + length;
	return address;
}

static int new_socket(void)
{
	return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int connect_to(const struct address *address)
{
	int connection = new_socket();
	if (connect(connection, (const struct sockaddr *)&address->name, address->size) == 0 &&
	    ws_is_own_user(connection))
		return connection;
	close(connection);
	return -1;
}

static int listen_at(const struct address *address)
{
	int listener = new_socket();
	if (listener < 0 || (bind(listener, (const struct sockaddr *)&address->name, address->size) == 0 &&
	                     listen(listener, SOMAXCONN) == 0))
		return listener;
	int cause = errno;
	close(listener);
	errno = cause;
	return -1;
}

int ws_election_find(const char *store, const char *key)
{
	struct address address = address_of(store, key);
	return connect_to(&address);
}

gboolean ws_election_hold(const char *store, const char *key, struct ws_election *election, GError **error)
{
	struct address address = address_of(store, key);
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		election->listener = listen_at(&address);
		if (election->listener < 0 && errno != EADDRINUSE)
			return ws_fail_errno(error, "can't start the recorder");
		election->socket = connect_to(&address);
		if (election->socket >= 0)
			return TRUE;
		close(election->listener);
		g_usleep(PAUSE_US);
	}
	return ws_fail(error, WS_ERROR_FAILED, "this node's recorder can't be reached");
}
