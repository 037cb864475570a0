#include "launch/launch.h"

#include <errno.h>
#include <unistd.h>

#include "launch/child.h"
#include "launch/descriptors.h"
#include "launch/preload.h"
#include "launch/say.h"
#include "launch/session.h"
#include "record/describe.h"

// Returns the job's environment, and in @no_probe why it leaves the probe out, if it does.
static char **job_environment(const struct ws_settings *settings, const struct ws_session *session,
                              char **no_probe)
{
	if (!session->spool.path || settings->without_probe || !(settings->sources & WS_SOURCE_TIME)) {
		*no_probe = g_strdup("--no-probe was given");
		return g_get_environ();
	}
	g_autoptr(GError) error = NULL;
	g_autofree char *probe = ws_preload_find(&error);
	if (!probe) {
		*no_probe = g_strdup(error->message);
		return g_get_environ();
	}
	return ws_preload_environment(environ, probe, session->spool.path);
}

static struct ws_job_end run_to_end(struct ws_child *child, const struct ws_witness *witness,
                                    const struct ws_session *session, const char *program)
{
	int cause = ws_child_release(child);
	if (cause)
		ws_say("%s: %s", program, cause == ENOENT ? "command not found" : g_strerror(cause));
	const int kept[] = { STDERR_FILENO, session->socket, session->spool.lock, witness->socket };
	ws_descriptors_keep_only(kept, G_N_ELEMENTS(kept));

	struct ws_job_end end = ws_child_wait(child, witness);
	if (cause)
		end.kind = WS_END_CANCELLED;
	return end;
}

gboolean ws_launch_command(const struct ws_settings *settings, struct ws_outcome *outcome, GError **error)
{
	ws_descriptors_hold_standard();
	struct ws_session session;
	g_autoptr(GError) problem = NULL;
	bool records = ws_session_prepare(&session, settings, &problem);
	g_autofree char *no_probe = NULL;
	g_auto(GStrv) environment = job_environment(settings, &session, &no_probe);

	ws_child_hold_signals();
	struct ws_child child;
	if (!ws_child_fork(&child, settings->command, environment, error)) {
		ws_session_clear(&session);
		return FALSE;
	}
	struct ws_witness witness = ws_witness_start();
	struct ws_recording recording = {
		.settings = settings,
		.environment = environ,
		.no_probe = no_probe,
		.job = child.pid,
	};
	records = records && ws_session_start(&session, &recording, &problem);
	if (!records)
		ws_say("%s; the job runs unrecorded", problem->message);

	struct ws_job_end end = run_to_end(&child, &witness, &session, settings->command[0]);
	outcome->status = ws_shell_status(end.reaped.status);
	if (records && ws_session_finish(&session, &end))
		outcome->key = g_strdup(session.key);
	ws_witness_stop(&witness);
	ws_session_clear(&session);
	return TRUE;
}
