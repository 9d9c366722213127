#include "harness/exec/turns.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "harness/exec/task_watch.h"
#include "harness/exec/traced_run.h"
#include "harness/process/clock.h"
#include "harness/process/process.h"

enum { GAUGE_STEPS = 2000 };

/* How often a run that has the CPU to itself is checked against its limits. */
static const double check_interval_s = 0.05;
/* How often a run is looked at where no event tells us when to look. */
static const double poll_interval_s = 0.001;
/* A look at all processes is slow, and takes from the CPU that they run on. */
static const double look_interval_s = 0.01;
/* Being stopped and continued costs an idle process a little. */
static const double min_busy_share = 0.2;
/* Processes that still work after this long, and after this multiple of the first one's time, are
 * taken to be endless. */
static const double min_patience_s = 2, patience_factor = 10;

/* The speed gauge shows how fast the host lets this CPU run just now. It times 12,000 independent
 * additions, which fill the core's ports. So it sees a busy sibling thread or a slower clock. It
 * takes a few microseconds in registers alone, and evicts no data of a workload. */
static double time_additions(void)
{
    uint64_t a = 0, b = 0, c = 0, d = 0, e = 0, f = 0;
    double start = clock_seconds();
    for (uint64_t step = 0; step < GAUGE_STEPS; step++) {
        a += step, b += step, c += step, d += step, e += step, f += step;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f));
    }
    return 1e9 * (clock_seconds() - start);
}

/* The first try may start cold, and an interrupt seldom hits both. */
static void read_gauge(struct child *child)
{
    double first_ns = time_additions();
    child->gauge_sum_ns += fmin(first_ns, time_additions());
    child->gauge_count++;
}

static void signal_all(const struct child *child, int signal)
{
    pid_t client = child->serving.driving ? child->serving.driving->helper : 0;
    kill(-child->pid, signal);
    if (client)
        kill(-client, signal);
    if (child->watch)
        task_watch_signal_outside_group(child->watch, child, signal);
}

/* Whether @child is a server that has gone into the background, and is still needed. It will be
 * killed, which only a sandbox that is closed to the network makes harmless. A process that has
 * not run since its fork is not watched yet, but is still in the group. */
static bool serves_on(const struct child *child)
{
    return child->ended && !child->status && child->serving.driving &&
           !child->serving.driving->done && child->launch->view.protects &&
           !child->launch->view.network && child->watch &&
           (task_watch_has(child->watch, child) || kill(-child->pid, 0) == 0);
}

/* Waits up to @seconds for the end of the first process, or for work for the watch, and applies the
 * limits. Returns false if @abandon became readable. */
static bool wait_for_news(struct child *child, double seconds, int abandon)
{
    int news = child->watch ? child->watch->signals : child->ended ? -1 : child->fds.pidfd;
    struct pollfd watched[] = {
        {news, POLLIN, 0}, {abandon, POLLIN, 0}, {child->serving.requests, POLLIN, 0}};
    double timeout_s = child->job->timeout_s;
    bool was_paused = child->ended && !(child->linger.since_s > 0) && !serves_on(child);
    struct timespec span = clock_span(was_paused ? 0 : fmin(seconds, timeout_s - child->wall_s));
    ppoll(watched, COUNT_OF(watched), &span, NULL);
    if (child->watch)
        task_watch_serve(child->watch, child);
    if (fd_size(child->fds.output) + fd_size(child->fds.errors) > (size_t)OUTPUT_LIMIT_MIB << 20)
        child->state = CHILD_TOO_MUCH_OUTPUT;
    else if ((child->ended && !serves_on(child)) || (!child->watch && watched[0].revents))
        child->state = CHILD_EXITED;
    else if (child->wall_s >= timeout_s)
        child->state = CHILD_TIMED_OUT;
    return !watched[1].revents;
}

static double cpu_of_rest(const struct child *child)
{
    AUTO(pids) rest = {0};
    process_descendants(&rest, getpid());
    double cpu_s = child->usage.waited_cpu_s;
    for (size_t i = 0; i < rest.count; i++)
        if (child->job->mode != JOB_LOCKSTEP || getpgid(rest.items[i]) == child->pid)
            cpu_s += process_cpu_seconds(rest.items[i]);
    return cpu_s;
}

/* Lets a @child whose first process has ended go on while its other processes work. */
static void review_lingering(struct child *child)
{
    struct lingering *linger = &child->linger;
    if (!(child->job->grace_s > 0) || !child_has_processes(child) || child_failed(child))
        return;
    double now_s = child->wall_s;
    if (!(linger->since_s > 0))
        *linger = (struct lingering){now_s, now_s, now_s, cpu_of_rest(child)};
    if (now_s - linger->looked_s >= look_interval_s) {
        double cpu_s = cpu_of_rest(child);
        /* The sum falls when a process is reaped by another parent than us. */
        if (fabs(cpu_s - linger->cpu_s) > min_busy_share * (now_s - linger->looked_s))
            linger->busy_s = now_s;
        linger->looked_s = now_s;
        linger->cpu_s = cpu_s;
    }
    if (linger->looked_s - linger->busy_s > child->job->grace_s) {
        child->outcome->left_idle = true;
        child->wall_s = linger->busy_s;
    } else if (linger->busy_s - linger->since_s >
               fmax(min_patience_s, patience_factor * linger->since_s)) {
        child->outcome->left_busy = true;
    } else {
        child->state = CHILD_RUNNING;
    }
}

/* Without a watch, a server has other processes only if ptrace was refused. */
static struct pids processes_of(const struct child *server)
{
    struct pids pids = {0};
    for (size_t i = 0; server->watch && i < server->watch->count; i++)
        if (server->watch->tasks[i].child == server && server->watch->tasks[i].is_process)
            *ARRAY_PUSH(pids.items, pids.count) = server->watch->tasks[i].pid;
    if (!server->watch)
        *ARRAY_PUSH(pids.items, pids.count) = server->pid;
    if (!server->watch && server->job->watched)
        process_descendants(&pids, server->pid);
    return pids;
}

static void set_mark(struct child *server, const struct pids *processes)
{
    struct serving *serving = &server->serving;
    bool is_end = serving->mark_count > 0, has_forked;
    struct serving_mark *mark = &serving->marks[serving->mark_count++];
    /* The client has ended by the time of the request, and waits for nothing after it. */
    *mark = (struct serving_mark){
        server->watch ? server->usage.watched_cpu_s : server->usage.waited_cpu_s,
        .counted_s = tree_clock_read(&server->clock, &has_forked),
        .wall_s = is_end ? serving->asked_s : server->wall_s, .monotonic_s = clock_seconds()};
    for (size_t i = 0; i < processes->count; i++)
        mark->cpu_s += process_cpu_seconds(processes->items[i]);
    (is_end ? counters_read : counters_restart)(&server->counters);
}

/* Sets a mark if the driver of the running @server has asked for one, and the server is idle. */
static void review_serving(struct child *server)
{
    struct serving *serving = &server->serving;
    char byte = 0;
    if (serving->requests < 0 || server->state != CHILD_RUNNING)
        return;
    if (!serving->asked && recv(serving->requests, &byte, 1, MSG_DONTWAIT) == 1) {
        serving->asked = true;
        serving->asked_s = server->wall_s;
    }
    if (!serving->asked)
        return;
    AUTO(pids) processes = processes_of(server);
    bool busy = false;
    for (size_t i = 0; i < processes.count && !busy; i++)
        busy = process_is_busy(processes.items[i]);
    if (busy && !server->outcome->never_idle &&
        server->wall_s - serving->asked_s < server->job->settle_s)
        return;
    server->outcome->never_idle |= busy;
    set_mark(server, &processes);
    serving->asked = false;
    send(serving->requests, &byte, 1, MSG_NOSIGNAL);
    if (serving->mark_count == COUNT_OF(serving->marks))
        fd_close_at(&serving->requests);
}

void turns_end(struct child *child)
{
    if (!child->pid)
        return;
    child_kill(child);
    if (child->watch)
        task_watch_end(child->watch, child);
    child_reap(child);
}

static bool is_polled(const struct child *child)
{
    return child->job->mode == JOB_TRACE && !child->watch;
}

/* Lets @child run for up to @seconds, or with 0 to its end. The gauge is read between turns, and in
 * a long one only where the runner has woken anyway. */
static bool give_turn(struct child *child, double seconds, int abandon)
{
    read_gauge(child);
    double before = child->wall_s, start = clock_seconds(), used = 0, gauged = 0;
    if (child->state == CHILD_HELD)
        child_start(child);
    else
        signal_all(child, SIGCONT);
    child->state = CHILD_RUNNING;
    bool ok;
    do {
        bool must_poll = is_polled(child) || child->linger.since_s > 0;
        double span = seconds > 0 ? seconds - used : must_poll ? poll_interval_s : check_interval_s;
        span = child->serving.asked ? fmin(span, poll_interval_s) : span;
        ok = wait_for_news(child, span, abandon);
        if (is_polled(child))
            traced_run_poll(child);
        used = clock_seconds() - start;
        child->wall_s = before + used;
        review_serving(child);
        if (child->state == CHILD_EXITED)
            review_lingering(child);
        if (seconds <= 0 && (used >= gauged + check_interval_s || child->state != CHILD_RUNNING)) {
            read_gauge(child);
            gauged = used;
        }
    } while (ok && child->state == CHILD_RUNNING && (seconds <= 0 || used < seconds));
    if (child->state == CHILD_RUNNING)
        signal_all(child, SIGSTOP);
    else
        turns_end(child);
    return ok;
}

static bool run_in_lockstep(struct child *children, const struct job *job, int abandon)
{
    uint64_t turn_us = job->first_turn_us;
    for (size_t i = 0, left = job->count; left; i = (i + 1) % job->count) {
        struct child *child = &children[i];
        if (!child->pid)
            continue;
        if (!give_turn(child, (double)turn_us * 1e-6, abandon))
            return false;
        /* A server that dies of its SIGTERM has not failed, and only its driver knows. */
        if (child_failed(child) && !job->client_count)
            break;
        left -= !child->pid;
        turn_us = job->turn_us;
    }
    return true;
}

static bool run_with_pauses(struct child *child, int abandon)
{
    double turn_s = (double)child->job->turn_us * 1e-6;
    while (give_turn(child, turn_s, abandon)) {
        if (!child->pid)
            return true;
        for (double end = clock_seconds() + (double)child->job->pause_us * 1e-6;
             clock_seconds() < end;) {
            struct timespec span = clock_span(end - clock_seconds());
            ppoll(&(struct pollfd){child->watch ? child->watch->signals : -1, POLLIN, 0}, 1, &span,
                  NULL);
            if (child->watch)
                task_watch_serve(child->watch, child);
        }
    }
    return false;
}

bool turns_run(struct child *children, int abandon)
{
    const struct job *job = children->job;
    if (job->mode == JOB_LOCKSTEP)
        return run_in_lockstep(children, job, abandon);
    return job->mode == JOB_PAUSED && children->launch == job->launches
               ? run_with_pauses(children, abandon)
               : give_turn(children, 0, abandon);
}
