// Each InfiniBand port. RDMA traffic bypasses the kernel's network stack, so it is counted nowhere else.
#include <errno.h>

#include "record/node/source.h"

#define PATH "sys/class/infiniband"
#define DATA_WORD 4 // The data counters count bytes divided by four.

static const struct ws_field fields[] = {
	{ "ib.received_bytes", "bytes", WS_COUNTER, DATA_WORD, .key = "port_rcv_data" },
	{ "ib.sent_bytes", "bytes", WS_COUNTER, DATA_WORD, .key = "port_xmit_data" },
	{ "ib.received_packets", "", WS_COUNTER, 1, .key = "port_rcv_packets" },
	{ "ib.sent_packets", "", WS_COUNTER, 1, .key = "port_xmit_packets" },
	{ "ib.send_waits", "", WS_COUNTER, 1, .key = "port_xmit_wait" },
	{ "ib.send_drops", "", WS_COUNTER, 1, .key = "port_xmit_discards" },
	{ "ib.receive_errors", "", WS_COUNTER, 1, .key = "port_rcv_errors" },
	{ "ib.link_downs", "", WS_COUNTER, 1, .key = "link_downed" },
};

static bool put_port(ws_source *source, const char *device, const char *port)
{
	g_autofree char *name = g_strconcat(device, ":", port, NULL);
	g_autofree char *folder = g_strconcat(PATH "/", device, "/ports/", port, "/counters", NULL);
	ws_id resource = ws_source_resource(source, WS_PORT, name);
	bool found = false;
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		double raw = ws_files_number(source->files, folder, fields[i].key);
		// A 32-bit counter sticks at its top instead of wrapping, which would read as no traffic.
		if (raw != UINT32_MAX)
			found |= ws_source_put(source, resource, &fields[i], raw);
	}
	return found;
}

static bool read_infiniband(ws_source *source)
{
	const GPtrArray *devices = ws_files_list_cached(source->files, PATH, source->now);
	if (!devices && errno != ENOENT)
		return ws_source_unreadable(source, PATH);
	if (!devices || devices->len == 0)
		return ws_source_absent(source, "the node has no InfiniBand adapter");

	bool found = false;
	for (guint i = 0; i < devices->len; i++) {
		g_autofree char *folder = g_strconcat(PATH "/", devices->pdata[i], "/ports", NULL);
		const GPtrArray *ports = ws_files_list_cached(source->files, folder, source->now);
		for (guint j = 0; ports && j < ports->len; j++)
			found |= put_port(source, devices->pdata[i], ports->pdata[j]);
	}
	return found || ws_source_fail(source, "no port under /" PATH " has counters that can be read");
}

const struct ws_source_type ws_infiniband_source = {
	.name = "infiniband",
	.read = read_infiniband,
	.costly = true,
};
