#include "launch/child.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/error.h"
#include "model/model.h"
#include "record/procfs.h"

static sigset_t held;
static sigset_t original_mask;
static struct sigaction original_child_action;

void ws_child_hold_signals(void)
{
	// Job control stops the whole group, and the shell must see the wrapper stop too.
	static const int left_alone[] = { SIGTSTP, SIGTTIN, SIGTTOU };
	sigfillset(&held);
	for (size_t i = 0; i < G_N_ELEMENTS(left_alone); i++)
		sigdelset(&held, left_alone[i]);
	sigprocmask(SIG_BLOCK, &held, &original_mask);

	// With SIGCHLD ignored, the kernel would throw the job's status away.
	const struct sigaction usual = { .sa_handler = SIG_DFL };
	sigaction(SIGCHLD, &usual, &original_child_action);
}

static _Noreturn void become_job(int socket, char *const *command, char **environment)
{
	bool without_perf = false;
	if (recv(socket, &without_perf, sizeof(without_perf), 0) != sizeof(without_perf))
		_exit(125); // The wrapper was killed before the job began.
	if (without_perf)
		environment = g_environ_setenv(environment, WS_NO_PERF_VARIABLE, "1", TRUE);
	sigaction(SIGCHLD, &original_child_action, NULL);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
	execvpe(command[0], command, environment);

	int cause = errno;
	send(socket, &cause, sizeof(cause), MSG_NOSIGNAL);
	_exit(cause == ENOENT ? 127 : 126);
}

gboolean ws_child_fork(struct ws_child *child, char *const *command, char **environment, GError **error)
{
	int sockets[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
		return ws_fail_errno(error, "can't start the job");
	child->pid = fork();
	if (child->pid < 0)
		return ws_fail_errno(error, "can't start the job");
	if (child->pid == 0) {
		close(sockets[0]);
		become_job(sockets[1], command, environment);
	}
	close(sockets[1]);
	child->socket = sockets[0];
	child->was_interrupted = false;
	return TRUE;
}

int ws_child_release(struct ws_child *child, bool without_perf)
{
	int cause = 0;
	send(child->socket, &without_perf, sizeof(without_perf), MSG_NOSIGNAL);
	recv(child->socket, &cause, sizeof(cause), 0);
	close(child->socket);
	child->socket = -1;
	return cause;
}

static void forward(const struct ws_child *child, const struct ws_witness *witness, const siginfo_t *signal)
{
	// What the job sends to its parent isn't meant for the job, but what it sends to the group must be
	// cleared.
	bool reached_everyone = ws_witness_got(witness, signal->si_signo);
	bool is_from_job = signal->si_code <= 0 && signal->si_pid == child->pid;
	if (is_from_job || (reached_everyone && getpgid(child->pid) == getpgrp()))
		return;
	if (signal->si_code == SI_QUEUE)
		sigqueue(child->pid, signal->si_signo, signal->si_value);
	else
		kill(child->pid, signal->si_signo);
}

static bool has_ended(pid_t pid)
{
	siginfo_t child = { 0 };
	return waitid(P_PID, pid, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid == pid;
}

static int64_t nanoseconds_of(struct timeval time)
{
	return time.tv_sec * WS_NS_PER_S + time.tv_usec * 1000;
}

struct ws_job_end ws_child_wait(struct ws_child *child, const struct ws_witness *witness)
{
	while (!has_ended(child->pid)) {
		siginfo_t signal;
		if (sigwaitinfo(&held, &signal) <= 0 || signal.si_signo == SIGCHLD)
			continue;
		child->was_interrupted |= signal.si_signo == SIGINT && signal.si_code == SI_KERNEL;
		forward(child, witness, &signal);
	}

	// Until it is collected, /proc still has its final totals.
	struct ws_job_end end = { .kind = WS_END_REAPED, .time = ws_now() };
	struct ws_task_stat stat;
	if (ws_procfs_stat(child->pid, child->pid, &stat) &&
	    ws_procfs_reading(child->pid, child->pid, &stat, &end.reading))
		end.reading.time = end.time;

	// Only root may read an ended process's count of bytes, but collecting it adds that to its parent's.
	struct ws_kernel_io own = ws_procfs_io(getpid());
	struct rusage usage = { 0 };
	wait4(child->pid, &end.reaped.status, 0, &usage);
	end.io = ws_procfs_io_since(getpid(), &own);
	end.reaped.pid = child->pid;
	end.reaped.user = nanoseconds_of(usage.ru_utime);
	end.reaped.kernel = nanoseconds_of(usage.ru_stime);
	end.reaped.peak_bytes = usage.ru_maxrss * 1024;
	return end;
}
