#include "harness/audit/live.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/audit/stack_counter.h"
#include "harness/distro/binary_packages.h"
#include "harness/host/cpus.h"
#include "harness/process/interrupt.h"
#include "harness/process/process.h"
#include "harness/tool/command.h"

/* One process unwinds for all CPUs, and keeps up with about MAX_TOTAL_FREQUENCY. */
enum { FREQUENCY = 997, MIN_FREQUENCY = 19, MAX_TOTAL_FREQUENCY = 8000 };
enum { OWN_FILES = 64, PIPE_BYTES = 1 << 20, GRACE_NAPS = 200, NAP_US = 10000 };

struct live_run {
    struct stacks *stacks;
    struct sampling sampling;
    struct sampler sampler;
    pid_t child; /* the command while it runs, or 0 */
    int wakes;   /* becomes readable when has_ended() has work to do; may be -1 */
};

/* Each thread and each mapped file takes descriptors. */
static void allow_many_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

/* The command inherits the sampler, which starts at its exec. Its output goes to a pipe, since some
 * programs take a shortcut for /dev/null. */
static bool start_command(struct live_run *run, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno(err, "cannot start the command");
    AUTO_CLOSE int output = ends[1];
    run->wakes = ends[0];
    fcntl(run->wakes, F_SETFL, O_NONBLOCK);
    fcntl(run->wakes, F_SETPIPE_SZ, PIPE_BYTES);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t child = fork();
    if (child < 0)
        return error_errno(err, "cannot start the command");
    if (child == 0) {
        interrupt_reset();
        if (dup2(output, STDOUT_FILENO) >= 0)
            execl("/bin/sh", "sh", "-c", "--", run->stacks->command, NULL);
        _exit(127);
    }
    run->child = child;
    allow_many_files();
    return true;
}

static bool is_refusal(void)
{
    return errno == EACCES || errno == EPERM;
}

/* Samples all threads of the process, and of those descendants that we may sample. */
static bool join_process(struct live_run *run, struct error *err)
{
    pid_t pid = process_status((pid_t)run->stacks->pid, "Tgid");
    if (!pid)
        return error_set(err, "there is no process %ju ('ps -e' lists them)",
                         (uintmax_t)run->stacks->pid);
    allow_many_files();
    run->wakes = (int)syscall(SYS_pidfd_open, pid, 0);
    AUTO(pids) threads = {0};
    AUTO(pids) descendants = {0};
    process_threads(&threads, pid);
    size_t own = threads.count;
    process_descendants(&descendants, pid);
    for (size_t i = 0; i < descendants.count; i++)
        if (descendants.items[i] != getpid())
            process_threads(&threads, descendants.items[i]);
    run->sampler.sampling.at_once = true;
    for (size_t i = 0; i < threads.count; i++) {
        if (sampler_join(&run->sampler, threads.items[i], err) || errno == ESRCH ||
            (i >= own && is_refusal()))
            continue;
        if (errno == EMFILE)
            return error_set(
                err,
                "its %zu threads need %zu descriptors each: raise 'ulimit -Hn', or use --system",
                threads.count, run->sampler.count);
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

static bool open_system(struct live_run *run, struct error *err)
{
    allow_many_files();
    run->sampling.at_once = true;
    if (sampler_open(&run->sampler, &run->sampling, -1, err))
        return true;
    if (!is_refusal() || run->sampler.rings[0].fd >= 0)
        return false;
    AUTO_FREE char *level = file_peek("/proc/sys/kernel/perf_event_paranoid");
    return error_set(err,
                     "no permission to sample the whole system: that takes CAP_PERFMON, or "
                     "kernel.perf_event_paranoid at 0 where it is now %s (run as root; --pid "
                     "and --command need neither)",
                     text_or_unknown(level));
}

static bool start_sampling(struct live_run *run, struct error *err)
{
    if (run->stacks->subject == SUBJECT_SYSTEM)
        return open_system(run, err);
    /* The rings are this process's own, which never execs and so is never sampled. */
    return sampler_open(&run->sampler, &run->sampling, 0, err) &&
           (run->stacks->subject == SUBJECT_COMMAND ? start_command(run, err)
                                                    : join_process(run, err));
}

static bool has_ended(struct live_run *run)
{
    if (!run->child)
        return poll(&(struct pollfd){run->wakes, POLLIN, 0}, 1, 0) > 0;
    char dropped[1 << 16];
    ssize_t got = 1;
    for (size_t taken = 0; got > 0 && taken < PIPE_BYTES; taken += sizeof(dropped))
        got = read(run->wakes, dropped, sizeof(dropped));
    if (got == 0)
        fd_close_at(&run->wakes);
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
        if (ended == run->child) {
            run->child = 0;
            run->stacks->failure = status ? command_describe_status(status) : NULL;
        }
    return !run->child;
}

/* Ends a command that still runs, and leaves any other process alone. */
static void live_run_release(struct live_run *run)
{
    sampler_release(&run->sampler);
    fd_close_at(&run->wakes);
    if (!run->child)
        return;
    run->stacks->cut_off = true;
    AUTO(pids) alive = {0};
    process_descendants(&alive, getpid());
    for (size_t i = 0; i < alive.count; i++)
        kill(alive.items[i], SIGTERM);
    for (int naps = 0; naps < GRACE_NAPS && waitpid(-1, NULL, WNOHANG) >= 0; naps++)
        usleep(NAP_US);
    process_kill_descendants();
    run->child = 0;
}

static bool plan(struct sampling *sampling, struct stacks *stacks, struct error *err)
{
    cpu_set_t cpus = cpus_read(CPU_DIR "/online");
    if (!CPU_COUNT(&cpus))
        cpus = cpus_allowed();
    /* Odd, so that it does not keep step with the kernel's tick. */
    uint64_t shared = MAX(MAX_TOTAL_FREQUENCY / (uint64_t)CPU_COUNT(&cpus) | 1, MIN_FREQUENCY);
    if (!stacks->frequency)
        stacks->frequency = stacks->subject == SUBJECT_SYSTEM ? MIN(shared, FREQUENCY) : FREQUENCY;
    *sampling = unwinders_sampling(stacks->frequency, (uint32_t)stacks->stack_bytes);
    sampling->cpus = cpus;
    /* A lost mapping spoils all samples of its process. So mappings get rings of their own, if
     * there is enough locked memory for those. */
    sampling->tracks_apart = true;
    sampling->tracks_apart = sampling_plan(sampling, 1, err);
    if (!sampling->tracks_apart && !sampling_plan(sampling, 1, err))
        return false;
    stacks->frequency = sampling->frequency;
    stacks->event = xstrdup(sampling_event(sampling));
    return true;
}

static bool sample(struct stacks *stacks, double time_limit_s, const struct observer *observer,
                   struct error *err)
{
    AUTO(live_run) run = {stacks, .wakes = -1};
    if (!plan(&run.sampling, stacks, err) || !start_sampling(&run, err))
        return false;
    size_t files = (size_t)sysconf(_SC_OPEN_MAX),
           taken = OWN_FILES + run.sampler.count + run.sampler.joined_count;
    struct stack_counter counter = {stacks, &run.sampling,
                                    .spare_files = files - MIN(files, taken)};
    struct sample_sink *sink = stack_counter_start(&counter);
    double start = interrupt_awake_seconds();
    for (bool last = false; !last;) {
        sampler_drain(&run.sampler, sink);
        observer_status(observer, "sampling: %.0f s, %ju stacks", stacks->seconds,
                        (uintmax_t)stacks->samples);
        samplers_wait(&run.sampler, 1, run.wakes);
        stacks->seconds = interrupt_awake_seconds() - start;
        last = has_ended(&run) || stacks->seconds >= time_limit_s || interrupt_signal();
    }
    sampler_finish(&run.sampler, sink);
    live_run_release(&run);
    stack_counter_finish(&counter);
    return true;
}

/* A deleted file, or one of another namespace, is not the one that a package has at its path. */
static void name_packages(struct stacks *stacks)
{
    AUTO(strlist) paths = {0};
    for (size_t i = 0; i < stacks->object_count; i++)
        strlist_add(&paths, stacks->objects[i].kind == OBJECT_FILE ? stacks->objects[i].path : "");
    AUTO(owners) owners = {0};
    /* Without a package manager, the files are reported by their paths alone. */
    struct error no_packages;
    owners_find(&owners, &paths, &no_packages);
    for (size_t i = 0; i < owners.count; i++) {
        stacks->objects[i].package = xstrdup(owners.items[i].binary);
        stacks->objects[i].source = xstrdup(owners.items[i].source);
    }
}

bool live_audit(struct stacks *stacks, double time_limit_s, const struct observer *observer,
                struct error *err)
{
    interrupt_catch();
    if (!sample(stacks, time_limit_s, observer, err))
        return false;
    interrupt_forget();
    name_packages(stacks);
    return true;
}
