#include "harness/exec/traced_run.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/secret_scan.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/exec/sharing.h"
#include "harness/files/file_states.h"
#include "harness/process/process.h"
#include "harness/tool/command.h"
#include "harness/workspace/inputs.h"

enum { MANY_OUTSIDE = 200, FAST_CLOCK_FACTOR = 4 };

/* About what one stop adds to a run's CPU time, and the share that all of them may add. */
static const double trace_stop_s = 10e-6, max_stopped_share = 0.02;

static void note_descriptor(const struct child *child, const char *link)
{
    struct outcome *outcome = child->outcome;
    struct stat opened, file;
    /* The link's own mode tells how the file was opened. */
    if (lstat(link, &opened) != 0 || !(opened.st_mode & S_IRUSR) || stat(link, &file) != 0 ||
        !S_ISREG(file.st_mode) ||
        (outcome->read.count >= MANY_READ_FILES && file.st_size < LARGE_FILE_BYTES))
        return;
    AUTO_FREE char *seen = path_link_target(link);
    AUTO_FREE char *path = seen ? view_locate(&child->launch->view, seen) : NULL;
    const char *mirror = child->view.emulation ? child->view.emulation->shadow.files : NULL;
    if (path && mirror && path_below(path, mirror))
        string_replace(&path, xstrdup(path + strlen(mirror)));
    if (path && path_exists(path))
        strlist_add_unique(&outcome->read, path);
}

static void note_group(const struct child *child, pid_t pid)
{
    pid_t now = getpgid(pid);
    child->outcome->left_group |= now > 0 && now != child->pid;
}

/* An emulation does not see every way to a file, as one through a link in /proc. */
static void refuse_system_copy(struct child *child, pid_t pid, const char *path)
{
    const struct view *view = &child->launch->view;
    AUTO_FREE char *rebuilt = view->is_emulated ? view_layer_file(view, path) : NULL;
    if (rebuilt)
        refusals_kill(&child->trace.refusals, pid, NOTE(CODE_SANDBOX_SYSTEM_COPY, "path", path));
}

static void note_mappings(struct child *child, pid_t pid)
{
    AUTO(code_maps) maps = process_code_maps(pid);
    bool is_ours = false;
    for (size_t i = 0; i < maps.count; i++) {
        struct code_map *map = &maps.items[i];
        string_replace(&map->path, view_locate(&child->launch->view, map->path));
        refuse_system_copy(child, pid, map->path);
        is_ours |= child->launch->mask && strstr(map->path, child->launch->mask);
    }
    for (size_t i = 0; i < maps.count; i++) {
        strlist_add_unique(&child->outcome->mapped, maps.items[i].path);
        if (is_ours)
            strlist_add_unique(&child->outcome->mapped_beside, maps.items[i].path);
    }
}

/* A script may fetch a secret itself, and hand it to a program that prints it. */
static void note_secrets(struct outcome *outcome, pid_t pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/environ", pid);
    AUTO(strbuf) env = {0};
    struct error gone;
    file_read(path, &env, &gone);
    for (size_t at = 0; at < env.length && outcome->secrets.count < MANY_OUTSIDE;
         at += strlen(env.data + at) + 1) {
        AUTO_FREE char *name = xstrndup(env.data + at, strcspn(env.data + at, "="));
        if (secrecy_of_name(name))
            strlist_add_unique(&outcome->secrets, env.data + at);
    }
}

static void look_at(struct child *child, pid_t pid)
{
    note_group(child, pid);
    note_mappings(child, pid);
    AUTO_FREE char *dir = xasprintf("/proc/%d/fd", pid);
    AUTO(strlist) links = {0};
    dir_find(&links, dir, "*");
    for (size_t i = 0; i < links.count; i++)
        note_descriptor(child, links.items[i]);
    note_secrets(child->outcome, pid);
}

static void note_outside(struct outcome *outcome, const struct watched_task *task)
{
    const char *mask = task->child->launch->mask;
    AUTO_FREE char *path = NULL;
    enum file_use use = mask && outcome->outside.count < MANY_OUTSIDE
                            ? tracee_file_use(task->pid, &task->call, &path)
                            : USE_NONE;
    AUTO_FREE char *real =
        use && use != USE_WRITE && use != USE_LIST ? path_real_place(path) : NULL;
    if (real && !strstr(real, mask) &&
        (!text_fits("/@(usr|etc|lib*|bin|sbin|proc|sys|dev|run|var)?(/*)", real) ||
         text_fits("/@(dev/shm|run/user|var/tmp)/*", real)))
        strlist_add_unique(&outcome->outside, strstr(path, mask) ? real : path);
}

static void note_listing(struct outcome *outcome, const struct watched_task *task)
{
    const struct launch *launch = task->child->launch;
    AUTO_FREE char *path = task->call.kind == CALL_LIST && outcome->listed.count < MANY_OUTSIDE
                               ? tracee_path(task->pid, &task->call, 0)
                               : NULL;
    AUTO_FREE char *original = path ? home_original(&launch->home, path) : NULL;
    if (path && !path_within(path, "/usr") &&
        (original || !launch->mask || !strstr(path, launch->mask)))
        strlist_add_unique(&outcome->listed, path);
}

/* A file may also get its name by a move, once it is complete. */
static void note_written(struct outcome *outcome, const struct watched_task *task)
{
    const char *mask = task->child->launch->mask;
    AUTO_FREE char *path = NULL;
    if (!mask || outcome->written.count >= MANY_READ_FILES)
        return;
    if (task->call.kind == CALL_MOVE)
        path = tracee_path(task->pid, &task->call, 1);
    else if (task->call.kind != CALL_OPEN ||
             tracee_file_use(task->pid, &task->call, &path) < USE_WRITE)
        return;
    AUTO_FREE char *own_folder = xasprintf("/%s/", mask);
    if (path && strstr(path, own_folder))
        strlist_add_unique(&outcome->written, path);
}

static bool reads_cpu_time(const struct call *call)
{
    return call->kind == CALL_CPU_CLOCK || call->kind == CALL_CPU_CLOCK_64 ||
           call->kind == CALL_USAGE || call->kind == CALL_TIMES;
}

/* Multiplies the CPU times that @call has just returned. times() gives four counts of ticks. The
 * other calls give one or two times, each as seconds and parts of a second. */
static void speed_up_cpu_clock(pid_t pid, const struct call *call)
{
    bool in_ticks = call->kind == CALL_TIMES, is_usage = call->kind == CALL_USAGE;
    bool is_narrow = call->is_32_bit && call->kind != CALL_CPU_CLOCK_64;
    int64_t wide[4] = {0}, parts = is_usage ? 1000000 : 1000000000;
    int32_t narrow[4] = {0};
    void *bytes = is_narrow ? (void *)narrow : wide;
    size_t count = in_ticks || is_usage ? 4 : 2;
    size_t size = count * (is_narrow ? sizeof(*narrow) : sizeof(*wide));
    uint64_t address = call->args[in_ticks ? 0 : 1];
    /* A call that failed has written nothing. */
    if ((!in_ticks && tracee_result(pid) != 0) || !tracee_read(pid, address, bytes, size))
        return;
    for (size_t i = 0; i < count; i++)
        wide[i] = FAST_CLOCK_FACTOR * (is_narrow ? narrow[i] : wide[i]);
    for (size_t i = 0; !in_ticks && i < count; i += 2) {
        wide[i] += wide[i + 1] / parts;
        wide[i + 1] %= parts;
    }
    for (size_t i = 0; i < count; i++)
        narrow[i] = (int32_t)wide[i];
    tracee_write(pid, address, bytes, size);
}

static void look_after_call(const struct watched_task *task)
{
    const struct call *call = &task->call;
    if (reads_cpu_time(call))
        speed_up_cpu_clock(task->pid, call);
    else if (call->kind == CALL_MAP_CODE)
        note_mappings(task->child, task->pid);

    if (!call_opens(call)) {
        note_group(task->child, task->pid);
        return;
    }
    AUTO_FREE char *link = xasprintf("/proc/%d/fd/%" PRId64, task->pid, tracee_result(task->pid));
    note_descriptor(task->child, link);
}

static bool sends_kill(const struct watched_task *task)
{
    const struct call *call = &task->call;
    return call->kind == CALL_ASK_DEATH_SIGNAL ||
           ((call->kind == CALL_SIGNAL || call->kind == CALL_SIGNAL_BY_DESCRIPTOR) &&
            (int)call->args[1] == SIGKILL && (pid_t)call->args[0] != task->pid);
}

/* Returns whether it wants to see the call return. */
static bool look_before_call(struct outcome *outcome, const struct watched_task *task)
{
    struct child *child = task->child;
    enum call_kind kind = task->call.kind;
    struct error err;
    if (!child->trace.home_failure &&
        !home_copy_in_for_call(&child->launch->home, task->pid, &task->call,
                               &child->trace.home_bytes, &err)) {
        child->trace.home_failure = NOTE(CODE_HOME_NOT_COPIED, "message", err.text);
        kill(-child->pid, SIGKILL);
    }
    note_outside(outcome, task);
    note_listing(outcome, task);
    note_written(outcome, task);
    outcome->kills |= sends_kill(task);
    outcome->clock_reads += reads_cpu_time(&task->call);
    return reads_cpu_time(&task->call)
               ? child->job->fast_cpu_clock
               : call_opens(&task->call) || kind == CALL_MAP_CODE || kind == CALL_REGROUP;
}

bool traced_run_note_stop(struct watched_task *task, enum tracee_stop stop)
{
    struct child *child = task->child;
    child->outcome->trace_stops++;
    if (stop == TRACEE_EXEC && !(child->outcome->before_exec_s > 0))
        child->outcome->before_exec_s = process_cpu_seconds(task->pid);
    if (stop == TRACEE_EXEC)
        look_at(child, task->pid);
    if (stop == TRACEE_RETURN) {
        look_after_call(task);
        sharing_after_call(task);
        refusals_after_call(&child->trace.refusals, &child->launch->view, task->pid, &task->call);
    }
    if (stop != TRACEE_CALL)
        return false;
    bool wanted = look_before_call(child->outcome, task);
    wanted |= sharing_before_call(task);
    return refusals_before_call(&child->trace.refusals, &child->launch->view, task->pid,
                                &task->call) ||
           wanted;
}

void traced_run_note_end(const struct watched_task *task, int wait_status)
{
    struct child *child = task->child;
    if (!child->launch->view.protects || task->pid == child->pid || !wait_status || task->sent ||
        child->killed)
        return;
    refusals_note_failure(&child->trace.refusals, task->pid);
    /* The run has failed, and the rest of it may wait for ever for a server that was refused. */
    if (child->view.emulation && refusals_ended_a_process(&child->trace.refusals))
        child_kill(child);
    AUTO_FREE char *how = command_describe_status(wait_status);
    if (!child->trace.failed_stage && fd_size(child->fds.errors) > task->error_bytes) {
        AUTO_FREE char *tail = command_tail(child->fds.errors);
        child->trace.failed_stage =
            NOTE(CODE_STAGE_FAILED, "program", task->program ? path_base(task->program) : "?",
                 "status", how, "output", tail);
    }
}

void traced_run_poll(struct child *child)
{
    AUTO(pids) run = {0};
    AUTO(pids) beside = {0};
    process_split_run(&run, &beside, getpid(), child->pid);
    for (size_t i = 0; i < run.count; i++) {
        look_at(child, run.items[i]);
        child->outcome->forked |= run.items[i] != child->pid;
    }
}

double traced_run_plain_cpu_s(const struct outcome *outcome)
{
    double cpu_s = outcome_value(outcome, METRIC_CPU_TIME) * 1e-9 - outcome->before_exec_s;
    bool is_server = outcome->served_to_s > 0;
    /* Even in a sandbox, later runs find the large files that they change copied already. */
    bool later_runs_differ = outcome->sharing.changes_files || outcome->changed.count;
    return outcome->ptrace_refused || is_server || later_runs_differ ||
                   (double)outcome->trace_stops * trace_stop_s > max_stopped_share * cpu_s
               ? NAN
               : cpu_s;
}
