#include "harness/exec/child.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/study/codes.h"
#include "harness/process/env.h"
#include "harness/process/interrupt.h"
#include "harness/process/process.h"
#include "harness/tool/command.h"

enum { GO = 'g', GO_TRACED = 't' };

enum stage { STAGE_DIR, STAGE_INPUT, STAGE_FILTER, STAGE_EXEC };

struct start_failure {
    enum stage stage;
    int error;
};

static enum stage start(const struct child *child, int start_socket)
{
    const struct launch *launch = child->launch;
    char word;
    bool joined = ready_view_join(&child->view, &launch->view);
    int refusal = joined ? 0 : errno;
    if (read(start_socket, &word, 1) != 1)
        _exit(127);
    errno = refusal;
    if (refusal || chdir(launch->dir) != 0)
        return STAGE_DIR;
    if (word == GO_TRACED &&
        !call_filter_install(FILTER_WORKLOAD | (launch->view.protects ? FILTER_SANDBOX : 0)))
        return STAGE_FILTER;
    int input = open(launch->input ? launch->input : "/dev/null", O_RDONLY | O_CLOEXEC);
    if (input < 0 || dup2(input, 0) < 0 || dup2(child->fds.output, 1) < 0 ||
        dup2(child->fds.errors, 2) < 0)
        return STAGE_INPUT;
    execvpe(launch->program, launch->argv.items, launch->env.items);
    return STAGE_EXEC;
}

static _Noreturn void become(const struct child *child, int start_socket)
{
    close(child->fds.start);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    interrupt_reset();
    struct start_failure failure = {.stage = start(child, start_socket)};
    failure.error = errno;
    send(start_socket, &failure, sizeof(failure), MSG_NOSIGNAL);
    _exit(127);
}

/* A file in memory: no reader has to run beside the workload, and unlike /dev/null it invites
 * no shortcut. Appending keeps the order if the workload opens /dev/stdout again. */
static int capture_file(void)
{
    int fd = memfd_create("output", MFD_CLOEXEC);
    if (fd >= 0)
        fcntl(fd, F_SETFL, O_APPEND);
    return fd;
}

/* When either end of the pipe closes, the kernel signals the owner of the other. So the group dies
 * with us even if we are killed, and stopped processes do not stay for ever. */
static bool tie_group(struct child *child)
{
    if (pipe2(child->fds.kill_pipe, O_CLOEXEC) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(child->fds.kill_pipe); i++) {
        fcntl(child->fds.kill_pipe[i], F_SETOWN, -child->pid);
        fcntl(child->fds.kill_pipe[i], F_SETSIG, SIGKILL);
        fcntl(child->fds.kill_pipe[i], F_SETFL, O_ASYNC);
    }
    return true;
}

bool child_hold(struct child *child, const struct launch *launch, const struct job *job,
                const struct pmu *pmu, struct outcome *outcome, struct error *err)
{
    *child = (struct child){launch,
                            job,
                            outcome,
                            .fds = {-1, -1, -1, -1, -1, {-1, -1}},
                            .serving.requests = -1,

                            .clock = {-1, -1}};
    if (!ready_view_open(&child->view, &launch->view, err))
        return false;
    if (child->view.emulation) {
        const char *port = env_get(&launch->env, "PORT");
        /* The user's own $PORT may well be that of a real server. */
        bool is_reserved = port && (job->client_count || launch->view.has_joined);
        child->view.emulation->port = is_reserved ? (unsigned)strtoul(port, NULL, 10) : 0;
        child->view.emulation->is_traced = job->mode == JOB_TRACE;
    }
    clock_gettime(CLOCK_REALTIME_COARSE, &child->held_at);
    child->fds.output = capture_file();
    child->fds.errors = capture_file();
    int ends[2];
    if (child->fds.output < 0 || child->fds.errors < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(err, "cannot prepare a run");
    child->fds.start = ends[0];
    AUTO_CLOSE int far_end = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return error_errno(err, "cannot start a run");
    if (pid == 0)
        become(child, far_end);
    child->pid = pid;
    setpgid(pid, pid);
    child->fds.pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (child->fds.pidfd < 0)
        return error_errno(err, "cannot watch a run (fpab needs Linux 5.3): pidfd_open");
    if (!tie_group(child))
        return error_errno(err, "cannot prepare a run");
    AUTO_FREE char *traffic = xasprintf("/proc/%d/io", pid);
    child->fds.io = open(traffic, O_RDONLY | O_CLOEXEC);
    counters_open(&child->counters, pmu, &job->events, pid);
    child->clock = tree_clock_open(pid);
    return true;
}

void child_start(const struct child *child)
{
    char word = child->watch && child->job->mode == JOB_TRACE ? GO_TRACED : GO;
    if (send(child->fds.start, &word, 1, MSG_NOSIGNAL) != 1)
        shutdown(child->fds.start, SHUT_WR); /* it then exits with a failure */
}

void child_note_traffic(struct child *child, pid_t pid)
{
    /* "rchar: N\nwchar: N\n..." */
    char text[128] = "", *rest;
    if (pid != child->pid || pread(child->fds.io, text, sizeof(text) - 1, 0) <= 0)
        return;
    child->usage.bytes_read = strtoull(text + strlen("rchar:"), &rest, 10);
    child->usage.bytes_written = strtoull(rest + strlen("\nwchar:"), NULL, 10);
}

double child_usage_delay(const struct child_usage *usage, double unused_s)
{
    /* The runner also waits behind the run itself, which delays nothing. So its delay counts only
     * as far as the run's own delay shows that other processes wanted the CPU. */
    double delay_s = usage->delay_s + fmin(usage->runner_delay_s, usage->delay_s);
    /* A run's tasks delay each other too, but only while the CPUs are all theirs. */
    return fmax(0, fmin(delay_s, unused_s - usage->idle_s));
}

void child_account(struct child *child, pid_t pid, int status, const struct rusage *usage)
{
    if (WIFSTOPPED(status))
        return;
    if (pid == child->pid) {
        child->ended = true;
        child->status = status;
    }
    child->usage.waited_cpu_s += (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
                                 (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1e-6;
    child->usage.kernel_s +=
        (double)usage->ru_stime.tv_sec + (double)usage->ru_stime.tv_usec * 1e-6;
    child->usage.max_rss_kib = MAX(child->usage.max_rss_kib, usage->ru_maxrss);
    child->usage.switches += usage->ru_nvcsw + usage->ru_nivcsw;
}

/* As the subreaper we inherit orphans, so their time counts too. Returns false once no process of
 * that @type and @id is left. */
static bool collect(struct child *child, idtype_t type, pid_t id, int options)
{
    for (;;) {
        siginfo_t info = {0};
        if (waitid(type, (id_t)id, &info, WEXITED | WNOWAIT | __WALL | options) != 0)
            return false;
        if (!info.si_pid)
            return true;
        child->usage.delay_s += child->watch ? 0 : process_delay_seconds(info.si_pid);
        child_note_traffic(child, info.si_pid);
        struct rusage usage;
        int status;
        if (wait4(info.si_pid, &status, __WALL, &usage) < 0)
            return false;
        child_account(child, info.si_pid, status, &usage);
    }
}

bool child_has_processes(struct child *child)
{
    /* Only in lockstep is there a process of ours that is not its own. */
    idtype_t type = child->job->mode == JOB_LOCKSTEP ? P_PGID : P_ALL;
    siginfo_t info;
    return child->watch
               ? waitid(type, (id_t)child->pid, &info, WEXITED | WNOWAIT | WNOHANG | __WALL) == 0
               : collect(child, type, child->pid, WNOHANG);
}

void child_kill(struct child *child)
{
    child->killed = true;
    kill(-child->pid, SIGKILL);
    syscall(SYS_pidfd_send_signal, child->fds.pidfd, SIGKILL, NULL, 0);
}

void child_reap(struct child *child)
{
    collect(child, P_PGID, child->pid, 0);
    /* The first process may have joined another group. */
    collect(child, P_PID, child->pid, 0);
    child->pid = 0;
}

bool child_failed(const struct child *child)
{
    return child->state == CHILD_TIMED_OUT || child->state == CHILD_TOO_MUCH_OUTPUT ||
           child->trace.home_failure ||
           (child->state == CHILD_EXITED &&
            (child->status != W_EXITCODE((int)child->launch->status, 0) ||
             refusals_ended_a_process(&child->trace.refusals)));
}

struct note *child_failure(const struct child *child)
{
    const struct launch *launch = child->launch;
    struct start_failure failure;
    if (child->trace.home_failure)
        return note_copy(child->trace.home_failure);
    AUTO_FREE char *tail =
        command_tail(fd_size(child->fds.errors) ? child->fds.errors : child->fds.output);
    const struct note *refused = refusals_cause(&child->trace.refusals);
    if (refused)
        return note_because(NOTE(CODE_SANDBOX_REFUSED, "output", tail), note_copy(refused));
    if (recv(child->fds.start, &failure, sizeof(failure), MSG_DONTWAIT) == sizeof(failure)) {
        const char *const details[][2] = {
            [STAGE_DIR] = {"folder", launch->dir},
            [STAGE_INPUT] = {"stdin", launch->input ? launch->input : "/dev/null"},
            [STAGE_FILTER] = {"traced", launch->argv.items[0]},
            [STAGE_EXEC] = {"program", launch->argv.items[0]}};
        return NOTE(CODE_NOT_STARTED, details[failure.stage][0], details[failure.stage][1],
                    "message", strerror(failure.error));
    }
    if (child->state == CHILD_TIMED_OUT)
        return note_with(NOTE(CODE_TIMED_OUT), "seconds", "%g", child->job->timeout_s);
    if (child->state == CHILD_TOO_MUCH_OUTPUT)
        return note_with(NOTE(CODE_TOO_MUCH_OUTPUT), "mib", "%d", OUTPUT_LIMIT_MIB);
    AUTO_FREE char *how = command_describe_status(child->status);
    return NOTE(CODE_BAD_EXIT, "status", how, "output", tail);
}

void child_release(struct child *child)
{
    if (!child->launch)
        return;
    counters_release(&child->counters);
    refusals_release(&child->trace.refusals);
    note_free_at(&child->trace.home_failure);
    note_free_at(&child->trace.failed_stage);
    index_release(&child->trace.unique_names);
    strlist_release(&child->trace.own_servers);
    tree_clock_release(&child->clock);
    ready_view_release(&child->view);
    fd_close_at(&child->fds.pidfd);
    fd_close_at(&child->fds.start);
    fd_close_at(&child->fds.output);
    fd_close_at(&child->fds.errors);
    fd_close_at(&child->fds.io);
    free(child->file_ends);
    fd_close_at(&child->serving.requests);
    fd_close_at(&child->fds.kill_pipe[0]);
    fd_close_at(&child->fds.kill_pipe[1]);
}
