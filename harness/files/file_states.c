#include "harness/files/file_states.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "harness/files/tree.h"

enum { MAX_HASHED_BYTES = 1 << 20 };

static const char *const use_names[] = {"none", "probe", "list", "read", "write", "update", NULL};

static const struct record_type file_state_type =
    RECORD_TYPE(file_state, FIELD(file_state, path, NAME),
                FIELD_OF(file_state, use, ENUM, use_names), FIELD(file_state, found, NAME));

const struct record_type file_states_type =
    RECORD_TYPE(file_states, FIELD_LIST(file_states, marks, count, &file_state_type));

/* Tracers need this all the time, and realpath() makes a system call for each part of the path. */
static char *resolve(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
    AUTO_FREE char *real = path_link_target(link);
    return real && *real == '/' && !text_ends_with(real, " (deleted)") ? xstrdup(real)
                                                                       : realpath(path, NULL);
}

char *path_real_place(const char *path)
{
    /* Links in /proc and /dev would lead to our own files, not to those of the traced process. */
    if (text_fits("/@(proc|sys|dev)?(/*)", path) && !path_below(path, "/dev/shm"))
        return NULL;
    AUTO_FREE char *known = xstrdup(path);
    AUTO_FREE char *real = NULL;
    while (!(real = resolve(known)) && !text_equal(known, "/") && !text_equal(known, "."))
        string_replace(&known, path_dir(known));
    const char *missing = text_equal(known, "/") && path[1] ? path + 1 : path_below(path, known);
    return !real ? NULL : missing ? path_join(real, missing) : xstrdup(real);
}

bool path_is_outside(const char *path, const struct strlist *folders)
{
    AUTO_FREE char *real = path_real_place(path);
    return real && !path_within_any(real, folders);
}

/* A study that appears beside the suite changes nothing. */
static char *digest_names(const char *folder)
{
    AUTO(strlist) paths = {0};
    dir_find(&paths, folder, "*");
    struct hash hash;
    hash_init(&hash);
    for (size_t i = 0; i < paths.count; i++)
        if (!tree_is_not_source(paths.items[i]))
            hash_add_text(&hash, path_base(paths.items[i]));
    return hash_finish(&hash);
}

/* Programs, libraries and large files are not read. Where a package manager installs, a new
 * machine has the same files with another time of change. */
static char *digest_file(const char *path, const struct stat *info)
{
    char *hex = NULL;
    struct error unreadable;
    if (info->st_size <= MAX_HASHED_BYTES && !file_is_code(path) &&
        hash_of_file(path, &hex, &unreadable))
        return hex;
    AUTO_FREE char *real = realpath(path, NULL);
    bool packaged = real && path_below(real, "/usr") && !path_below(real, "/usr/local");
    return xasprintf("%lld %lld.%ld %lld.%ld", (long long)info->st_size,
                     (long long)info->st_mtim.tv_sec, info->st_mtim.tv_nsec,
                     packaged ? 0 : (long long)info->st_ctim.tv_sec,
                     packaged ? 0 : info->st_ctim.tv_nsec);
}

char *file_state_digest(const char *path, enum file_use use)
{
    struct stat info;
    AUTO_FREE char *target = path_link_target(path);
    if (stat(path, &info) != 0)
        return xstrdup(target ? target : "");
    if (use == USE_LIST)
        return digest_names(path);
    if (use != USE_PROBE && S_ISREG(info.st_mode))
        return digest_file(path, &info);
    bool is_file = S_ISREG(info.st_mode);
    return xasprintf("%o %lld %lld.%ld %s", info.st_mode & (S_IFMT | S_IXUSR),
                     is_file * (long long)info.st_size, is_file * (long long)info.st_mtim.tv_sec,
                     is_file * info.st_mtim.tv_nsec, target ? target : "");
}

/* A change within one tick of the file system's clock could leave a file's times as they are. */
static void take_state(struct file_state *state)
{
    enum { COARSEST_TICK_S = 2 };
    struct stat *info = &state->settled;
    if (lstat(state->path, info) != 0 || !S_ISREG(info->st_mode) ||
        info->st_ctime + COARSEST_TICK_S >= time(NULL))
        *info = (struct stat){0};
    string_replace(&state->found, file_state_digest(state->path, state->use));
}

static bool is_untouched(const struct file_state *state)
{
    const struct stat *then = &state->settled;
    struct stat now;
    return then->st_mode && lstat(state->path, &now) == 0 && now.st_dev == then->st_dev &&
           now.st_ino == then->st_ino && now.st_ctime == then->st_ctime;
}

void file_states_add(struct file_states *states, const char *path, enum file_use use)
{
    struct file_state *state = ARRAY_PUSH(states->marks, states->count);
    *state = (struct file_state){xstrdup(path), .use = use};
    take_state(state);
}

const char *file_states_first_change(const struct file_states *states)
{
    for (size_t i = 0; i < states->count; i++) {
        const struct file_state *state = &states->marks[i];
        if (is_untouched(state))
            continue;
        AUTO_FREE char *now = file_state_digest(state->path, state->use);
        if (!text_equal(now, state->found))
            return state->path;
    }
    return NULL;
}

void file_states_renew(struct file_states *states)
{
    for (size_t i = 0; i < states->count; i++)
        if (!is_untouched(&states->marks[i]))
            take_state(&states->marks[i]);
}

void file_states_release(struct file_states *states)
{
    record_release(&file_states_type, states);
}
