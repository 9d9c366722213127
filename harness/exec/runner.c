#include "harness/exec/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/study/series.h"
#include "harness/exec/child_report.h"
#include "harness/exec/driver.h"
#include "harness/exec/events.h"
#include "harness/exec/task_watch.h"
#include "harness/exec/turns.h"
#include "harness/host/cpus.h"
#include "harness/process/interrupt.h"
#include "harness/process/process.h"
#include "harness/sandbox/mounts.h"

/* A poll ends after this long, in case a signal landed just before it began. */
enum { SIGNAL_TIMEOUT_MS = 1000 };

/* A message is one line of JSON. */
static bool send_record(int socket, const struct record_type *type, const void *record)
{
    AUTO_FREE char *line = record_print(type, record, false);
    for (size_t done = 0, length = strlen(line); done < length;) {
        ssize_t sent = send(socket, line + done, length - done, MSG_NOSIGNAL);
        if (sent < 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

static bool receive_record(int socket, const struct record_type *type, void *record,
                           const struct job_hooks *hooks, struct error *err)
{
    AUTO(strbuf) line = {0};
    while (!line.length || line.data[line.length - 1] != '\n') {
        if (hooks)
            hooks->poll(hooks->context, socket);
        int ready = poll(&(struct pollfd){socket, POLLIN, 0}, 1, hooks ? 0 : SIGNAL_TIMEOUT_MS);
        if (!interrupt_check(err))
            return false;
        if (ready <= 0)
            continue;
        char chunk[16384];
        ssize_t got = recv(socket, chunk, sizeof(chunk), MSG_PEEK);
        /* What follows the line stays in the socket: see abandon(). */
        const char *end = got > 0 ? memchr(chunk, '\n', (size_t)got) : NULL;
        if (got <= 0 || (got = recv(socket, chunk, (size_t)(end ? end + 1 - chunk : got), 0)) <= 0)
            return error_set(err, "the process that runs the workloads has died");
        strbuf_add(&line, chunk, (size_t)got);
    }
    return record_parse(type, record, line.data, err);
}

static bool announce(int socket, pid_t pid)
{
    char answer;
    return send_record(socket, &reply_type, &(struct reply){.held = (uint64_t)pid}) &&
           recv(socket, &answer, 1, 0) == 1;
}

/* A job that the runner is carrying out. */
struct running_job {
    const struct job *job;
    struct child children[MAX_SIDES];
    struct driver drivers[MAX_SIDES];
    cpu_set_t cpus;
    int socket; /* to the harness */
};

/* Runs the @count held children from number @first on: all of them in lockstep, and otherwise one.
 * Servers are reported at once, and other workloads when all have run. */
static bool run_held(struct running_job *run, size_t first, size_t count, struct error *err)
{
    const struct job *job = run->job;
    struct child *children = run->children + first;
    for (size_t i = 0; job->client_count && i < count; i++)
        if (!driver_start(&run->drivers[first + i], &children[i], err))
            return false;
    bool minds_idling = children->watch || job->client_count || CPU_COUNT(&run->cpus) > 1;
    double idle_s = minds_idling ? cpus_idle_seconds(&run->cpus) : 0,
           own_s = process_cpu_seconds(getpid()), own_delay_s = process_delay_seconds(getpid());
    bool wanted = turns_run(children, run->socket);
    own_s = process_cpu_seconds(getpid()) - own_s;
    own_delay_s = process_delay_seconds(getpid()) - own_delay_s;
    idle_s = minds_idling ? cpus_idle_seconds(&run->cpus) - idle_s : 0;
    for (size_t i = 0; i < count; i++) {
        children[i].usage.runner_cpu_s = own_s / (double)count;
        children[i].usage.runner_delay_s = own_delay_s / (double)count;
        children[i].usage.idle_s = idle_s / (double)count;
        turns_end(&children[i]);
        strlist_sort(&children[i].outcome->mapped);
    }
    process_kill_descendants();
    for (size_t i = 0; job->client_count && i < count; i++)
        driver_report(&run->drivers[first + i]);
    return wanted;
}

static bool run_children(struct running_job *run, struct task_watch *watch, struct reply *reply,
                         struct error *err)
{
    const struct job *job = run->job;
    if (!cpus_parse(&run->cpus, job->cpus) || !cpus_pin(&run->cpus, err))
        return false;
    struct pmu pmu = pmu_for(&run->cpus, PMU_DIR);
    for (size_t i = 0; i < job->count; i++) {
        struct child *child = &run->children[i];
        if (!child_hold(child, &job->launches[i], job, &pmu, &reply->outcomes[i], err) ||
            (job->announced && !announce(run->socket, child->pid)))
            return false;
        child_note_file_ends(child);
        if (job->watched || job->mode == JOB_TRACE || child->view.emulation) {
            task_watch_follow(watch, child);
            reply->outcomes[i].ptrace_refused = !child->watch;
        }
        if (job->mode == JOB_LOCKSTEP)
            continue;
        if (!run_held(run, i, 1, err))
            return false;
        if (child_failed(child) || reply->outcomes[i].failure || job->first_only)
            return true;
    }
    return job->mode != JOB_LOCKSTEP || run_held(run, 0, job->count, err);
}

/* Carries out @job and leaves no process behind. It gives up once @socket is readable. */
static void job_perform(const struct job *job, struct reply *reply, int socket)
{
    struct running_job run = {.job = job, .socket = socket};
    reply->count = job->count;
    reply->outcomes = xcalloc(job->count, sizeof(*reply->outcomes));
    struct error err = {.text = "abandoned"}; /* giving up sets no error of its own */

    AUTO(task_watch) watch = {-1, run.children, .child_count = job->count};
    if (!run_children(&run, &watch, reply, &err))
        reply->error = xstrdup(err.text);
    for (size_t i = 0; i < job->count; i++)
        turns_end(&run.children[i]);
    process_kill_descendants();
    for (size_t i = 0; i < job->count; i++) {
        if (!job->client_count && run.children[i].outcome)
            child_report(&run.children[i]);
        driver_release(&run.drivers[i]);
        child_release(&run.children[i]);
    }
}

/* From Linux 6.12, a short slice lets us take the CPU the moment a turn ends. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } attr = {.size = sizeof(attr),
              .flags = 1 /* not inherited */,
              .nice = getpriority(PRIO_PROCESS, 0),
              .runtime_ns = 100000};
    if (sched_getscheduler(0) == SCHED_OTHER && attr.nice >= 0)
        syscall(SYS_sched_setattr, 0, &attr, 0);
}

/* The main loop of the runner's process. */
static _Noreturn void serve(int socket)
{
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "fpab-runner");
    /* We end when the harness does, and only after the workloads. */
    static const int ignored[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    ask_for_short_slices();

    /* The machine's first counter makes its opener wait for the kernel; one held open (it never
     * starts, as we never exec) keeps every later one from being the first. */
    struct perf_event_attr attr;
    if (events_attr(&attr, "page_faults", 0)) {
        attr.inherit = 0;
        perf_calls_kernel.open(&attr, 0);
    }
    for (;;) {
        AUTO(job) job = {0};
        AUTO(reply) reply = {0};
        struct error err;
        if (!receive_record(socket, &job_type, &job, NULL, &err))
            _exit(0);
        job_perform(&job, &reply, socket);
        if (!send_record(socket, &reply_type, &reply))
            _exit(0);
    }
}

void runner_serve_lane(char *const *folders)
{
    int socket = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(STDIN_FILENO);
    struct error err = {.text = "cannot open /dev/null"};
    bool ok = open("/dev/null", O_RDONLY) == STDIN_FILENO && mounts_replace(folders, &err);
    if (send_record(socket, &reply_type, &(struct reply){.error = ok ? NULL : err.text}) && ok)
        serve(socket);
    _exit(0);
}

/* The rest of this file runs in the harness. */

static bool send_job(struct runner *runner, const struct job *job, const struct job_hooks *hooks,
                     struct error *err)
{
    struct job request = *job;
    request.announced = hooks != NULL;
    return send_record(runner->socket, &job_type, &request) ||
           (interrupt_check(err) &&
            error_errno(err, "cannot reach the process that runs the workloads"));
}

static bool await_reply(struct runner *runner, const struct job_hooks *hooks, struct reply *reply,
                        struct error *err)
{
    for (size_t launch = 0; receive_record(runner->socket, &reply_type, reply, hooks, err);
         launch++) {
        if (!reply->held || !hooks)
            return !reply->error || error_set(err, "%s", reply->error);
        hooks->held(hooks->context, launch, (pid_t)reply->held);
        if (send(runner->socket, "", 1, MSG_NOSIGNAL) != 1)
            return error_errno(err, "cannot reach the process that runs the workloads");
    }
    return false;
}

static bool await_any(struct runner *const *runners, size_t count, size_t *first, struct error *err)
{
    AUTO_FREE struct pollfd *sockets = xcalloc(count, sizeof(*sockets));
    for (size_t i = 0; i < count; i++)
        sockets[i] = (struct pollfd){runners[i]->socket, POLLIN, 0};
    while (interrupt_check(err)) {
        bool any = poll(sockets, count, SIGNAL_TIMEOUT_MS) > 0;
        for (*first = 0; any && *first < count; ++*first)
            if (sockets[*first].revents)
                return true;
    }
    return false;
}

/* The runner gives up as soon as its socket is readable. The space becomes the start of the next
 * job's line, where it means nothing. */
static void abandon(struct runner *runner)
{
    send(runner->socket, " ", 1, MSG_NOSIGNAL);
}

static void stop(struct runner *runner)
{
    fd_close_at(&runner->socket);
    int status = 0;
    while (runner->pid > 0 && waitpid(runner->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status != 0)
        process_kill_descendants();
}

static bool plan_passes(struct passes *passes, const cpu_set_t *cpus, const struct strlist *events,
                        const char *always, struct error *err)
{
    cpu_set_t before = cpus_allowed();
    struct pmu pmu = cpus ? pmu_for(cpus, PMU_DIR) : (struct pmu){&perf_calls_kernel, 0};
    if (cpus && !cpus_pin(cpus, err))
        return false;
    passes_plan(passes, &pmu, events, always);
    return !cpus || cpus_pin(&before, err);
}

/* By now the harness is large and holds locks, so this runner is a new program. */
static bool add_lane(const struct runner *first, struct runner *lane, const struct strlist *folders,
                     struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(err, "cannot start a runner");
    *lane = (struct runner){.ops = first->ops, .socket = ends[0]};
    AUTO(strlist) argv = {0};
    STRLIST_ADD(&argv, "fpab", RUNNER_COMMAND);
    strlist_extend(&argv, folders);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    int error = posix_spawn(&lane->pid, "/proc/self/exe", &actions, NULL, argv.items, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    AUTO(reply) greeting = {0};
    return error ? error_set(err, "cannot start a runner: %s", strerror(error))
                 : await_reply(lane, NULL, &greeting, err);
}

bool runner_start(struct runner *runner, struct error *err)
{
    static const struct runner_ops ops = {send_job,    await_any, abandon, await_reply,
                                          plan_passes, add_lane,  stop};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(err, "cannot start the runner");
    *runner = (struct runner){.ops = &ops, .socket = ends[0]};
    AUTO_CLOSE int far_end = ends[1];
    /* If the runner is killed, its workloads fall to us. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    runner->pid = fork();
    if (runner->pid == 0) {
        close(runner->socket);
        serve(far_end);
    }
    return runner->pid > 0 || error_errno(err, "cannot start the runner");
}

bool runner_run(struct runner *runner, const struct job *job, const struct job_hooks *hooks,
                struct reply *reply, struct error *err)
{
    return runner->ops->send(runner, job, hooks, err) &&
           runner->ops->receive(runner, hooks, reply, err);
}

void runner_release(struct runner *runner)
{
    if (runner->ops && runner->ops->stop)
        runner->ops->stop(runner);
    *runner = (struct runner){0};
}
