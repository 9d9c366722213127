#include "harness/exec/serving.h"

#include <sys/socket.h>

#include "analysis/base/file.h"
#include "harness/exec/task_watch.h"
#include "harness/process/clock.h"
#include "harness/process/process.h"

void serving_ask(int socket)
{
    char byte = 0;
    if (send(socket, &byte, 1, MSG_NOSIGNAL) == 1)
        recv(socket, &byte, 1, 0);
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

void serving_review(struct child *server)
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

double serving_cpu_s(const struct child *server, double life_cpu_s)
{
    const struct serving_mark *start = &server->serving.marks[0], *end = start + 1;
    /* It has ended by itself once it was done. */
    if (server->serving.mark_count < 2)
        return life_cpu_s - start->cpu_s;
    /* Only the counter has the processes that came and went unseen. */
    return !server->watch && server->job->watched && end->counted_s > 0
               ? end->counted_s - start->counted_s
               : end->cpu_s - start->cpu_s;
}
