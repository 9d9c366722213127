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

/* Returns "running", or a line that starts with the number of the thread's system call (-1 outside
 * any) and ends with its address. */
static char *read_place(const char *task)
{
    AUTO_FREE char *path = path_join(task, "syscall");
    return file_peek(path);
}

static void note_place(struct file_samples *files, const struct code_maps *maps, const char *task)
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
    file_samples_add(files, path, 1);
}

static void sample_process(struct file_samples *files, pid_t pid)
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
    for (size_t i = 0; i < running.count; i++)
        note_place(files, &maps, running.items[i]);
    kill(pid, SIGCONT);
}

void file_samples_take_by_stopping(struct file_samples *files, pid_t root)
{
    AUTO(pids) tree = {0};
    AUTO_FREE char *self = process_own_program();
    *ARRAY_PUSH(tree.items, tree.count) = root;
    process_descendants(&tree, root);
    for (size_t i = 0; i < tree.count; i++) {
        /* Until its exec, the first process is a copy of fpab. */
        AUTO_FREE char *program = process_program(tree.items[i]);
        if (program && !text_equal(program, self))
            sample_process(files, tree.items[i]);
    }
}

void file_samples_release(struct file_samples *files)
{
    strlist_release(&files->paths);
    numbers_release(&files->samples);
    index_release(&files->places);
}
