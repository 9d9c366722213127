/* Finds out which files a process tree maps as code or opens to read, however briefly. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/exec/schedule.h"
#include "harness/system/clock.h"
#include "harness/system/process.h"

enum { MANY_FILES = 1000 };

/* Returns whether @pid has a descriptor called @number. */
static bool note_descriptor(struct outcome *outcome, pid_t pid, const char *number)
{
    AUTO_FREE char *link = xasprintf("/proc/%d/fd/%s", pid, number);
    struct stat opened, file;
    if (lstat(link, &opened) != 0)
        return false;
    /* The link's own mode tells how the file was opened. */
    if (!(opened.st_mode & S_IRUSR) || stat(link, &file) != 0 || !S_ISREG(file.st_mode) ||
        (outcome->read.count >= MANY_FILES && file.st_size < LARGE_FILE_BYTES))
        return true;
    AUTO_FREE char *path = realpath(link, NULL);
    if (path)
        strlist_add_unique(&outcome->read, path);
    return true;
}

static void note_descriptors(struct outcome *outcome, pid_t pid)
{
    AUTO_FREE char *dir = xasprintf("/proc/%d/fd", pid);
    AUTO(strlist) numbers = {0};
    struct error ignored;
    dir_list(dir, &numbers, &ignored);
    for (size_t i = 0; i < numbers.count; i++)
        note_descriptor(outcome, pid, numbers.items[i]);
}

static void note_group(struct outcome *outcome, pid_t pid, const struct child *child)
{
    pid_t now = getpgid(pid);
    outcome->left_group |= now > 0 && now != child->pid;
}

static void note_mappings(struct outcome *outcome, pid_t pid, const struct child *child)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/maps", pid);
    AUTO_FREE char *maps = file_peek(path);
    bool is_ours = maps && child->launch->mask && strstr(maps, child->launch->mask);
    AUTO(strlist) lines = {0};
    strlist_split(&lines, maps ? maps : "", "\n");
    for (size_t i = 0; i < lines.count; i++) {
        /* "START-END r-xp OFFSET DEVICE INODE PATH" */
        const char *rights = strchr(lines.items[i], ' '), *file = strchr(lines.items[i], '/');
        if (!rights || !file || file <= rights + 4 || rights[3] != 'x' ||
            text_ends_with(file, " (deleted)"))
            continue;
        strlist_add_unique(&outcome->mapped, file);
        if (is_ours)
            strlist_add_unique(&outcome->mapped_beside, file);
    }
}

static void look_at(struct outcome *outcome, pid_t pid, const struct child *child)
{
    note_group(outcome, pid, child);
    note_mappings(outcome, pid, child);
    note_descriptors(outcome, pid);
}

/* Most calls are opens, which fail or give a descriptor, and need no slow look at the mappings. */
static void look_after_call(struct outcome *outcome, pid_t pid, const struct child *child)
{
    note_group(outcome, pid, child);
    struct __ptrace_syscall_info call;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(call), &call) > 0) {
        AUTO_FREE char *number = xasprintf("%" PRId64, (int64_t)call.exit.rval);
        if (call.exit.is_error || note_descriptor(outcome, pid, number))
            return;
    }
    note_mappings(outcome, pid, child);
}

static void handle_stop(struct outcome *outcome, pid_t pid, int status, const struct child *child)
{
    int event = status >> 16, signal = WSTOPSIG(status);
    bool call_returned = signal == (SIGTRAP | 0x80);
    if (call_returned)
        look_after_call(outcome, pid, child);
    else if (event == PTRACE_EVENT_EXEC)
        look_at(outcome, pid, child);
    if (event == PTRACE_EVENT_SECCOMP)
        ptrace(PTRACE_SYSCALL, pid, 0L, 0L);
    else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
        ptrace(PTRACE_LISTEN, pid, 0L, 0L);
    else
        ptrace(PTRACE_CONT, pid, 0L, event || call_returned ? 0L : (long)signal);
}

static void serve_tracees(struct child *child, struct outcome *outcome, int signals)
{
    struct signalfd_siginfo unused;
    while (read(signals, &unused, sizeof(unused)) > 0)
        continue;
    struct rusage usage;
    int status;
    pid_t pid = wait4(-1, &status, WNOHANG | __WALL, &usage);
    if (pid <= 0)
        return;
    child_account(child, pid, status, &usage);
    if (WIFSTOPPED(status))
        handle_stop(outcome, pid, status, child);
    /* More may be waiting behind this one signal; going round again keeps the limits checked. */
    raise(SIGCHLD);
}

/* Where ptrace is refused. This can miss what is mapped or open only for a moment. */
static void poll_tree(const struct child *child, struct outcome *outcome)
{
    AUTO(pids) tree = {0};
    process_descendants(&tree, getpid());
    AUTO_FREE char *self = process_own_program();
    for (size_t i = 0; i < tree.count; i++) {
        /* Until its exec, the child is a copy of fpab. */
        AUTO_FREE char *link = xasprintf("/proc/%d/exe", tree.items[i]);
        AUTO_FREE char *program = realpath(link, NULL);
        if (!text_equal(program, self))
            look_at(outcome, tree.items[i], child);
    }
}

bool schedule_traced(struct child *child, struct outcome *outcome, int abandon)
{
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, NULL);
    AUTO_CLOSE int signals = signalfd(-1, &child_signal, SFD_CLOEXEC | SFD_NONBLOCK);
    long options = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                   PTRACE_O_TRACEEXEC | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
                   PTRACE_O_EXITKILL;
    bool traced = signals >= 0 && prctl(PR_GET_SECCOMP) >= 0 &&
                  ptrace(PTRACE_SEIZE, child->pid, 0L, options) == 0;
    outcome->sampled = !traced;

    double start = clock_seconds();
    child_resume(child, traced);
    bool ok = true;
    while (ok && child->state == CHILD_RUNNING) {
        ok = child_wait(child, traced ? 0.05 : 0.001, traced ? signals : -1, abandon);
        if (traced)
            serve_tracees(child, outcome, signals);
        else
            poll_tree(child, outcome);
        child->wall_s = clock_seconds() - start;
    }
    child_reap(child);
    sigprocmask(SIG_UNBLOCK, &child_signal, NULL);
    strlist_sort(&outcome->mapped);
    return ok;
}
