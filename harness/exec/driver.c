#include "harness/exec/driver.h"

#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/study/codes.h"
#include "harness/exec/child_report.h"
#include "harness/exec/endpoint.h"
#include "harness/exec/events.h"
#include "harness/exec/sharing.h"
#include "harness/exec/task_watch.h"
#include "harness/exec/turns.h"
#include "harness/host/cpus.h"
#include "harness/process/clock.h"
#include "harness/process/env.h"
#include "harness/process/listeners.h"
#include "harness/tool/command.h"

enum { STOP_GRACE_S = 30 };

static bool accepts(const void *address, socklen_t length)
{
    const struct sockaddr *generic = address;
    AUTO_CLOSE int probe = socket(generic->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return probe >= 0 && connect(probe, generic, length) == 0;
}

static bool endpoint_accepts(const struct strlist *env)
{
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    strncpy(local.sun_path, env_get(env, "SOCKET"), sizeof(local.sun_path) - 1);
    struct sockaddr_in loopback = {.sin_family = AF_INET,
                                   .sin_addr = {htonl(INADDR_LOOPBACK)},
                                   .sin_port =
                                       htons((uint16_t)strtoul(env_get(env, "PORT"), NULL, 10))};
    return accepts(&local, sizeof(local)) || accepts(&loopback, sizeof(loopback));
}

/* In the server's own network, whatever listens is the server. */
static bool listens(const struct driver *driver)
{
    const struct child *server = driver->server;
    if (!view_has_own_network(&server->launch->view))
        return endpoint_accepts(&driver->client->env);
    AUTO(strlist) addresses = {0};
    listeners_in_network(&addresses, getpid());
    return server->job->own_address ? addresses.count > 0
                                    : endpoint_is_among(&addresses, &driver->client->env);
}

/* A client may well have looked for its server in another place. */
static struct note *describe_client_failure(const struct driver *driver, struct note *cause)
{
    const struct child *server = driver->server;
    AUTO(strlist) addresses = {0};
    if (server->job->own_address && view_has_own_network(&server->launch->view))
        listeners_in_network(&addresses, getpid());
    AUTO_FREE char *list = addresses.count ? strlist_join(&addresses, ", ") : NULL;
    return note_because(NOTE(CODE_CLIENT_FAILED, "addresses", list), cause);
}

/* Asks the runner for a mark (see struct serving), and returns once that is set. */
static void ask_for_mark(int socket)
{
    char byte = 0;
    if (send(socket, &byte, 1, MSG_NOSIGNAL) == 1)
        recv(socket, &byte, 1, 0);
}

static void run_helper(struct outcome *outcome, const struct launch *launch,
                       const struct driver *driver)
{
    const struct job *job = driver->server->job;
    bool is_client = launch == driver->client;
    /* No trace has shown whether it sends SIGKILL, so that must not count as a crash. */
    struct job plain = {.mode = job->mode == JOB_TRACE ? JOB_TRACE : JOB_SEQUENTIAL,
                        .timeout_s = driver->timeout_s,
                        .kills = true,
                        .keep_output = job->keep_output,
                        .compares = is_client ? job->compares : COMPARE_NOTHING};
    struct launch beside = *launch;
    beside.view.has_joined = true;
    if (view_has_own_network(&driver->server->launch->view))
        beside.view.server_mounts = &driver->server->view.mounts;
    if (driver->server->view.emulation) {
        beside.view.is_direct = driver->server->launch->view.is_direct;
        beside.view.server_shadow = driver->server->view.emulation->shadow.dir;
    }
    AUTO(child) child = {0};
    AUTO(task_watch) watch = {-1, &child, .child_count = 1};
    struct error err;
    bool held =
        child_hold(&child, &beside, &plain, &(struct pmu){&perf_calls_kernel, 0}, outcome, &err);
    if (held && ((is_client && job->watched) || job->mode == JOB_TRACE || child.view.emulation))
        task_watch_follow(&watch, &child);
    driver->driving->helper = child.pid;
    if (held && is_client)
        ask_for_mark(driver->marks);
    bool ran = held && turns_run(&child, -1);
    driver->driving->helper = 0;
    turns_end(&child);
    if (ran)
        child_report(&child);
    else
        outcome->failure =
            NOTE(CODE_NOT_STARTED, "program", launch->argv.items[0], "message", err.text);
}

static bool is_ready(const struct driver *driver)
{
    if (!driver->check)
        return listens(driver);
    AUTO(outcome) check = {0};
    run_helper(&check, driver->check, driver);
    return !check.failure;
}

static void drive(struct outcome *outcome, const struct driver *driver)
{
    const struct job *job = driver->server->job;
    cpu_set_t cpus;
    struct error err = {.text = "no CPU for the client"};
    if (!cpus_parse(&cpus, job->client_cpus) || !cpus_pin(&cpus, &err) ||
        !(ready_view_join_network(&driver->server->view) ||
          error_errno(&err, "cannot join its server's network"))) {
        outcome->failure = NOTE(CODE_NOT_STARTED, "program", "its client", "message", err.text);
        return;
    }
    for (double deadline = clock_seconds() + driver->timeout_s / 2; !is_ready(driver); usleep(2000))
        if (clock_seconds() > deadline) {
            outcome->failure =
                note_with(NOTE(CODE_SERVER_NOT_READY), "seconds", "%g", job->timeout_s / 2);
            return;
        }
    run_helper(outcome, driver->client, driver);
    /* The server's time is up at the same moment, so chance decides which of them says so. */
    if (outcome->failure && !note_is(outcome->failure, CODE_TIMED_OUT))
        outcome->failure = describe_client_failure(driver, outcome->failure);
}

static void publish(int result, const struct outcome *outcome)
{
    AUTO_FREE char *text = record_print(&outcome_type, outcome, false);
    if (ftruncate(result, 0) != 0 || pwrite(result, text, strlen(text), 0) < 0)
        _exit(1);
}

/* The result is written before each signal, so it is there when the runner sees the server end. */
static _Noreturn void serve(const struct driver *driver)
{
    const struct child *server = driver->server;
    struct outcome outcome = {0};
    drive(&outcome, driver);
    publish(driver->result, &outcome);
    if (!outcome.failure)
        ask_for_mark(driver->marks);
    driver->driving->done = true;
    /* Where the first process has ended, the runner ends the rest: see serves_on() in turns.c. */
    struct pollfd ended = {server->fds.pidfd, POLLIN, 0};
    if (poll(&ended, 1, 0) == 0)
        kill(-server->pid, SIGTERM);
    if (poll(&ended, 1, STOP_GRACE_S * 1000) == 0) {
        outcome.failure = note_with(NOTE(CODE_SERVER_DID_NOT_STOP), "seconds", "%d", STOP_GRACE_S);
        publish(driver->result, &outcome);
        kill(-server->pid, SIGKILL);
    }
    _exit(0);
}

bool driver_start(struct driver *driver, struct child *server, struct error *err)
{
    const struct job *job = server->job;
    size_t place = (size_t)(server->launch - job->launches);
    void *shared = mmap(NULL, sizeof(*driver->driving), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return error_errno(err, "cannot start a client");
    *driver = (struct driver){server,
                              &job->clients[place],
                              job->check_count ? &job->checks[place] : NULL,
                              job->timeout_s * (job->mode == JOB_LOCKSTEP ? (double)job->count : 1),
                              shared,
                              memfd_create("result", MFD_CLOEXEC),
                              -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(err, "cannot start a client");
    server->serving.requests = ends[0];
    driver->marks = ends[1];
    server->serving.driving = driver->driving;
    /* A server that was killed leaves its socket behind, and the next could not bind it. */
    unlink(env_get(&driver->client->env, "SOCKET"));
    pid_t pid = driver->result < 0 ? -1 : fork();
    if (pid == 0)
        serve(driver);
    return pid > 0 || error_errno(err, "cannot start a client");
}

void driver_report(const struct driver *driver)
{
    struct child *server = driver->server;
    struct outcome *outcome = server->outcome;
    AUTO(strbuf) text = {0};
    AUTO(outcome) client = {0};
    struct error no_result; /* reported below, as the server's failure */
    bool driven = fd_read_all(driver->result, &text) &&
                  record_parse(&outcome_type, &client, strbuf_text(&text), &no_result);
    if (driven && WIFSIGNALED(server->status) && WTERMSIG(server->status) == SIGTERM) {
        server->status = 0;
        if (server->job->must_exit && !client.failure)
            client.failure = NOTE(CODE_SERVER_KILLED);
    }
    server->serving.client_wall_s = outcome_value(&client, METRIC_WALL_TIME) * 1e-9;
    strlist_extend(&outcome->client_read, &client.read);
    strlist_extend(&outcome->client_mapped, &client.mapped);
    strlist_extend(&outcome->secrets, &client.secrets);
    sharing_add_client(&outcome->sharing, &client.sharing);
    const struct note *refused = refusals_cause(&server->trace.refusals);
    if (client.failure && refused && child_failed(server)) {
        child_report(server);
    } else if (client.failure) {
        AUTO_FREE char *tail = command_tail(server->fds.errors);
        outcome->failure = note_with(note_copy(client.failure), "output", "%s", tail);
    } else if (!driven && !child_failed(server)) {
        AUTO_FREE char *tail = command_tail(server->fds.errors);
        outcome->failure = NOTE(CODE_SERVER_ENDED_EARLY, "output", tail);
    } else {
        child_report(server);
        string_replace(&outcome->output_sha256, xstrdup(client.output_sha256));
        string_replace(&outcome->output_hash, xstrdup(client.output_hash));
        string_replace(&outcome->output, xstrdup(client.output));
        outcome->forked |= client.forked;
        /* The files and the counts of bytes that are compared are the server's. */
        for (size_t i = 0; i < client.products.count; i++)
            if (client.products.items[i].kind == PRODUCT_OUTPUT ||
                client.products.items[i].kind == PRODUCT_ERRORS)
                record_copy(&product_type,
                            ARRAY_PUSH(outcome->products.items, outcome->products.count),
                            &client.products.items[i]);
        for (size_t i = 0; i < client.warnings.count; i++)
            notes_add(&outcome->warnings, note_copy(&client.warnings.items[i]));
        for (size_t i = 0; i < client.crashes.count; i++)
            notes_append(&outcome->crashes, note_copy(&client.crashes.items[i]));
    }
    /* The status that a workload may choose is its client's. */
    outcome->quiet_status = client.quiet_status;
}

void driver_release(struct driver *driver)
{
    if (!driver->server)
        return;
    driver->server->serving.driving = NULL;
    munmap(driver->driving, sizeof(*driver->driving));
    fd_close_at(&driver->result);
    fd_close_at(&driver->marks);
}
