#include "harness/exec/trace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/system/footprint.h"
#include "harness/system/process.h"

enum { MANY_FILES = 1000, MANY_OUTSIDE = 200 };

static void note_descriptor(const struct child *child, pid_t pid, const char *number)
{
    struct outcome *outcome = child->outcome;
    AUTO_FREE char *link = xasprintf("/proc/%d/fd/%s", pid, number);
    struct stat opened, file;
    if (lstat(link, &opened) != 0)
        return;
    /* The link's own mode tells how the file was opened. */
    if (!(opened.st_mode & S_IRUSR) || stat(link, &file) != 0 || !S_ISREG(file.st_mode) ||
        (outcome->read.count >= MANY_FILES && file.st_size < LARGE_FILE_BYTES))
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

static void look_at(struct outcome *outcome, pid_t pid, const struct child *child)
{
    note_group(outcome, pid, child);
    note_mappings(outcome, pid, child);
    note_descriptors(child, pid);
}

static void note_outside(struct outcome *outcome, const struct task *task)
{
    const char *mask = task->child->launch->mask;
    AUTO_FREE char *path = NULL;
    enum file_use use = mask && outcome->outside.count < MANY_OUTSIDE
                            ? tracee_file_use(task->pid, &task->call, &path)
                            : USE_NONE;
    AUTO_FREE char *real = use && use != USE_WRITE ? footprint_real_place(path) : NULL;
    if (real && !strstr(real, mask) &&
        (!text_fits("/@(usr|etc|lib*|bin|sbin|proc|sys|dev|run|var)?(/*)", real) ||
         text_fits("/@(dev/shm|run/user|var/tmp)/*", real)))
        strlist_add_unique(&outcome->outside, strstr(path, mask) ? real : path);
}

/* Multiplies @count times in a row, each in seconds and @parts of one, or with 0 in two counts. */
static void hurry(pid_t pid, uint64_t address, size_t count, long parts)
{
    long times[4];
    if (!tracee_read(pid, address, times, 2 * count * sizeof(*times)))
        return;
    for (long *time = times; time < times + 2 * count; time += 2) {
        long fraction = time[1] * HURRY_FACTOR;
        time[0] = time[0] * HURRY_FACTOR + (parts ? fraction / parts : 0);
        time[1] = parts ? fraction % parts : fraction;
    }
    tracee_write(pid, address, times, 2 * count * sizeof(*times));
}

static void look_after_call(struct outcome *outcome, const struct task *task)
{
    const struct call *call = &task->call;
    if (call->kind == CALL_CPU_CLOCK)
        hurry(task->pid, call->args[1], 1, 1000000000);
    else if (call->kind == CALL_USAGE)
        hurry(task->pid, call->args[1], 2, 1000000);
    else if (call->kind == CALL_TIMES)
        hurry(task->pid, call->args[0], 2, 0);
    else if (call->kind == CALL_MAP_CODE)
        note_mappings(outcome, task->pid, task->child);

    if (call->kind > CALL_READ_AT) {
        note_group(outcome, task->pid, task->child);
        return;
    }
    AUTO_FREE char *number = xasprintf("%" PRId64, tracee_result(task->pid));
    note_descriptor(task->child, task->pid, number);
}

bool trace_note_stop(struct task *task, enum tracee_stop stop)
{
    struct outcome *outcome = task->child->outcome;
    if (stop == TRACEE_EXEC)
        look_at(outcome, task->pid, task->child);
    if (stop == TRACEE_RETURN)
        look_after_call(outcome, task);
    if (stop != TRACEE_CALL || !tracee_call(task->pid, &task->call))
        return false;
    enum call_kind kind = task->call.kind;
    note_outside(outcome, task);
    outcome->kills |= kind == CALL_KILL && (pid_t)task->call.args[0] != task->pid;
    outcome->clock_reads += kind >= CALL_CPU_CLOCK;
    return kind >= CALL_CPU_CLOCK ? task->child->job->hurried
                                  : kind != CALL_PROBE && kind != CALL_PROBE_AT;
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
