#include "harness/pair/input_marks.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/secret_scan.h"
#include "analysis/base/text.h"
#include "harness/files/tree.h"
#include "harness/process/env.h"
#include "harness/suite/workdir.h"

enum { NAME_DIGITS = 8, CONTENT_DIGITS = 4 };
/* Of one file or folder. What lies beyond counts by its size and time. */
static const off_t max_hashed_bytes = 256 << 20;

static double seconds_of(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Files get their times from the coarse clock, or a finer one that is never behind it. */
static double file_clock_s(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return seconds_of(now);
}

struct input_files input_files_start(void)
{
    return (struct input_files){.since_s = file_clock_s(CLOCK_REALTIME_COARSE)};
}

bool input_path_is_system(const char *path)
{
    return text_fits("/@(usr|etc|lib*|bin|sbin|proc|sys|dev|run|var/@(cache|lib/dpkg))?(/*)",
                     path) &&
           !text_fits("/@(usr/local|dev/shm|run/@(media|user))/*", path);
}

static void add_paths(struct strlist *to, const struct strlist *paths, const struct home *home,
                      const struct strlist *ignored, bool with_system)
{
    for (size_t i = 0; i < paths->count; i++) {
        AUTO_FREE char *original = home_original(home, paths->items[i]);
        const char *path = original ? original : paths->items[i];
        if (path_exists(path) && !path_within_any(path, ignored) &&
            (with_system || !input_path_is_system(path)) &&
            !(home->dir && path_within(path, home->dir)))
            strlist_add_unique(to, path);
    }
}

/* Programs list folders for their own ends too, as Python does the current one. */
void input_files_add(struct input_files *inputs, const struct launch *launch, const char *command,
                     const struct outcome *outcome, const struct strlist *ignored, bool with_system)
{
    bool overflowed = outcome->read.count + outcome->client_read.count >= MANY_READ_FILES;
    inputs->incomplete |= overflowed || outcome->ptrace_refused;
    add_paths(&inputs->files, &outcome->read, &launch->home, ignored, false);
    add_paths(&inputs->files, &outcome->client_read, &launch->home, ignored, false);
    add_paths(&inputs->programs, &outcome->mapped, &launch->home, ignored, with_system);
    AUTO(strlist) named = workdir_named_paths(launch->dir, command);
    AUTO(strlist) listed = {0};
    add_paths(&listed, &outcome->listed, &launch->home, ignored, false);
    for (size_t i = 0; i < listed.count; i++)
        if ((overflowed || strlist_has(&named, listed.items[i])) &&
            !path_within_any(listed.items[i], &inputs->folders))
            strlist_add(&inputs->folders, listed.items[i]);
}

/* Those that say where things are differ from one shell to the next, and a password may change. */
void input_files_add_variables(struct input_files *inputs, const char *text)
{
    while (*text) {
        AUTO_FREE char *name = env_scan_reference(&text);
        text += !name;
        if (!name || !getenv(name) || secrecy_of_name(name) == SECRECY_CERTAIN ||
            text_fits("@(HOME|PATH|PWD|TMPDIR|XDG_*|SUITE|BUILD|PREFIX|SOCKET|PORT)", name))
            continue;
        AUTO_FREE char *reference = xasprintf("$%s", name);
        strlist_add_unique(&inputs->variables, reference);
    }
}

void input_files_release(struct input_files *inputs)
{
    strlist_release(&inputs->files);
    strlist_release(&inputs->programs);
    strlist_release(&inputs->folders);
    strlist_release(&inputs->variables);
}

struct digest {
    struct hash hash;
    off_t room;
    const struct input_files *inputs;
    const struct input_marks *first; /* of the study's first traced run */
};

static bool is_own_output(int fd, const struct stat *info)
{
    struct stat own;
    return fstat(fd, &own) == 0 && own.st_dev == info->st_dev && own.st_ino == info->st_ino;
}

bool input_is_printed_to(const struct stat *info)
{
    return is_own_output(STDOUT_FILENO, info) || is_own_output(STDERR_FILENO, info);
}

bool input_files_is_output(const struct input_files *inputs, const struct stat *info)
{
    double changed_s = seconds_of(info->st_mtim);
    return (changed_s >= inputs->since_s && changed_s <= file_clock_s(CLOCK_REALTIME)) ||
           input_is_printed_to(info);
}

/* It is output now, or was when the workload first ran. */
static bool is_output(const struct digest *digest, const struct stat *info)
{
    double changed_s = seconds_of(info->st_mtim);
    return input_files_is_output(digest->inputs, info) ||
           (changed_s >= digest->first->from_s && changed_s <= digest->first->to_s);
}

static void add_content(struct digest *digest, const char *path, const struct stat *info)
{
    AUTO_FREE char *content = S_ISLNK(info->st_mode) ? path_link_target(path) : NULL;
    struct error unreadable;
    if (S_ISREG(info->st_mode) && info->st_size <= digest->room &&
        hash_of_file(path, &content, &unreadable))
        digest->room -= info->st_size;
    if (!content)
        content = xasprintf("%lld %lld", (long long)info->st_size, (long long)info->st_mtime);
    hash_add_text(&digest->hash, content);
}

static bool add_entry(void *context, const struct tree_entry *entry, struct error *err)
{
    (void)err;
    struct digest *digest = context;
    if ((S_ISREG(entry->info.st_mode) || S_ISLNK(entry->info.st_mode)) &&
        !is_output(digest, &entry->info)) {
        hash_add_text(&digest->hash, entry->relative);
        add_content(digest, entry->path, &entry->info);
    }
    return true;
}

/* False for what is no input after all. */
static bool add_input(struct digest *digest, const char *path)
{
    struct stat info;
    struct error unreadable;
    if (*path == '$') {
        hash_add_text(&digest->hash, getenv(path + 1));
        return true;
    }
    if (stat(path, &info) != 0)
        return false;
    if (S_ISDIR(info.st_mode))
        tree_walk_source(path, add_entry, digest, &unreadable);
    else if (strlist_has(&digest->inputs->programs, path) || !is_output(digest, &info))
        add_content(digest, path, &info);
    else
        return false;
    return true;
}

/* "NAME:CONTENT", or NULL. */
static char *mark_of(const char *path, const char *dir, const struct input_files *inputs,
                     const struct input_marks *first)
{
    struct digest digest = {.room = max_hashed_bytes, .inputs = inputs, .first = first};
    hash_init(&digest.hash);
    if (!add_input(&digest, path))
        return NULL;
    AUTO_FREE char *name = hash_of_text(path_within(path, dir) ? path + strlen(dir) : path);
    AUTO_FREE char *content = hash_finish(&digest.hash);
    return xasprintf("%.*s:%.*s", NAME_DIGITS, name, CONTENT_DIGITS, content);
}

static const char *path_at(const struct input_files *inputs, size_t index)
{
    const struct strlist *lists[] = {&inputs->programs, &inputs->files, &inputs->folders,
                                     &inputs->variables};
    for (size_t i = 0; i < COUNT_OF(lists); index -= lists[i++]->count)
        if (index < lists[i]->count)
            return lists[i]->items[index];
    return NULL;
}

struct input_marks *input_marks_take(const struct input_files *inputs, const char *dir)
{
    struct input_marks *marks = xcalloc(1, sizeof(*marks));
    *marks = (struct input_marks){.from_s = inputs->since_s, .to_s = file_clock_s(CLOCK_REALTIME)};
    for (size_t i = 0; path_at(inputs, i); i++) {
        AUTO_FREE char *mark = mark_of(path_at(inputs, i), dir, inputs, marks);
        if (mark)
            strlist_add_unique(&marks->marks, mark);
    }
    return marks;
}

/* Whether one of the @marks has the @length bytes at @start that @mark has there. */
static bool has_part(const struct strlist *marks, const char *mark, size_t start, size_t length)
{
    for (size_t i = 0; i < marks->count; i++)
        if (strlen(marks->items[i]) == strlen(mark) && strlen(mark) >= start + length &&
            strncmp(marks->items[i] + start, mark + start, length) == 0)
            return true;
    return false;
}

static bool has_content(const struct strlist *marks, const char *mark)
{
    return has_part(marks, mark, NAME_DIGITS + 1, CONTENT_DIGITS);
}

/* A file that has only moved, as with its suite, is no change. One that is no longer read may have
 * given way to a cache that the first run wrote, as a Python module does. */
const char *input_marks_change(const struct input_marks *marks, const struct input_files *inputs,
                               const char *dir)
{
    const struct strlist *stored = &marks->marks;
    AUTO(strlist) now = {0};
    bool reads_output = false;
    for (size_t i = 0; path_at(inputs, i); i++) {
        char *mark = mark_of(path_at(inputs, i), dir, inputs, marks);
        reads_output |= !mark;
        if (!mark)
            continue;
        strlist_take(&now, mark);
        if (has_part(stored, mark, 0, NAME_DIGITS)
                ? !strlist_has(stored, mark)
                : !inputs->incomplete && !has_content(stored, mark))
            return path_at(inputs, i);
    }
    for (size_t i = 0; !reads_output && !inputs->incomplete && i < stored->count; i++)
        if (!has_content(&now, stored->items[i]))
            return "the set of files and variables that it reads";
    return NULL;
}
