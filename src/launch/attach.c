#include "launch/launch.h"

#include <errno.h>
#include <signal.h>

#include "launch/session.h"
#include "model/error.h"
#include "model/model.h"
#include "record/procfs.h"

#define LOOK_INTERVAL (20 * WS_NS_PER_MS)

static gboolean check_target(pid_t pid, GError **error)
{
	if (!ws_procfs_is_alive(pid))
		return ws_fail(error, WS_ERROR_NOT_FOUND, "there is no process %d", pid);
	g_autofree char *maps = ws_procfs_contents(pid, "maps", NULL);
	if (!maps)
		return ws_fail(error, WS_ERROR_FAILED, "process %d is another user's, or is protected", pid);
	if (tgkill(pid, pid, 0) != 0 && errno == ESRCH)
		return ws_fail(error, WS_ERROR_USAGE, "%d is a thread; give the id of its process", pid);
	return TRUE;
}

static void wait_for_end(const struct ws_settings *settings, const sigset_t *stops)
{
	int64_t deadline = settings->duration ? ws_now() + settings->duration : INT64_MAX;
	for (int64_t left; (left = deadline - ws_now()) > 0 && ws_procfs_is_alive(settings->pid);) {
		const struct timespec pause = { .tv_nsec = MIN(left, LOOK_INTERVAL) };
		if (sigtimedwait(stops, NULL, &pause) > 0)
			return;
	}
}

gboolean ws_launch_attach(const struct ws_settings *settings, struct ws_outcome *outcome, GError **error)
{
	if (!check_target(settings->pid, error))
		return FALSE;
	sigset_t stops;
	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGHUP);
	sigprocmask(SIG_BLOCK, &stops, NULL);

	g_auto(GStrv) environment = ws_procfs_strings(settings->pid, "environ");
	char *none[] = { NULL };
	struct ws_recording recording = {
		.settings = settings,
		.environment = environment ? environment : none,
		.no_probe = "the process was attached to",
		.job = settings->pid,
	};
	struct ws_session session;
	bool started = ws_session_prepare(&session, settings, error) &&
	               ws_session_start(&session, &recording, error);
	if (started) {
		wait_for_end(settings, &stops);
		struct ws_job_end end = { .kind = WS_END_DETACHED, .time = ws_now() };
		outcome->key = ws_session_finish(&session, &end) ? g_strdup(session.key) : NULL;
		outcome->status = outcome->key ? 0 : 1;
	}
	ws_session_clear(&session);
	return started;
}
