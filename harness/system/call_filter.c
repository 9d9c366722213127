#include "harness/system/call_filter.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

#include "analysis/base/mem.h"

/* A 64-bit kernel runs 32-bit programs too, whose calls have other numbers. */
static int add_smaller_architecture(scmp_filter_ctx filter)
{
    uint32_t native = seccomp_arch_native();
    if (native != SCMP_ARCH_X86_64 && native != SCMP_ARCH_AARCH64)
        return 0;
    return seccomp_arch_add(filter, native == SCMP_ARCH_X86_64 ? SCMP_ARCH_X86 : SCMP_ARCH_ARM);
}

enum { BOTH = FILTER_BUILD | FILTER_WORKLOAD };

/* A call counts if its argument number @argument has the @value in the bits of the @mask. */
static const struct rule {
    int number;
    enum call_kind kind;
    unsigned filters;
    unsigned argument;
    uint32_t mask, value;
} rules[] = {
    {SCMP_SYS(open), CALL_OPEN, .filters = BOTH},
    {SCMP_SYS(openat), CALL_OPEN_AT, .filters = BOTH},
    {SCMP_SYS(openat2), CALL_READ_AT, .filters = BOTH},
    {SCMP_SYS(execve), CALL_READ, .filters = FILTER_BUILD},
    {SCMP_SYS(execveat), CALL_READ_AT, .filters = FILTER_BUILD},
    {SCMP_SYS(link), CALL_READ, .filters = FILTER_BUILD},
    {SCMP_SYS(linkat), CALL_READ_AT, .filters = FILTER_BUILD},
    {SCMP_SYS(stat), CALL_PROBE, .filters = BOTH},
    {SCMP_SYS(lstat), CALL_PROBE, .filters = BOTH},
    {SCMP_SYS(access), CALL_PROBE, .filters = BOTH},
    {SCMP_SYS(readlink), CALL_PROBE, .filters = FILTER_BUILD},
    {SCMP_SYS(chdir), CALL_PROBE, .filters = FILTER_BUILD},
    {SCMP_SYS(newfstatat), CALL_PROBE_AT, BOTH, 3, AT_EMPTY_PATH, 0},
    {SCMP_SYS(statx), CALL_PROBE_AT, BOTH, 2, AT_EMPTY_PATH, 0},
    {SCMP_SYS(faccessat), CALL_PROBE_AT, .filters = BOTH},
    {SCMP_SYS(faccessat2), CALL_PROBE_AT, .filters = BOTH},
    {SCMP_SYS(readlinkat), CALL_PROBE_AT, .filters = FILTER_BUILD},
    {SCMP_SYS(getdents), CALL_LIST, .filters = FILTER_BUILD},
    {SCMP_SYS(getdents64), CALL_LIST, .filters = FILTER_BUILD},
    {SCMP_SYS(connect), CALL_CONNECT, .filters = FILTER_BUILD},
    {SCMP_SYS(mmap), CALL_MAP_CODE, FILTER_WORKLOAD, 2, PROT_EXEC, PROT_EXEC},
    {SCMP_SYS(mmap2), CALL_MAP_CODE, FILTER_WORKLOAD, 2, PROT_EXEC, PROT_EXEC},
    {SCMP_SYS(setsid), CALL_REGROUP, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(setpgid), CALL_REGROUP, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(kill), CALL_KILL, FILTER_WORKLOAD, 1, ~0U, SIGKILL},
    {SCMP_SYS(pidfd_send_signal), CALL_KILL, FILTER_WORKLOAD, 1, ~0U, SIGKILL},
    {SCMP_SYS(prctl), CALL_KILL, FILTER_WORKLOAD, 0, ~0U, PR_SET_PDEATHSIG},
    {SCMP_SYS(clock_gettime), CALL_CPU_CLOCK, FILTER_WORKLOAD, 0, ~0U, CLOCK_PROCESS_CPUTIME_ID},
    {SCMP_SYS(clock_gettime), CALL_CPU_CLOCK, FILTER_WORKLOAD, 0, ~0U, CLOCK_THREAD_CPUTIME_ID},
    /* The clock of a process or thread by its number is negative. */
    {SCMP_SYS(clock_gettime), CALL_CPU_CLOCK, FILTER_WORKLOAD, 0, 1U << 31, 1U << 31},
    {SCMP_SYS(getrusage), CALL_USAGE, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(times), CALL_TIMES, .filters = FILTER_WORKLOAD},
};

/* Returns 0 or a negative errno, as libseccomp does. */
static int load(scmp_filter_ctx context, enum filter filter)
{
    int status = seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
    if (!status)
        status = add_smaller_architecture(context);
    for (const struct rule *rule = rules; !status && rule < rules + COUNT_OF(rules); rule++)
        if (rule->filters & filter)
            status = seccomp_rule_add(
                context, SCMP_ACT_TRACE(rule->kind), rule->number, rule->mask != 0,
                SCMP_CMP(rule->argument, SCMP_CMP_MASKED_EQ, rule->mask, rule->value));
    return status ? status : seccomp_load(context);
}

static int load_pretence(scmp_filter_ctx context)
{
    static const char *const calls[] = {
        "chown",  "fchown",    "lchown",    "fchownat", "chown32",        "fchown32",  "lchown32",
        "setuid", "setreuid",  "setresuid", "setgid",   "setregid",       "setresgid", "setgroups",
        "fsync",  "fdatasync", "sync",      "syncfs",   "sync_file_range"};
    int status = 0;
    for (size_t i = 0; !status && i < COUNT_OF(calls); i++)
        status =
            seccomp_rule_add(context, SCMP_ACT_ERRNO(0), seccomp_syscall_resolve_name(calls[i]), 0);
    return status ? status : seccomp_load(context);
}

bool call_filter_install(enum filter filter)
{
    scmp_filter_ctx context = seccomp_init(SCMP_ACT_ALLOW);
    int status = !context                   ? -ENOMEM
                 : filter == FILTER_PRETEND ? load_pretence(context)
                                            : load(context, filter);
    seccomp_release(context);
    errno = -status;
    return !status;
}
