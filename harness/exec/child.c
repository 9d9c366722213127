#include "harness/exec/child.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/study/codes.h"
#include "harness/exec/tracer.h"
#include "harness/process/clock.h"
#include "harness/process/interrupt.h"
#include "harness/process/process.h"
#include "harness/sandbox/ready_view.h"
#include "harness/tool/command.h"

enum { OUTPUT_LIMIT_MIB = 256, GO = 'g', GO_TRACED = 't' };

enum stage { STAGE_DIR, STAGE_INPUT, STAGE_FILTER, STAGE_EXEC };

struct start_failure {
    enum stage stage;
    int error;
};

static enum stage start(const struct child *child, int gate)
{
    const struct launch *launch = child->launch;
    char word;
    bool joined = ready_view_join(&child->view, &launch->view);
    int refusal = joined ? 0 : errno;
    if (read(gate, &word, 1) != 1)
        _exit(127);
    errno = refusal;
    if (refusal || chdir(launch->dir) != 0)
        return STAGE_DIR;
    if (word == GO_TRACED &&
        !call_filter_install(FILTER_WORKLOAD | (launch->view.protects ? FILTER_SANDBOX : 0)))
        return STAGE_FILTER;
    int input = open(launch->input ? launch->input : "/dev/null", O_RDONLY | O_CLOEXEC);
    if (input < 0 || dup2(input, 0) < 0 || dup2(child->output, 1) < 0 || dup2(child->errors, 2) < 0)
        return STAGE_INPUT;
    execvpe(launch->program, launch->argv.items, launch->env.items);
    return STAGE_EXEC;
}

static _Noreturn void become(const struct child *child, int gate)
{
    close(child->gate);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    interrupt_reset();
    struct start_failure failure = {.stage = start(child, gate)};
    failure.error = errno;
    send(gate, &failure, sizeof(failure), MSG_NOSIGNAL);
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
    if (pipe2(child->lifeline, O_CLOEXEC) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(child->lifeline); i++) {
        fcntl(child->lifeline[i], F_SETOWN, -child->pid);
        fcntl(child->lifeline[i], F_SETSIG, SIGKILL);
        fcntl(child->lifeline[i], F_SETFL, O_ASYNC);
    }
    return true;
}

bool child_hold(struct child *child, const struct launch *launch, const struct job *job,
                const struct pmu *pmu, struct outcome *outcome, struct error *err)
{
    child->launch = launch;
    child->job = job;
    child->outcome = outcome;
    if (!ready_view_open(&child->view, &launch->view, err))
        return false;
    clock_gettime(CLOCK_REALTIME_COARSE, &child->held_at);
    child_note_file_ends(child);
    child->output = capture_file();
    child->errors = capture_file();
    int ends[2];
    if (child->output < 0 || child->errors < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(err, "cannot prepare a run");
    child->gate = ends[0];
    AUTO_CLOSE int far_end = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return error_errno(err, "cannot start a run");
    if (pid == 0)
        become(child, far_end);
    child->pid = pid;
    setpgid(pid, pid);
    child->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (child->pidfd < 0)
        return error_errno(err, "cannot watch a run (fpab needs Linux 5.3): pidfd_open");
    if (!tie_group(child))
        return error_errno(err, "cannot prepare a run");
    AUTO_FREE char *traffic = xasprintf("/proc/%d/io", pid);
    child->traffic = open(traffic, O_RDONLY | O_CLOEXEC);
    counters_open(&child->counters, pmu, &job->events, pid);
    tree_clock_open(&child->clock, pid);
    return true;
}

static void signal_all(const struct child *child, int signal)
{
    pid_t client = child->client ? *child->client : 0;
    kill(-child->pid, signal);
    if (client)
        kill(-client, signal);
    if (child->tracer)
        tracer_signal_strays(child->tracer, child, signal);
}

void child_resume(struct child *child)
{
    char word = child->tracer && child->job->mode == JOB_TRACE ? GO_TRACED : GO;
    if (child->state != CHILD_HELD)
        signal_all(child, SIGCONT);
    else if (send(child->gate, &word, 1, MSG_NOSIGNAL) != 1)
        shutdown(child->gate, SHUT_WR); /* it then exits with a failure */
    child->state = CHILD_RUNNING;
}

void child_pause(const struct child *child)
{
    signal_all(child, SIGSTOP);
}

bool child_wait(struct child *child, double seconds, int abandon)
{
    int news = child->tracer ? child->tracer->signals : child->ended ? -1 : child->pidfd;
    struct pollfd watched[] = {
        {news, POLLIN, 0}, {abandon, POLLIN, 0}, {child->serving.requests, POLLIN, 0}};
    double timeout_s = child->job->timeout_s;
    bool was_paused = child->ended && !(child->linger.since_s > 0);
    struct timespec span = clock_span(was_paused ? 0 : fmin(seconds, timeout_s - child->wall_s));
    ppoll(watched, COUNT_OF(watched), &span, NULL);
    if (child->tracer)
        tracer_serve(child->tracer, child);
    if (fd_size(child->output) + fd_size(child->errors) > (size_t)OUTPUT_LIMIT_MIB << 20)
        child->state = CHILD_FLOODED;
    else if (child->ended || (!child->tracer && watched[0].revents))
        child->state = CHILD_EXITED;
    else if (child->wall_s >= timeout_s)
        child->state = CHILD_TIMED_OUT;
    return !watched[1].revents;
}

void child_account(struct child *child, pid_t pid, int status, const struct rusage *usage)
{
    if (WIFSTOPPED(status))
        return;
    if (pid == child->pid) {
        child->ended = true;
        child->status = status;
    }
    child->waited_cpu_s += (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
                           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1e-6;
    child->kernel_s += (double)usage->ru_stime.tv_sec + (double)usage->ru_stime.tv_usec * 1e-6;
    child->max_rss_kib = fmax(child->max_rss_kib, (double)usage->ru_maxrss);
    child->switches += (double)(usage->ru_nvcsw + usage->ru_nivcsw);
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
        child->delay_s += child->tracer ? 0 : process_delay_seconds(info.si_pid);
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
    return child->tracer
               ? waitid(type, (id_t)child->pid, &info, WEXITED | WNOWAIT | WNOHANG | __WALL) == 0
               : collect(child, type, child->pid, WNOHANG);
}

void child_reap(struct child *child)
{
    if (!child->pid)
        return;
    child->killed = true;
    kill(-child->pid, SIGKILL);
    syscall(SYS_pidfd_send_signal, child->pidfd, SIGKILL, NULL, 0);
    if (child->tracer)
        tracer_end(child->tracer, child);
    collect(child, P_PGID, child->pid, 0);
    /* The first process may have joined another group. */
    collect(child, P_PID, child->pid, 0);
    child->pid = 0;
}

bool child_failed(const struct child *child)
{
    return child->state > CHILD_EXITED || child->home_failure ||
           (child->state == CHILD_EXITED &&
            (child->status != W_EXITCODE((int)child->launch->status, 0) ||
             refusals_ended_a_process(&child->refusals)));
}

struct note *child_failure(const struct child *child)
{
    const struct launch *launch = child->launch;
    struct start_failure failure;
    if (child->home_failure)
        return note_copy(child->home_failure);
    AUTO_FREE char *tail = command_tail(fd_size(child->errors) ? child->errors : child->output);
    const struct note *refused = refusals_cause(&child->refusals);
    if (refused)
        return note_because(NOTE(CODE_SANDBOX_REFUSED, "output", tail), note_copy(refused));
    if (recv(child->gate, &failure, sizeof(failure), MSG_DONTWAIT) == sizeof(failure)) {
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
    if (child->state == CHILD_FLOODED)
        return note_with(NOTE(CODE_TOO_MUCH_OUTPUT), "mib", "%d", OUTPUT_LIMIT_MIB);
    AUTO_FREE char *how = command_describe_status(child->status);
    return NOTE(CODE_BAD_EXIT, "status", how, "output", tail);
}

void child_release(struct child *child)
{
    child_reap(child);
    counters_release(&child->counters);
    refusals_release(&child->refusals);
    note_free_at(&child->home_failure);
    note_free_at(&child->failed_stage);
    tree_clock_release(&child->clock);
    ready_view_release(&child->view);
    fd_close_at(&child->pidfd);
    fd_close_at(&child->gate);
    fd_close_at(&child->output);
    fd_close_at(&child->errors);
    fd_close_at(&child->traffic);
    free(child->file_ends);
    child->file_ends = NULL;
    fd_close_at(&child->serving.requests);
    fd_close_at(&child->lifeline[0]);
    fd_close_at(&child->lifeline[1]);
}
