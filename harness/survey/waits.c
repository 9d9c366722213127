#include "harness/survey/waits.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/process.h"
#include "harness/ptrace/tracee.h"

/* How a system call is told when to give up. */
enum limit_form {
    LIMIT_NONE,
    LIMIT_POINTER,      /* NULL for no limit */
    LIMIT_MILLISECONDS, /* negative for no limit */
    LIMIT_SLEEP,        /* a pointer to the time for which it sleeps */
};

static const struct blocking_call {
    long number;
    enum limit_form form;
    int limit;   /* the place of the argument that holds the limit */
    int watched; /* the place of the one that counts its descriptors, from 1; 0 if there is none */
} calls[] = {
    {.number = SYS_read},
    {.number = SYS_readv},
    {.number = SYS_write},
    {.number = SYS_openat},
    {.number = SYS_recvfrom},
    {.number = SYS_recvmsg},
    {.number = SYS_accept},
    {.number = SYS_accept4},
    {.number = SYS_wait4},
    {.number = SYS_waitid},
    {.number = SYS_rt_sigsuspend},
    {SYS_rt_sigtimedwait, LIMIT_POINTER, .limit = 2},
    {SYS_futex, LIMIT_POINTER, .limit = 3},
    {SYS_ppoll, LIMIT_POINTER, 2, .watched = 2},
    {SYS_pselect6, LIMIT_POINTER, 4, .watched = 1},
    {SYS_epoll_pwait, LIMIT_MILLISECONDS, .limit = 3},
    {SYS_nanosleep, LIMIT_SLEEP, .limit = 0},
    {SYS_clock_nanosleep, LIMIT_SLEEP, .limit = 2},
#ifdef SYS_pause /* newer architectures have only the calls above */
    {.number = SYS_pause},
    {SYS_poll, LIMIT_MILLISECONDS, 2, .watched = 2},
    {SYS_select, LIMIT_POINTER, 4, .watched = 1},
    {SYS_epoll_wait, LIMIT_MILLISECONDS, .limit = 3},
#endif
};

enum { CALL_ARGUMENTS = 6 };

/* Returns 0 if the time cannot be read. */
static double seconds_of_sleep(pid_t thread, const struct blocking_call *call, const uint64_t *args)
{
    struct timespec end = {0}, now = {0};
    if (!tracee_read(thread, args[call->limit], &end, sizeof(end)) ||
        (call->number == SYS_clock_nanosleep && (args[1] & TIMER_ABSTIME) &&
         clock_gettime((clockid_t)args[0], &now) != 0))
        return 0;
    return (double)end.tv_sec - (double)now.tv_sec;
}

static enum wait_kind wait_in_call(pid_t thread, const struct blocking_call *call,
                                   const uint64_t *args, double longest_s)
{
    uint64_t limit = args[call->limit];
    if (call->form == LIMIT_SLEEP)
        return seconds_of_sleep(thread, call, args) > longest_s ? WAIT_FOR_EVER : WAIT_SLEEP;
    if (call->form == LIMIT_NONE || (call->form == LIMIT_POINTER ? !limit : (int)limit < 0))
        return WAIT_FOR_EVER;
    return call->watched && !(int)args[call->watched - 1] ? WAIT_SLEEP : WAIT_TIMED;
}

/* The file holds "running", or the number of a system call and then its arguments. */
static enum wait_kind wait_of_thread(pid_t thread, double longest_s)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/syscall", thread);
    AUTO_FREE char *text = file_peek(path);
    if (!text || !text_fits("+([0-9]) *", text))
        return WAIT_TIMED;
    char *at;
    long number = strtol(text, &at, 10);
    uint64_t args[CALL_ARGUMENTS];
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        args[i] = strtoull(at, &at, 16);
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i].number == number)
            return wait_in_call(thread, &calls[i], args, longest_s);
    return WAIT_TIMED;
}

/* /proc shows neither a pending alarm() nor what a call is waiting for. */
static bool may_hear_a_timer(pid_t pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/status", pid);
    AUTO_FREE char *status = file_peek(path);
    const char *caught = status ? strstr(status, "\nSigCgt:") : NULL;
    AUTO(strlist) open = process_open_files(pid);
    return !caught || (strtoull(caught + strlen("\nSigCgt:"), NULL, 16) >> (SIGALRM - 1) & 1) ||
           strlist_has(&open, "anon_inode:[timerfd]");
}

enum wait_kind waits_of_process(pid_t pid, double longest_s)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/timers", pid);
    AUTO_FREE char *timers = file_peek(path);
    if (timers && *timers)
        return WAIT_SLEEP;
    enum wait_kind kind = process_is_busy(pid)    ? WAIT_NONE
                          : may_hear_a_timer(pid) ? WAIT_TIMED
                                                  : WAIT_FOR_EVER;
    AUTO(pids) threads = {0};
    process_threads(&threads, pid);
    for (size_t i = 0; i < threads.count; i++) {
        enum wait_kind own = wait_of_thread(threads.items[i], longest_s);
        /* Many a daemon has a further thread that sleeps between its chores. */
        kind = MAX(kind, threads.items[i] == pid ? own : MIN(own, WAIT_TIMED));
    }
    return kind;
}
