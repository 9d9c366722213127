#include "harness/audit/subject.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/command.h"
#include "harness/process/interrupt.h"
#include "harness/process/process.h"

enum { PIPE_BYTES = 1 << 20, GRACE_NAPS = 200, NAP_US = 10000 };

/* Each thread and each mapped file takes descriptors. */
static void allow_many_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

/* It inherits the sampler, which starts at its exec. Its output goes to a pipe, since some programs
 * take a shortcut for /dev/null. */
static bool start_command(struct subject *subject, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno(err, "cannot start the command");
    AUTO_CLOSE int output = ends[1];
    subject->wakes = ends[0];
    fcntl(subject->wakes, F_SETFL, O_NONBLOCK);
    fcntl(subject->wakes, F_SETPIPE_SZ, PIPE_BYTES);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t child = fork();
    if (child < 0)
        return error_errno(err, "cannot start the command");
    if (child == 0) {
        interrupt_reset();
        if (dup2(output, STDOUT_FILENO) >= 0)
            execl("/bin/sh", "sh", "-c", "--", subject->stacks->command, NULL);
        _exit(127);
    }
    subject->child = child;
    allow_many_files();
    return true;
}

static bool is_refusal(void)
{
    return errno == EACCES || errno == EPERM;
}

/* Of its descendants, those that we may not sample are left out. */
static bool join_process(struct subject *subject, struct sampler *sampler, struct error *err)
{
    pid_t pid = process_status((pid_t)subject->stacks->pid, "Tgid");
    if (!pid)
        return error_set(err, "there is no process %ju ('ps -e' lists them)",
                         (uintmax_t)subject->stacks->pid);
    allow_many_files();
    subject->wakes = (int)syscall(SYS_pidfd_open, pid, 0);
    AUTO(pids) threads = {0};
    AUTO(pids) descendants = {0};
    process_threads(&threads, pid);
    size_t own = threads.count;
    process_descendants(&descendants, pid);
    for (size_t i = 0; i < descendants.count; i++)
        if (descendants.items[i] != getpid())
            process_threads(&threads, descendants.items[i]);
    sampler->sampling.at_once = true;
    for (size_t i = 0; i < threads.count; i++) {
        if (sampler_join(sampler, threads.items[i], err) || errno == ESRCH ||
            (i >= own && is_refusal()))
            continue;
        if (errno == EMFILE)
            return error_set(
                err,
                "its %zu threads need %zu descriptors each: raise 'ulimit -Hn', or use --system",
                threads.count, sampler->count);
        if (is_refusal())
            return error_set(err,
                             "no permission to sample process %d: it is another user's, or not "
                             "dumpable, and that takes CAP_PERFMON and CAP_SYS_PTRACE (run as "
                             "its user, or as root)",
                             pid);
        return false;
    }
    return true;
}

static bool open_system(struct sampler *sampler, struct sampling sampling, size_t ring_bytes,
                        const cpu_set_t *cpus, struct error *err)
{
    allow_many_files();
    sampling.at_once = true;
    if (sampler_open(sampler, &sampling, ring_bytes, -1, cpus, err))
        return true;
    if (!is_refusal() || sampler->rings[0].fd >= 0)
        return false;
    AUTO_FREE char *level = file_peek("/proc/sys/kernel/perf_event_paranoid");
    return error_set(err,
                     "no permission to sample the whole system: that takes CAP_PERFMON, or "
                     "kernel.perf_event_paranoid at 0 where it is now %s (run as root; --pid "
                     "and --command need neither)",
                     text_or_unknown(level));
}

bool subject_start(struct subject *subject, struct sampler *sampler, struct sampling sampling,
                   size_t ring_bytes, const cpu_set_t *cpus, struct error *err)
{
    if (subject->stacks->subject == SUBJECT_SYSTEM)
        return open_system(sampler, sampling, ring_bytes, cpus, err);
    /* The rings are this process's own, which never execs and so is never sampled. */
    return sampler_open(sampler, &sampling, ring_bytes, 0, cpus, err) &&
           (subject->stacks->subject == SUBJECT_COMMAND ? start_command(subject, err)
                                                        : join_process(subject, sampler, err));
}

static bool reap(struct subject *subject)
{
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
        if (ended == subject->child) {
            subject->child = 0;
            subject->stacks->failure = status ? command_describe_status(status) : NULL;
        }
    return !subject->child;
}

bool subject_has_ended(struct subject *subject)
{
    if (!subject->child)
        return poll(&(struct pollfd){subject->wakes, POLLIN, 0}, 1, 0) > 0;
    char dropped[1 << 16];
    ssize_t got = 1;
    for (size_t taken = 0; got > 0 && taken < PIPE_BYTES; taken += sizeof(dropped))
        got = read(subject->wakes, dropped, sizeof(dropped));
    if (got == 0)
        fd_close_at(&subject->wakes);
    return reap(subject);
}

void subject_release(struct subject *subject)
{
    fd_close_at(&subject->wakes);
    if (!subject->child)
        return;
    subject->stacks->cut_off = true;
    AUTO(pids) alive = {0};
    process_descendants(&alive, getpid());
    for (size_t i = 0; i < alive.count; i++)
        kill(alive.items[i], SIGTERM);
    for (int naps = 0; naps < GRACE_NAPS && waitpid(-1, NULL, WNOHANG) >= 0; naps++)
        usleep(NAP_US);
    process_kill_descendants();
    subject->child = 0;
}
