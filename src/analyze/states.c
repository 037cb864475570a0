#include "analyze/states.h"

#include "model/names.h"

const struct ws_state_names ws_states[WS_STATES] = {
	[WS_STATE_USER] = { WS_METRIC_USER, "user", "user_s", "running, user" },
	[WS_STATE_KERNEL] = { WS_METRIC_KERNEL, "kernel", "kernel_s", "running, kernel" },
	[WS_STATE_RUNQUEUE] = { WS_METRIC_RUNQUEUE, "runqueue", "runqueue_s", "waiting for a CPU" },
	[WS_STATE_STOLEN] = { WS_METRIC_STOLEN, "stolen", "stolen_s", "stolen (hypervisor, interrupts)" },
	[WS_STATE_STOPPED] = { WS_METRIC_STOPPED, "stopped", "stopped_s", "stopped (signal, debugger)" },
	[WS_STATE_DISK] = { WS_METRIC_DISK, "disk", "disk_s", "blocked on disk" },
	[WS_STATE_FUTEX] = { WS_METRIC_FUTEX, "futex", "futex_s", "blocked on a lock or thread" },
	[WS_STATE_SLEEP] = { WS_METRIC_SLEEP, "sleep", "sleep_s", "sleeping" },
	[WS_STATE_PIPE] = { WS_METRIC_PIPE, "pipe", "pipe_s", "blocked on a pipe or socket" },
	[WS_STATE_CHILD] = { WS_METRIC_CHILD, "child", "child_s", "waiting for a child process" },
	[WS_STATE_OTHER] = { WS_METRIC_OTHER, "other", "other_s", "blocked, other or not seen" },
};

enum ws_state ws_state_of(const char *metric)
{
	enum ws_state state = 0;
	while (state < WS_STATES && !g_str_equal(metric, ws_states[state].metric))
		state++;
	return state;
}

void ws_time_add(struct ws_time *sum, const struct ws_time *time)
{
	if (!time->threads)
		return;
	for (int state = 0; state < WS_STATES; state++)
		sum->seconds[state] += time->seconds[state];
	sum->start = sum->threads ? MIN(sum->start, time->start) : time->start;
	sum->end = sum->threads ? MAX(sum->end, time->end) : time->end;
	sum->threads += time->threads;
}

static double sum_from(const struct ws_time *time, enum ws_state first)
{
	double sum = 0;
	for (int state = first; state < WS_STATES; state++)
		sum += time->seconds[state];
	return sum;
}

double ws_time_total(const struct ws_time *time)
{
	return sum_from(time, WS_STATE_USER);
}

double ws_time_cpu(const struct ws_time *time)
{
	return time->seconds[WS_STATE_USER] + time->seconds[WS_STATE_KERNEL];
}

double ws_time_blocked(const struct ws_time *time)
{
	return sum_from(time, WS_STATE_DISK);
}

double ws_time_busy(const struct ws_time *time)
{
	return ws_time_cpu(time) + time->seconds[WS_STATE_RUNQUEUE] + time->seconds[WS_STATE_STOLEN] +
	       time->seconds[WS_STATE_DISK];
}

double ws_time_span(const struct ws_time *time)
{
	return ws_seconds(time->end - time->start);
}

enum ws_state ws_time_largest(const struct ws_time *time, enum ws_state first)
{
	enum ws_state largest = first;
	for (enum ws_state state = first; state < WS_STATES; state++) {
		if (time->seconds[state] > time->seconds[largest])
			largest = state;
	}
	return largest;
}
