// launch/session.h: the wrapper's side of a recording: a spool, and a detached recorder.
#pragma once
#include "launch/spool_folder.h"
#include "record/recorder.h"

struct ws_session {
	struct ws_spool_folder spool;
	char *key;
	int socket;
};

/** Check the store, recover what earlier runs left, and make a spool. */
gboolean ws_session_prepare(struct ws_session *session, const struct ws_settings *settings, GError **error);

/**
 * Start the recorder on @recording, whose spool, key and socket are filled in here, and wait until it is
 * ready.
 */
gboolean ws_session_start(struct ws_session *session, struct ws_recording *recording, GError **error);

/**
 * Tell the recorder that the job is over, and wait a bounded time for it to deliver. Says what went wrong, if
 * anything did, and returns whether the store has a run to show.
 */
bool ws_session_finish(struct ws_session *session, const struct ws_job_end *end);

void ws_session_clear(struct ws_session *session);
