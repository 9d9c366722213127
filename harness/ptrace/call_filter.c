#include "harness/ptrace/call_filter.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <sys/file.h>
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

/* The last is for the clock of a process or a thread by its number, which is negative. */
/* clang-format off */
#define CPU_CLOCK_RULES(number, kind) \
    {number, kind, FILTER_WORKLOAD, 0, ~0U, .value = CLOCK_PROCESS_CPUTIME_ID}, \
    {number, kind, FILTER_WORKLOAD, 0, ~0U, .value = CLOCK_THREAD_CPUTIME_ID}, \
    {number, kind, FILTER_WORKLOAD, 0, 1U << 31, .value = 1U << 31}
/* clang-format on */

/* A call counts if its argument number @argument has the @value in the bits of the @mask. With a
 * @value and no @mask, it counts if that argument is at least the @value. */
static const struct rule {
    int number;
    enum call_kind kind;
    unsigned filters;
    unsigned argument;
    uint32_t mask, value;
    unsigned ignored_arguments;
    bool has_folder;
} rules[] = {
    {SCMP_SYS(open), CALL_OPEN, .filters = BOTH},
    {SCMP_SYS(openat), CALL_OPEN, BOTH, .has_folder = true},
    {SCMP_SYS(openat2), CALL_READ, BOTH, .has_folder = true},
    {SCMP_SYS(execve), CALL_READ, .filters = FILTER_BUILD},
    {SCMP_SYS(execveat), CALL_READ, FILTER_BUILD, .has_folder = true},
    {SCMP_SYS(link), CALL_READ, .filters = FILTER_BUILD},
    {SCMP_SYS(linkat), CALL_READ, FILTER_BUILD, .has_folder = true},
    {SCMP_SYS(execve), CALL_PROBE, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(stat), CALL_PROBE, .filters = BOTH},
    {SCMP_SYS(stat64), CALL_PROBE, .filters = BOTH},
    {SCMP_SYS(lstat), CALL_PROBE, .filters = BOTH},
    {SCMP_SYS(lstat64), CALL_PROBE, .filters = BOTH},
    {SCMP_SYS(access), CALL_PROBE, .filters = BOTH},
    {SCMP_SYS(readlink), CALL_PROBE, .filters = BOTH},
    {SCMP_SYS(chdir), CALL_PROBE, .filters = BOTH},
    {SCMP_SYS(newfstatat), CALL_PROBE, BOTH, 3, AT_EMPTY_PATH, .value = 0, .has_folder = true},
    {SCMP_SYS(statx), CALL_PROBE, BOTH, 2, AT_EMPTY_PATH, .value = 0, .has_folder = true},
    {SCMP_SYS(faccessat), CALL_PROBE, BOTH, .has_folder = true},
    {SCMP_SYS(faccessat2), CALL_PROBE, BOTH, .has_folder = true},
    {SCMP_SYS(readlinkat), CALL_PROBE, BOTH, .has_folder = true},
    {SCMP_SYS(creat), CALL_CHANGE, .filters = BOTH},
    {SCMP_SYS(mkdir), CALL_CHANGE, .filters = BOTH},
    {SCMP_SYS(mknod), CALL_CHANGE, .filters = BOTH},
    {SCMP_SYS(rmdir), CALL_CHANGE, .filters = BOTH},
    {SCMP_SYS(unlink), CALL_CHANGE, .filters = BOTH},
    {SCMP_SYS(truncate), CALL_CHANGE, .filters = BOTH},
    {SCMP_SYS(chmod), CALL_CHANGE, .filters = BOTH},
    {SCMP_SYS(chown), CALL_CHANGE, .filters = BOTH},
    {SCMP_SYS(setxattr), CALL_CHANGE, .filters = BOTH},
    {SCMP_SYS(symlink), CALL_CHANGE, BOTH, .ignored_arguments = 1},
    {SCMP_SYS(mkdirat), CALL_CHANGE, BOTH, .has_folder = true},
    {SCMP_SYS(mknodat), CALL_CHANGE, BOTH, .has_folder = true},
    {SCMP_SYS(unlinkat), CALL_CHANGE, BOTH, .has_folder = true},
    {SCMP_SYS(fchmodat), CALL_CHANGE, BOTH, .has_folder = true},
    {SCMP_SYS(fchownat), CALL_CHANGE, BOTH, .has_folder = true},
    {SCMP_SYS(utimensat), CALL_CHANGE, BOTH, .has_folder = true},
    {SCMP_SYS(symlinkat), CALL_CHANGE, BOTH, .ignored_arguments = 1, .has_folder = true},
    {SCMP_SYS(rename), CALL_MOVE, .filters = BOTH},
    {SCMP_SYS(link), CALL_MOVE, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(renameat), CALL_MOVE, BOTH, .has_folder = true},
    {SCMP_SYS(renameat2), CALL_MOVE, BOTH, .has_folder = true},
    {SCMP_SYS(linkat), CALL_MOVE, FILTER_WORKLOAD, .has_folder = true},
    {SCMP_SYS(getdents), CALL_LIST, .filters = BOTH},
    {SCMP_SYS(getdents64), CALL_LIST, .filters = BOTH},
    {SCMP_SYS(connect), CALL_CONNECT, .filters = BOTH},
    {SCMP_SYS(sendto), CALL_CONNECT, FILTER_WORKLOAD, 4, .value = 1, .ignored_arguments = 3},
    {SCMP_SYS(bind), CALL_BIND, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(flock), CALL_LOCK, FILTER_WORKLOAD, 1, LOCK_EX, .value = LOCK_EX},
    {SCMP_SYS(shmget), CALL_GET_BY_KEY, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(semget), CALL_GET_BY_KEY, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(msgget), CALL_GET_QUEUE_BY_KEY, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(mq_open), CALL_OPEN_QUEUE, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(dup2), CALL_COPY_DESCRIPTOR, .filters = FILTER_SANDBOX},
    {SCMP_SYS(dup3), CALL_COPY_DESCRIPTOR, .filters = FILTER_SANDBOX},
    {SCMP_SYS(sched_setaffinity), CALL_ADJUST, .filters = FILTER_SANDBOX},
    {SCMP_SYS(sched_setscheduler), CALL_ADJUST, .filters = FILTER_SANDBOX},
    {SCMP_SYS(sched_setparam), CALL_ADJUST, .filters = FILTER_SANDBOX},
    {SCMP_SYS(sched_setattr), CALL_ADJUST, .filters = FILTER_SANDBOX},
    {SCMP_SYS(prlimit64), CALL_ADJUST, FILTER_SANDBOX, 2, .value = 1},
    {SCMP_SYS(setpriority), CALL_ADJUST, FILTER_SANDBOX, .ignored_arguments = 1},
    {SCMP_SYS(ioprio_set), CALL_ADJUST, FILTER_SANDBOX, .ignored_arguments = 1},
    {SCMP_SYS(mmap), CALL_MAP_CODE, FILTER_WORKLOAD, 2, PROT_EXEC, .value = PROT_EXEC},
    {SCMP_SYS(mmap2), CALL_MAP_CODE, FILTER_WORKLOAD, 2, PROT_EXEC, .value = PROT_EXEC},
    {SCMP_SYS(setsid), CALL_REGROUP, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(setpgid), CALL_REGROUP, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(kill), CALL_SIGNAL, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(rt_sigqueueinfo), CALL_SIGNAL, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(pidfd_send_signal), CALL_SIGNAL_BY_DESCRIPTOR, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(prctl), CALL_ASK_DEATH_SIGNAL, FILTER_WORKLOAD, 0, ~0U, .value = PR_SET_PDEATHSIG},
    CPU_CLOCK_RULES(SCMP_SYS(clock_gettime), CALL_CPU_CLOCK),
    CPU_CLOCK_RULES(SCMP_SYS(clock_gettime64), CALL_CPU_CLOCK_64),
    {SCMP_SYS(getrusage), CALL_USAGE, .filters = FILTER_WORKLOAD},
    {SCMP_SYS(times), CALL_TIMES, .filters = FILTER_WORKLOAD},
};

static int add_rule(scmp_filter_ctx context, const struct rule *rule)
{
    uint32_t data = rule->kind | (rule->has_folder ? CALL_DATA_HAS_FOLDER : 0U) |
                    rule->ignored_arguments << CALL_DATA_IGNORED_SHIFT;
    return seccomp_rule_add(
        context, SCMP_ACT_TRACE(data), rule->number, rule->mask || rule->value,
        rule->mask ? SCMP_CMP(rule->argument, SCMP_CMP_MASKED_EQ, rule->mask, rule->value)
                   : SCMP_CMP(rule->argument, SCMP_CMP_GE, rule->value, 0));
}

/* Returns 0 or a negative errno, as libseccomp does. */
static int load(scmp_filter_ctx context, unsigned filters)
{
    int status = seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
    if (!status)
        status = add_smaller_architecture(context);
    for (const struct rule *rule = rules; !status && rule < rules + COUNT_OF(rules); rule++)
        if (rule->filters & filters)
            status = add_rule(context, rule);
    /* A process that made itself undumpable, as gpg-agent does, would hide its calls from us. */
    if (!status)
        status = seccomp_rule_add(context, SCMP_ACT_ERRNO(0), SCMP_SYS(prctl), 2,
                                  SCMP_A0(SCMP_CMP_MASKED_EQ, ~0U, PR_SET_DUMPABLE),
                                  SCMP_A1(SCMP_CMP_MASKED_EQ, ~0U, 0));
    return status ? status : seccomp_load(context);
}

static int load_fake_root(scmp_filter_ctx context)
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

bool call_filter_install(unsigned filters)
{
    scmp_filter_ctx context = seccomp_init(SCMP_ACT_ALLOW);
    int status = !context                      ? -ENOMEM
                 : filters == FILTER_FAKE_ROOT ? load_fake_root(context)
                                               : load(context, filters);
    seccomp_release(context);
    errno = -status;
    return !status;
}
