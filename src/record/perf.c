#include "record/perf.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "model/error.h"
#include "record/perf_records.h"
#include "record/ring.h"

#define SMALLEST_RING (128 << 10)
#define USUAL_RING (1 << 20)
#define LARGEST_RING (4 << 20)

struct cpu_ring {
	int descriptor;
	struct ws_ring ring;
};

struct ws_perf {
	struct perf_event_attr attributes;
	GArray *descriptors; // Of every event.
	GArray *rings;       // struct cpu_ring; all events of a CPU share one.
	uint64_t scratch[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

static struct perf_event_attr attributes_for(const struct ws_perf_options *options)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.disabled = options->at_exec,
		.enable_on_exec = options->at_exec,
		.inherit = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.context_switch = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1, // With no level given, half of the ring.
	};
	if (options->period) {
		attributes.config = PERF_COUNT_SW_TASK_CLOCK;
		attributes.sample_period = options->period;
		attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attributes.sample_regs_user = WS_PERF_REGISTERS;
		attributes.sample_stack_user = WS_STACK_COPY;
	}
	return attributes;
}

// Asks for less until the kernel agrees, and keeps asking for that.
static int open_event(struct perf_event_attr *attributes, pid_t tid, int cpu)
{
	for (;;) {
		int descriptor =
		        (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
		if (descriptor >= 0)
			return descriptor;
		if (errno == EINVAL && attributes->build_id)
			attributes->build_id = 0;
		else if ((errno == EACCES || errno == EPERM) && !attributes->exclude_kernel)
			attributes->exclude_kernel = 1;
		else
			return -1;
	}
}

static gboolean fail_to_open(GError **error)
{
	int cause = errno;
	const char *reason = g_strerror(cause);
	g_autofree char *setting = NULL;
	g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &setting, NULL, NULL);
	long paranoid = setting ? strtol(setting, NULL, 10) : 0;
	if (cause == EMFILE)
		return ws_fail(error, WS_ERROR_FAILED,
		               "perf events need more descriptors than ulimit -n allows");
	if (cause == EACCES && paranoid > 2)
		return ws_fail(
		        error, WS_ERROR_FAILED,
		        "perf events are refused: kernel.perf_event_paranoid is %ld and would have to be 2 or less",
		        paranoid);
	return ws_fail(error, WS_ERROR_FAILED,
	               "perf events are refused (%s), probably by seccomp "
	               "as in a container; kernel.perf_event_paranoid is %ld",
	               reason, paranoid);
}

static void unmap_rings(ws_perf *perf)
{
	for (guint i = 0; i < perf->rings->len; i++)
		ws_ring_unmap(&g_array_index(perf->rings, struct cpu_ring, i).ring);
}

static bool map_rings_of_size(ws_perf *perf, size_t size)
{
	for (guint i = 0; i < perf->rings->len; i++) {
		struct cpu_ring *ring = &g_array_index(perf->rings, struct cpu_ring, i);
		if (!ws_ring_map(&ring->ring, ring->descriptor, size)) {
			unmap_rings(perf);
			return false;
		}
	}
	return true;
}

static gboolean map_rings(ws_perf *perf, const struct ws_perf_options *options, GError **error)
{
	// Room for a quarter of a second, in case the recorder is held up.
	size_t wanted = options->period ? WS_STACK_COPY * (WS_NS_PER_S / 4 / options->period) : 0;
	size_t size = USUAL_RING;
	while (size < wanted && size < LARGEST_RING)
		size *= 2;
	while (size > SMALLEST_RING && size * perf->rings->len > options->budget)
		size /= 2;
	for (; size >= SMALLEST_RING; size /= 2) {
		if (map_rings_of_size(perf, size))
			return TRUE;
	}
	return ws_fail(error, WS_ERROR_FAILED,
	               "perf events need %d KiB of locked memory for each CPU, which ulimit -l and "
	               "kernel.perf_event_mlock_kb don't leave",
	               SMALLEST_RING >> 10);
}

struct follower {
	int descriptor;
	int leader;
};

static gboolean open_cpu(ws_perf *perf, const struct ws_perf_options *options, int cpu, GArray *followers,
                         GError **error)
{
	struct cpu_ring ring = { .descriptor = -1 };
	for (size_t i = 0; i < options->tid_count; i++) {
		int descriptor = open_event(&perf->attributes, options->tids[i], cpu);
		if (descriptor < 0 && errno == ESRCH)
			continue; // That thread has just ended.
		if (descriptor < 0)
			return fail_to_open(error);
		g_array_append_val(perf->descriptors, descriptor);

		struct follower follower = { .descriptor = descriptor, .leader = ring.descriptor };
		if (ring.descriptor >= 0)
			g_array_append_val(followers, follower);
		else
			ring.descriptor = descriptor;
	}
	if (ring.descriptor < 0)
		return ws_fail(error, WS_ERROR_FAILED,
		               "the process ended before perf events could be opened");
	g_array_append_val(perf->rings, ring);
	return TRUE;
}

ws_perf *ws_perf_open(const struct ws_perf_options *options, GError **error)
{
	g_autoptr(ws_perf) perf = g_new0(ws_perf, 1);
	perf->attributes = attributes_for(options);
	perf->descriptors = g_array_new(FALSE, FALSE, sizeof(int));
	perf->rings = g_array_new(FALSE, FALSE, sizeof(struct cpu_ring));

	g_autoptr(GArray) cpus = ws_procfs_cpus(0);
	g_autoptr(GArray) followers = g_array_new(FALSE, FALSE, sizeof(struct follower));
	for (guint i = 0; i < cpus->len; i++) {
		if (!open_cpu(perf, options, g_array_index(cpus, int, i), followers, error))
			return NULL;
	}
	if (!map_rings(perf, options, error))
		return NULL;
	for (guint i = 0; i < followers->len; i++) {
		const struct follower *follower = &g_array_index(followers, struct follower, i);
		if (ioctl(follower->descriptor, PERF_EVENT_IOC_SET_OUTPUT, follower->leader) != 0) {
			ws_fail_errno(error, "perf events can't share a buffer");
			return NULL;
		}
	}
	return g_steal_pointer(&perf);
}

void ws_perf_close(ws_perf *perf)
{
	if (!perf)
		return;
	unmap_rings(perf);
	for (guint i = 0; i < perf->descriptors->len; i++)
		close(g_array_index(perf->descriptors, int, i));
	g_array_unref(perf->descriptors);
	g_array_unref(perf->rings);
	g_free(perf);
}

bool ws_perf_samples_kernel(const ws_perf *perf)
{
	return !perf->attributes.exclude_kernel;
}

size_t ws_perf_size(const ws_perf *perf)
{
	return perf->rings->len * g_array_index(perf->rings, struct cpu_ring, 0).ring.size;
}

void ws_perf_add_descriptors(const ws_perf *perf, GArray *descriptors)
{
	for (guint i = 0; i < perf->rings->len; i++) {
		struct pollfd ready = { .fd = g_array_index(perf->rings, struct cpu_ring, i).descriptor,
			                .events = POLLIN };
		g_array_append_val(descriptors, ready);
	}
}

struct waiting_ring {
	int64_t time; // Of its next record.
	struct ws_ring *ring;
};

// Keep @waiting in order of falling time, so that the next record is always in the last ring.
static void insert_waiting(GArray *waiting, struct ws_ring *ring, int64_t cutoff)
{
	struct waiting_ring entry = { .time = ws_ring_next_time(ring), .ring = ring };
	if (entry.time > cutoff)
		return;
	guint place = waiting->len;
	while (place > 0 && g_array_index(waiting, struct waiting_ring, place - 1).time < entry.time)
		place--;
	g_array_insert_val(waiting, place, entry);
}

void ws_perf_drain(ws_perf *perf, struct ws_tasks *tasks, int64_t cutoff)
{
	g_autoptr(GArray) waiting =
	        g_array_sized_new(FALSE, FALSE, sizeof(struct waiting_ring), perf->rings->len);
	for (guint i = 0; i < perf->rings->len; i++) {
		struct ws_ring *ring = &g_array_index(perf->rings, struct cpu_ring, i).ring;
		ws_ring_refresh(ring);
		insert_waiting(waiting, ring, cutoff);
	}
	while (waiting->len > 0) {
		struct ws_ring *ring = g_array_index(waiting, struct waiting_ring, waiting->len - 1).ring;
		g_array_set_size(waiting, waiting->len - 1);
		ws_perf_take_record(tasks, ws_ring_peek(ring, perf->scratch));
		ws_ring_consume(ring);
		insert_waiting(waiting, ring, cutoff);
	}
}
