#include "harness/exec/trace.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/secret_scan.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/exec/hurry.h"
#include "harness/files/file_states.h"
#include "harness/process/process.h"
#include "harness/sandbox/refusals.h"
#include "harness/tool/command.h"
#include "harness/workspace/inputs.h"

enum { MANY_OUTSIDE = 200 };

static void note_descriptor(const struct child *child, pid_t pid, const char *number)
{
    struct outcome *outcome = child->outcome;
    AUTO_FREE char *link = xasprintf("/proc/%d/fd/%s", pid, number);
    struct stat opened, file;
    if (lstat(link, &opened) != 0)
        return;
    /* The link's own mode tells how the file was opened. */
    if (!(opened.st_mode & S_IRUSR) || stat(link, &file) != 0 || !S_ISREG(file.st_mode) ||
        (outcome->read.count >= MANY_READ_FILES && file.st_size < LARGE_FILE_BYTES))
        return;
    AUTO_FREE char *seen = path_link_target(link);
    AUTO_FREE char *path = seen ? view_locate(&child->launch->view, seen) : NULL;
    if (path && path_exists(path))
        strlist_add_unique(&outcome->read, path);
}

static void note_descriptors(const struct child *child, pid_t pid)
{
    AUTO_FREE char *dir = xasprintf("/proc/%d/fd", pid);
    AUTO(strlist) numbers = {0};
    struct error ignored;
    dir_list(dir, &numbers, &ignored);
    for (size_t i = 0; i < numbers.count; i++)
        note_descriptor(child, pid, numbers.items[i]);
}

static void note_group(struct outcome *outcome, pid_t pid, const struct child *child)
{
    pid_t now = getpgid(pid);
    outcome->left_group |= now > 0 && now != child->pid;
}

static void note_mappings(struct outcome *outcome, pid_t pid, const struct child *child)
{
    AUTO(code_maps) maps = process_code_maps(pid);
    bool is_ours = false;
    for (size_t i = 0; i < maps.count; i++) {
        struct code_map *map = &maps.items[i];
        string_replace(&map->path, view_locate(&child->launch->view, map->path));
        is_ours |= child->launch->mask && strstr(map->path, child->launch->mask);
    }
    for (size_t i = 0; i < maps.count; i++) {
        strlist_add_unique(&outcome->mapped, maps.items[i].path);
        if (is_ours)
            strlist_add_unique(&outcome->mapped_beside, maps.items[i].path);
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

static void look_at(struct outcome *outcome, pid_t pid, const struct child *child)
{
    note_group(outcome, pid, child);
    note_mappings(outcome, pid, child);
    note_descriptors(child, pid);
    note_secrets(outcome, pid);
}

static void note_outside(struct outcome *outcome, const struct task *task)
{
    const char *mask = task->child->launch->mask;
    AUTO_FREE char *path = NULL;
    enum file_use use = mask && outcome->outside.count < MANY_OUTSIDE
                            ? tracee_file_use(task->pid, &task->call, &path)
                            : USE_NONE;
    AUTO_FREE char *real =
        use && use != USE_WRITE && use != USE_LIST ? footprint_real_place(path) : NULL;
    if (real && !strstr(real, mask) &&
        (!text_fits("/@(usr|etc|lib*|bin|sbin|proc|sys|dev|run|var)?(/*)", real) ||
         text_fits("/@(dev/shm|run/user|var/tmp)/*", real)))
        strlist_add_unique(&outcome->outside, strstr(path, mask) ? real : path);
}

static void note_listing(struct outcome *outcome, const struct task *task)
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
static void note_written(struct outcome *outcome, const struct task *task)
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

static void look_after_call(struct outcome *outcome, const struct task *task)
{
    const struct call *call = &task->call;
    if (call->kind >= CALL_CPU_CLOCK)
        hurry_call(task->pid, call);
    else if (call->kind == CALL_MAP_CODE)
        note_mappings(outcome, task->pid, task->child);

    if (!call_opens(call)) {
        note_group(outcome, task->pid, task->child);
        return;
    }
    AUTO_FREE char *number = xasprintf("%" PRId64, tracee_result(task->pid));
    note_descriptor(task->child, task->pid, number);
}

static bool sends_kill(const struct task *task)
{
    const struct call *call = &task->call;
    return call->kind == CALL_ASK_DEATH_SIGNAL ||
           ((call->kind == CALL_SIGNAL || call->kind == CALL_SIGNAL_BY_DESCRIPTOR) &&
            (int)call->args[1] == SIGKILL && (pid_t)call->args[0] != task->pid);
}

/* Returns whether it wants to see the call return. */
static bool look_before_call(struct outcome *outcome, const struct task *task)
{
    struct child *child = task->child;
    enum call_kind kind = task->call.kind;
    struct error err;
    if (!child->home_failure &&
        !home_supply_call(&child->launch->home, task->pid, &task->call, &child->home_bytes, &err)) {
        child->home_failure = NOTE(CODE_HOME_NOT_COPIED, "message", err.text);
        kill(-child->pid, SIGKILL);
    }
    note_outside(outcome, task);
    note_listing(outcome, task);
    note_written(outcome, task);
    outcome->kills |= sends_kill(task);
    outcome->clock_reads += kind >= CALL_CPU_CLOCK;
    return kind >= CALL_CPU_CLOCK
               ? child->job->hurried
               : call_opens(&task->call) || kind == CALL_MAP_CODE || kind == CALL_REGROUP;
}

bool trace_note_stop(struct task *task, enum tracee_stop stop)
{
    struct outcome *outcome = task->child->outcome;
    if (stop == TRACEE_EXEC)
        look_at(outcome, task->pid, task->child);
    if (stop == TRACEE_RETURN) {
        look_after_call(outcome, task);
        refusals_after_call(&task->child->refusals, &task->child->launch->view, task->pid,
                            &task->call);
    }
    if (stop != TRACEE_CALL || !tracee_call(task->pid, &task->call))
        return false;
    bool wanted = look_before_call(outcome, task);
    return refusals_before_call(&task->child->refusals, &task->child->launch->view, task->pid,
                                &task->call) ||
           wanted;
}

void trace_note_end(const struct task *task, int wait_status)
{
    struct child *child = task->child;
    if (!child->launch->view.protects || task->pid == child->pid || !wait_status || task->sent ||
        child->killed)
        return;
    refusals_note_failure(&child->refusals, task->pid);
    AUTO_FREE char *how = command_describe_status(wait_status);
    if (!child->failed_stage && fd_size(child->errors) > task->error_bytes) {
        AUTO_FREE char *tail = command_tail(child->errors);
        child->failed_stage =
            NOTE(CODE_STAGE_FAILED, "program", task->program ? path_base(task->program) : "?",
                 "status", how, "output", tail);
    }
}

void trace_poll(const struct child *child)
{
    AUTO(pids) tree = {0};
    AUTO(pids) foreign = {0};
    process_descendants(&tree, getpid());
    AUTO_FREE char *self = process_own_program();
    for (size_t i = 0; i < tree.count; i++) {
        /* Until its exec, the child is a copy of fpab. So is what drives a server's client. */
        pid_t pid = tree.items[i];
        AUTO_FREE char *program = process_program(pid);
        bool skipped = text_equal(program, self);
        if (skipped && pid != child->pid)
            process_descendants(&foreign, pid);
        for (size_t j = 0; j < foreign.count; j++)
            skipped |= foreign.items[j] == pid;
        if (!skipped)
            look_at(child->outcome, pid, child);
        child->outcome->forked |= !skipped && program && pid != child->pid;
    }
}
