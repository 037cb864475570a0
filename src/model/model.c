#include "model/model.h"

#include <glib.h>
#include <string.h>
#include <time.h>

ws_id ws_resource_id(ws_id parent, const char *type, const char *name, ws_id target)
{
	g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
	const uint64_t links[] = { GUINT64_TO_LE(parent), GUINT64_TO_LE(target) };
	g_checksum_update(hash, (const guchar *)links, sizeof(links));
	g_checksum_update(hash, (const guchar *)type, strlen(type) + 1);
	g_checksum_update(hash, (const guchar *)name, strlen(name));

	uint64_t digest[2];
	gsize size = sizeof(digest);
	g_checksum_get_digest(hash, (guint8 *)digest, &size);
	ws_id id = GUINT64_FROM_LE(digest[0]);
	return id == WS_RUN ? 1 : id;
}

int64_t ws_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * WS_NS_PER_S + now.tv_nsec;
}
