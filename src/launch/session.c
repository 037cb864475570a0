#include "launch/session.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "launch/descriptors.h"
#include "launch/say.h"
#include "model/error.h"
#include "model/model.h"
#include "store/journal.h"
#include "store/store.h"

#define START_TIMEOUT_MS 20000
#define FINISH_TIMEOUT_MS 10000

gboolean ws_session_prepare(struct ws_session *session, const struct ws_settings *settings, GError **error)
{
	*session = (struct ws_session){ .spool.lock = -1, .socket = -1 };
	g_autofree char *base = ws_spool_base(settings->spool_base);
	ws_spool_folders_recover(base);

	g_autoptr(GError) problem = NULL;
	if (!ws_store_prepare(settings->store, &problem))
		ws_say("%s; the recording will wait in the spool if that lasts", problem->message);

	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *date = g_date_time_format(now, "%Y%m%dT%H%M%S");
	g_autofree char *unique = g_uuid_string_random();
	session->key = g_strdup_printf("%s-%.13s", date, unique);
	return ws_spool_folder_create(base, &session->spool, error);
}

// Bound to the wrapper's CPU, the recorder would make that one rank a straggler. The kernel keeps to the
// cpuset.
static void widen_affinity(void)
{
	cpu_set_t everything[8];
	memset(everything, 0xff, sizeof(everything));
	sched_setaffinity(0, sizeof(everything), everything);
}

static void raise_descriptor_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static _Noreturn void become_recorder(const struct ws_session *session, const struct ws_recording *recording)
{
	setsid();
	sigset_t everything;
	sigfillset(&everything);
	sigprocmask(SIG_BLOCK, &everything, NULL);
	prctl(PR_SET_NAME, "whyslow-record");
	const int kept[] = { recording->socket, session->spool.lock };
	ws_descriptors_keep_only(kept, G_N_ELEMENTS(kept));
	widen_affinity();
	raise_descriptor_limit();

	bool delivered = ws_recorder_run(recording);
	ws_spool_folder_remove(session->spool.path, !delivered);
	exit(delivered ? 0 : 1);
}

enum hearing {
	HEARD,
	RECORDER_DIED,
	TIMED_OUT,
};

static enum hearing hear(const struct ws_session *session, enum ws_notice_kind kind, int timeout_ms,
                         struct ws_notice *notice)
{
	struct pollfd ready = { .fd = session->socket, .events = POLLIN };
	while (poll(&ready, 1, timeout_ms) != 0) {
		if (recv(session->socket, notice, sizeof(*notice), 0) != sizeof(*notice))
			return RECORDER_DIED;
		if (notice->kind == kind)
			return HEARD;
	}
	return TIMED_OUT;
}

gboolean ws_session_start(struct ws_session *session, struct ws_recording *recording, GError **error)
{
	int sockets[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
		return ws_fail_errno(error, "can't start the recorder");
	session->socket = sockets[0];
	recording->socket = sockets[1];
	recording->spool = session->spool.path;
	recording->key = session->key;
	recording->wrapper = getpid();

	pid_t recorder = fork();
	if (recorder == 0)
		become_recorder(session, recording);
	if (recorder < 0)
		ws_fail_errno(error, "can't start the recorder");
	close(sockets[1]);

	struct ws_notice notice;
	enum hearing hearing =
	        recorder < 0 ? RECORDER_DIED : hear(session, WS_NOTICE_READY, START_TIMEOUT_MS, &notice);
	if (hearing == HEARD && !notice.problem[0]) {
		const int64_t start = ws_now();
		send(session->socket, &start, sizeof(start), MSG_NOSIGNAL);
		return TRUE;
	}
	if (recorder > 0) {
		kill(recorder, SIGKILL);
		ws_fail(error, WS_ERROR_FAILED, "%s",
		        hearing == HEARD ? notice.problem : "the recorder did not start");
	}
	ws_spool_folder_remove(session->spool.path, false);
	return FALSE;
}

static bool salvage(const struct ws_session *session, const char *problem)
{
	g_autoptr(GError) error = NULL;
	bool delivered = ws_journal_recover(session->spool.path, &error);
	ws_spool_folder_remove(session->spool.path, !delivered);
	if (delivered)
		ws_say("%s", problem);
	else
		ws_say("%s. The recording waits in %s, and the next \"whyslow run\" on this node will save it",
		       error->message, session->spool.path);
	return delivered;
}

bool ws_session_finish(struct ws_session *session, const struct ws_job_end *end)
{
	send(session->socket, end, sizeof(*end), MSG_NOSIGNAL);
	struct ws_notice notice;
	enum hearing hearing = hear(session, WS_NOTICE_DONE, FINISH_TIMEOUT_MS, &notice);
	if (hearing == TIMED_OUT) {
		ws_say("the run is still being saved; \"whyslow report\" will show it");
		return false;
	}
	if (hearing == RECORDER_DIED)
		return salvage(session, "the recorder died before the job ended, so the run is incomplete");
	if (notice.problem[0]) {
		g_autofree char *problem = g_strconcat("recording ran into trouble: ", notice.problem, NULL);
		return salvage(session, problem);
	}
	ws_spool_folder_remove(session->spool.path, false);
	return end->kind != WS_END_CANCELLED;
}

void ws_session_clear(struct ws_session *session)
{
	close(session->socket);
	close(session->spool.lock);
	g_clear_pointer(&session->spool.path, g_free);
	g_clear_pointer(&session->key, g_free);
}
