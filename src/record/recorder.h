// record/recorder.h: the recorder: it follows one job on this node and delivers what it finds to the store.
//
// It talks with the job's wrapper over a packet socket. It sends WS_NOTICE_READY when the job may start, and
// is sent the int64_t time at which it does. Later it is sent a struct ws_job_end, and answers with
// WS_NOTICE_DONE. If the wrapper dies, it follows the job to its end.
#pragma once
#include "record/settings.h"
#include "spool/format.h"

struct ws_recording {
	const struct ws_settings *settings;
	const char *spool;
	const char *key;
	char *const *environment; // The user's.
	const char *no_probe;     // Why the job has no probe, or NULL.
	pid_t job;                // Waiting to start its program, unless it is being attached to.
	pid_t wrapper;
	int socket;
};

enum ws_notice_kind {
	WS_NOTICE_READY,
	WS_NOTICE_DONE,
};

struct ws_notice {
	enum ws_notice_kind kind;
	char problem[1000]; // Empty if all went well.
};

enum ws_end_kind {
	WS_END_REAPED,    // The job has ended, as the rest says.
	WS_END_DETACHED,  // Stop recording; the job may go on.
	WS_END_CANCELLED, // The job's program could not be started: keep nothing.
};

struct ws_job_end {
	enum ws_end_kind kind;
	int64_t time;
	struct ws_record_reaped reaped;
	struct ws_reading reading; // Of its first thread; the time is 0 if there is none.
};

/** Record until the job has ended. Returns whether everything reached the store, so that the spool can go. */
bool ws_recorder_run(const struct ws_recording *recording);
