#include "harness/profile/file_samples.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/process.h"

enum { MAX_LOOKS = 100, PAUSE_US = 50 };

void file_samples_add(struct file_samples *files, const char *path, double samples)
{
    if (index_get(&files->places, path) == NOT_INDEXED) {
        index_set(&files->places, path, files->paths.count);
        strlist_add(&files->paths, path);
    }
    *numbers_slot(&files->samples, index_get(&files->places, path)) += samples;
}

void file_samples_expect(struct file_samples *files, const char *command,
                         const struct strlist *argv)
{
    strlist_release(&files->shell);
    if (argv->count > 1 && text_equal(argv->items[argv->count - 1], command))
        strlist_extend(&files->shell, argv);
}

static bool is_env(const char *program)
{
    return program && text_fits("?(/usr)/bin/env", program);
}

/* The first exec starts the shell, and its subshells have no other. A process's first mapping is
 * its program. */
const char *file_samples_path(const struct file_samples *files, const struct process *process,
                              const struct perf_record *sample)
{
    const struct object *object = process_locate(process, sample->ip).object;
    bool wraps = (files->shell.count && process->execs <= 1) ||
                 (process->count && is_env(process->mappings[0].object->path));
    return wraps ? WRAPPER_PATH : object ? object->path : "[generated code]";
}

bool file_samples_is_wrapper(const struct file_samples *files, size_t place)
{
    const char *path = files->paths.items[place];
    if (numbers_at(&files->samples, place) > 0)
        return text_equal(path, WRAPPER_PATH);
    AUTO_FREE char *shell = files->shell.count ? realpath("/bin/sh", NULL) : NULL;
    return is_env(path) || text_equal(path, shell);
}

/* A subshell has the arguments of its parent. */
static bool is_wrapper_process(const struct file_samples *files, pid_t pid, const char *program)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/cmdline", pid);
    AUTO(strbuf) text = {0};
    struct error gone;
    if (!files->shell.count || !file_read(path, &text, &gone))
        return is_env(program);
    size_t same = 0;
    for (size_t at = 0; at < text.length && same < files->shell.count &&
                        text_equal(text.data + at, files->shell.items[same]);
         at += strlen(text.data + at) + 1)
        same++;
    return same == files->shell.count || is_env(program);
}

/* Returns "running", or a line that starts with the number of the thread's system call (-1 outside
 * any) and ends with its address. */
static char *read_place(const char *task)
{
    AUTO_FREE char *path = path_join(task, "syscall");
    return file_peek(path);
}

static void note_place(struct file_samples *files, const struct code_maps *maps, const char *task,
                       bool wraps)
{
    AUTO_FREE char *place = read_place(task);
    for (int looks = 0; text_equal(place, "running") && looks < MAX_LOOKS; looks++) {
        usleep(PAUSE_US);
        string_replace(&place, read_place(task));
    }
    if (!place || !strchr(place, ' '))
        return;
    uint64_t address = strtoull(strrchr(place, ' '), NULL, 16);
    files->total++;
    if (!text_starts_with(place, "-1 ") || !address)
        return;
    const char *path = "[generated code]";
    for (size_t i = 0; i < maps->count; i++)
        if (address >= maps->items[i].start && address < maps->items[i].end)
            path = maps->items[i].path;
    file_samples_add(files, wraps ? WRAPPER_PATH : path, 1);
}

static void sample_process(struct file_samples *files, pid_t pid, const char *program)
{
    AUTO_FREE char *dir = xasprintf("/proc/%d/task", pid);
    AUTO(strlist) tasks = {0};
    AUTO(strlist) running = {0};
    dir_find(&tasks, dir, "*");
    for (size_t i = 0; i < tasks.count; i++) {
        AUTO_FREE char *place = read_place(tasks.items[i]);
        if (text_equal(place, "running"))
            strlist_add(&running, tasks.items[i]);
    }
    if (!running.count || kill(pid, SIGSTOP) != 0)
        return;
    AUTO(code_maps) maps = process_code_maps(pid);
    for (size_t i = 0; i < maps.count; i++)
        file_samples_add(files, maps.items[i].path, 0);
    bool wraps = is_wrapper_process(files, pid, program);
    for (size_t i = 0; i < running.count; i++)
        note_place(files, &maps, running.items[i], wraps);
    kill(pid, SIGCONT);
}

void file_samples_take_by_stopping(struct file_samples *files, pid_t runner, pid_t first)
{
    AUTO(pids) run = {0};
    AUTO(pids) beside = {0};
    process_split_run(&run, &beside, runner, first);
    for (size_t i = 0; i < run.count; i++) {
        AUTO_FREE char *program = process_program(run.items[i]);
        sample_process(files, run.items[i], program);
    }
}

void file_samples_release(struct file_samples *files)
{
    strlist_release(&files->paths);
    strlist_release(&files->shell);
    numbers_release(&files->samples);
    index_release(&files->places);
}
