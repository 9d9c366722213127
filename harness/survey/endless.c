#include "harness/survey/endless.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/exec/endpoint.h"
#include "harness/exec/events.h"
#include "harness/process/clock.h"
#include "harness/process/listeners.h"
#include "harness/process/process.h"
#include "harness/survey/waits.h"

static const double look_interval_s = 0.1;
/* A run is idle if it uses no more than this share of a CPU for this long. */
static const double idle_s = 4, max_idle_share = 0.01;
static const double note_after_s = 6;
/* A command that does less than this has done nothing worth measuring. */
static const double min_work_s = 0.05;

/* Returns the line that measures the surveyed command as a daemon. */
static char *line_with_server(const struct survey *survey)
{
    AUTO_FREE char *server = text_shell_word(survey->command);
    return xasprintf("\n    fpab measure --server %s -- CLIENT", server);
}

static void tell_still_running(const struct endless *endless)
{
    const struct survey *survey = endless->survey;
    AUTO_FREE char *line = line_with_server(survey);
    if (!survey->server)
        observer_note(endless->observer,
                      "The command is still running, and may take up to %g s (--timeout). If it is "
                      "a daemon, press Ctrl-C, and give it a client that does a fixed amount of "
                      "work:%s",
                      survey->timeout_s, line);
    else if (endless->was_ready)
        observer_note(endless->observer,
                      "The client is still running, and may take up to %g s (--timeout). It must "
                      "do a fixed amount of work, and then end by itself.",
                      survey->timeout_s);
    else
        observer_note(endless->observer,
                      "The server is not ready yet, and may take up to %g s (half of --timeout). "
                      "fpab waits until %s.",
                      survey->timeout_s / 2,
                      survey->ready ? "the command of --ready succeeds" : "it listens on a socket");
}

/* What one look has found of some processes. */
struct activity {
    double cpu_s;
    uint64_t pid_sum;
    enum wait_kind wait;
};

static void add_activity(struct activity *activity, const struct pids *pids, double longest_s)
{
    for (size_t i = 0; i < pids->count; i++) {
        activity->cpu_s += process_cpu_seconds(pids->items[i]);
        activity->pid_sum += (uint64_t)pids->items[i];
        enum wait_kind wait = waits_of_process(pids->items[i], longest_s);
        activity->wait = MAX(activity->wait, wait);
    }
}

static void note_listeners(struct endless *endless, const struct pids *run, bool has_client)
{
    const struct survey *survey = endless->survey;
    if (run->count)
        strlist_release(&endless->addresses);
    for (size_t i = 0; i < run->count; i++)
        listeners_of_process(&endless->addresses, run->items[i]);
    /* A check for readiness looks like a client, but only a client stays for long. */
    if (survey->ready)
        endless->was_ready = has_client && clock_seconds() - endless->changed_s > 1;
    else if (survey->server)
        endless->was_ready |=
            has_client || (endpoint_is_named(survey->server)
                               ? endpoint_is_among(&endless->addresses, endless->env)
                               : endless->addresses.count > 0);
}

/* With the network, a reply may come from outside at any time. */
static enum endless_kind judge_idle(const struct endless *endless, enum wait_kind wait,
                                    bool has_client)
{
    const struct survey *survey = endless->survey;
    bool is_stuck = wait == WAIT_FOR_EVER && !survey->network;
    if (wait > WAIT_TIMED)
        return ENDLESS_UNKNOWN;
    if (!survey->server)
        return endless->addresses.count ? ENDLESS_LISTENS
               : is_stuck               ? ENDLESS_WAITS
                                        : ENDLESS_UNKNOWN;
    if (has_client)
        return is_stuck ? ENDLESS_CLIENT_WAITS : ENDLESS_UNKNOWN;
    return endless->was_ready || survey->ready ? ENDLESS_UNKNOWN : ENDLESS_NEVER_LISTENS;
}

static void look(struct endless *endless, double now_s)
{
    AUTO(pids) run = {0};
    AUTO(pids) client = {0};
    struct activity activity = {0};
    process_split_run(&run, &client, endless->runner, endless->first);
    add_activity(&activity, &run, endless->survey->timeout_s);
    add_activity(&activity, &client, endless->survey->timeout_s);
    if (activity.pid_sum != endless->pid_sum || !run.count)
        endless->changed_s = now_s;
    if (endless->changed_s == now_s || activity.wait == WAIT_SLEEP ||
        activity.cpu_s - endless->cpu_s > max_idle_share * idle_s) {
        endless->idle_since_s = now_s;
        endless->cpu_s = activity.cpu_s;
    }
    endless->pid_sum = activity.pid_sum;
    note_listeners(endless, &run, client.count > 0);
    if (now_s - endless->idle_since_s > idle_s)
        endless->kind = judge_idle(endless, activity.wait, client.count > 0);
    for (size_t i = 0; endless->kind && i < run.count; i++)
        kill(run.items[i], SIGKILL);
}

static void note_start(void *context, size_t launch, pid_t pid)
{
    struct endless *endless = context;
    endless->inner->held(endless->inner->context, launch, pid);
    endless->first = pid;
    endless->started_s = endless->looked_s = endless->idle_since_s = clock_seconds();
}

static void look_now_and_then(void *context, int socket)
{
    struct endless *endless = context;
    endless->inner->poll(endless->inner->context, socket);
    double now_s = clock_seconds();
    if (!endless->first || endless->kind || now_s - endless->looked_s < look_interval_s)
        return;
    look(endless, now_s);
    endless->looked_s = now_s;
    if (!endless->kind && !endless->told && now_s - endless->started_s > note_after_s) {
        tell_still_running(endless);
        endless->told = true;
    }
}

const struct job_hooks *endless_watch(struct endless *endless, const struct job_hooks *inner)
{
    endless->inner = inner;
    endless->hooks = (struct job_hooks){note_start, look_now_and_then, endless};
    return &endless->hooks;
}

/* Counts the programs that a traced run started, without those that only start others. */
static size_t count_programs(const struct outcome *outcome)
{
    size_t count = 0;
    for (size_t i = 0; i < outcome->mapped.count; i++)
        count += !text_fits("@(*.so?(.*)|?(ba|da)sh|env|setsid|nohup|nice)",
                            path_base(outcome->mapped.items[i]));
    return count;
}

/* A command that does its own work may leave a helper behind too, as gpg leaves its agent. */
static bool check_left_behind(const struct endless *endless, const struct outcome *outcome,
                              const char *where, const char *line, struct error *err)
{
    bool listens = endless->addresses.count > 0;
    bool did_nothing = outcome_value(outcome, METRIC_CPU_TIME) * 1e-9 < min_work_s;
    if (endless->survey->server || outcome->failure || !(outcome->left_idle || outcome->left_busy))
        return true;
    if (count_programs(outcome) <= 1 && (listens || did_nothing))
        return error_set(err,
                         "the command went into the background%s%s, as a daemon does, so only its "
                         "start would be measured. Give it a client that does a fixed amount of "
                         "work:%s",
                         listens ? " and listens on " : "", where, line);
    if (listens)
        observer_note(endless->observer,
                      "The command leaves a process behind that listens on %s. If that is the "
                      "daemon that you mean to measure, give it a client:%s",
                      where, line);
    return true;
}

bool endless_check(const struct endless *endless, const struct outcome *outcome, struct error *err)
{
    AUTO_FREE char *line = line_with_server(endless->survey);
    AUTO_FREE char *where = strlist_join(&endless->addresses, ", ");
    switch (endless->kind) {
    case ENDLESS_UNKNOWN:
        break;
    case ENDLESS_LISTENS:
        return error_set(
            err,
            "the command does not end: it listens on %s, and has been idle for %g s. "
            "To measure a daemon, give it a client that does a fixed amount of work:%s",
            where, idle_s, line);
    case ENDLESS_WAITS:
        return error_set(err,
                         "the command does not end: it has been waiting for %g s, and nothing in "
                         "fpab's sandbox will wake it. Give it a fixed amount of work or, if it is "
                         "a daemon, a client:%s",
                         idle_s, line);
    case ENDLESS_NEVER_LISTENS:
        if (*where)
            return error_set(err,
                             "the server listens on %s, and not on the $PORT or $SOCKET that its "
                             "command names. Make it listen there, or name neither",
                             where);
        return error_set(err,
                         "the server has been idle for %g s, and listens on no socket. If its "
                         "client reaches it in another way, add --ready 'COMMAND' with a command "
                         "that succeeds once it is ready",
                         idle_s);
    case ENDLESS_CLIENT_WAITS:
        return error_set(
            err,
            "the client does not end: it and the server have been waiting for %g s, "
            "and nothing will wake them. Give the client a fixed amount of work, after "
            "which it ends by itself",
            idle_s);
    }
    return check_left_behind(endless, outcome, where, line, err);
}

void endless_release(struct endless *endless)
{
    strlist_release(&endless->addresses);
}
