#include "io_fixture.h"

struct plan plan_io_node(const char *host, double wall)
{
	struct plan plan = { .batch = ws_batch_new(), .last_pid = 100 };
	plan_host(&plan, host);
	ws_batch_attribute(plan.batch, plan.host, WS_KEY_RECORDING, "complete");
	ws_batch_amount(plan.batch, WS_RUN, WS_METRIC_WALL, at(0), at(wall), wall);
	ws_batch_attribute(plan.batch, WS_RUN, WS_KEY_SOURCES, "time io");
	ws_batch_attribute(plan.batch, WS_RUN, "folder", "/work");
	return plan;
}

struct plan plan_io_run(double wall)
{
	return plan_io_node("n1", wall);
}

ws_id add_file(struct plan *plan, const char *mount_point, const char *type, const char *path)
{
	ws_id file_system = ws_batch_resource(plan->batch, plan->host, WS_FILE_SYSTEM, mount_point);
	ws_batch_attribute(plan->batch, file_system, WS_KEY_TYPE, type);
	return ws_batch_resource(plan->batch, file_system, WS_FILE, path);
}

static void count_for_thread(const struct user *user, const struct ws_event *event, const char *metric,
                             double value)
{
	ws_batch_amount(user->plan->batch, event->thread, metric, event->start,
	                event->start + event->duration, value);
}

void make_call(struct user *user, struct call call)
{
	struct ws_event event = {
		.thread = user->thread,
		.kind = ws_io_op_kind(call.op),
		.start = at(call.start),
		.duration = at(call.seconds) - at(0),
		.resource = user->file,
		.arguments = { call.offset, call.bytes, call.error, call.flags },
	};
	ws_io_tally_add(&user->totals, call.op, &event);
	if (call.fate == KEPT)
		ws_batch_event(user->plan->batch, &event);
	if (call.fate == OVER_BUDGET || call.fate == NO_ROOM) {
		ws_io_tally_add(&user->dropped, call.op, &event);
		count_for_thread(user, &event,
		                 call.fate == NO_ROOM ? WS_METRIC_IO_NO_ROOM : WS_METRIC_IO_OVER_BUDGET, 1);
	}
	if (call.error == WS_IO_UNFINISHED) {
		count_for_thread(user, &event, WS_METRIC_IO_UNFINISHED, call.seconds);
		return;
	}
	count_for_thread(user, &event, WS_METRIC_IO_TIME, call.seconds);
	count_for_thread(user, &event, WS_METRIC_IO_CALLS, 1);
}

void make_calls(struct user *user, struct call first, int count, double pause, int64_t stride)
{
	for (int i = 0; i < count; i++) {
		struct call call = first;
		call.start += i * pause;
		call.offset += i * stride;
		make_call(user, call);
	}
}

void settle(struct user *user)
{
	ws_io_tally_write(&user->totals, user->plan->batch, user->thread, user->file, false);
	ws_io_tally_write(&user->dropped, user->plan->batch, user->thread, user->file, true);
}

void call_once(struct plan *plan, ws_id thread, ws_id file, struct call call)
{
	struct user user = { .plan = plan, .thread = thread, .file = file };
	make_call(&user, call);
	settle(&user);
}
