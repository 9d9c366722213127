#include "harness/shim/footprint.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"

/* A file that is younger could change again without a change of its times. */
enum { SETTLED_S = 2, MAX_TEXT_BYTES = 64 << 20 };
/* The first character of an input's digest says what else was found in it. */
enum { PLAIN = '=', NAMES_WORKSPACE = '+', UNREPEATABLE = '!' };

const struct record_type footprint_type =
    RECORD_TYPE(footprint, FIELD(footprint, workspace, NAME), FIELD(footprint, inputs, STRINGS),
                FIELD(footprint, digest, NAME), FIELD(footprint, outputs, STRINGS),
                FIELD(footprint, saw_workspace, BOOL));

void footprint_hash_text(struct hash *hash, const char *text, const char *workspace)
{
    const char *name = path_base(workspace);
    for (const char *at; (at = strstr(text, name)); text = at + strlen(name)) {
        hash_add(hash, text, (size_t)(at - text));
        hash_add(hash, "\0w", 2);
    }
    hash_add(hash, text, strlen(text));
    hash_add(hash, "\0.", 2);
}

static char *digest_text(char mark, const char *text, const char *workspace)
{
    struct hash hash;
    hash_init(&hash);
    footprint_hash_text(&hash, text, workspace);
    AUTO_FREE char *hex = hash_finish(&hash);
    return xasprintf("%c%s", mark, hex);
}

static char *digest_content(const char *path, const struct stat *info, const char *workspace)
{
    /* Compilers and their libraries are too large to read. */
    if (!path_below(path, workspace) && file_is_code(path)) {
        AUTO_FREE char *stamp = file_state_digest(path, USE_READ);
        return xasprintf("%c%s", PLAIN, stamp);
    }
    AUTO(strbuf) bytes = {0};
    AUTO_FREE char *hex = NULL;
    struct error unreadable;
    if (info->st_size <= MAX_TEXT_BYTES && file_read(path, &bytes, &unreadable) &&
        strlen(strbuf_text(&bytes)) == bytes.length) {
        const char *text = strbuf_text(&bytes);
        char mark = strstr(text, path_base(workspace)) ? NAMES_WORKSPACE : PLAIN;
        if (strstr(text, "__DATE__") || strstr(text, "__TIME__") || strstr(text, "__TIMESTAMP__"))
            mark = UNREPEATABLE;
        return digest_text(mark, text, workspace);
    }
    return hash_of_file(path, &hex, &unreadable) ? xasprintf("%cbinary %s", PLAIN, hex)
                                                 : xasprintf("%c", UNREPEATABLE);
}

/* This has no size or time, since each build has a fresh copy of the source. It has the real place
 * of a folder, because compilers search a folder only once under all its names. */
static char *digest_probe(const char *path, const struct stat *info, bool is_link,
                          enum file_use use, const char *workspace)
{
    AUTO(strlist) facts = {0};
    struct error unreadable;
    if ((!S_ISREG(info->st_mode) && !S_ISDIR(info->st_mode)) ||
        (use == USE_LIST && !dir_list(path, &facts, &unreadable)))
        return xasprintf("%c", UNREPEATABLE);
    AUTO_FREE char *real = is_link || S_ISDIR(info->st_mode) ? realpath(path, NULL) : NULL;
    strlist_take(&facts, xasprintf("%o %s", info->st_mode & (S_IFMT | S_IXUSR), real ? real : ""));
    AUTO_FREE char *text = strlist_join(&facts, "/");
    return digest_text(PLAIN, text, workspace);
}

static char *digest_input(struct digests *digests, const char *path, enum file_use use,
                          const char *workspace)
{
    struct stat info;
    if (lstat(path, &info) != 0)
        return xstrdup(errno == ENOENT || errno == ENOTDIR ? "=missing" : "=hidden");
    bool is_link = S_ISLNK(info.st_mode);
    if (is_link && stat(path, &info) != 0)
        return xstrdup("=dangling");
    bool is_read = S_ISREG(info.st_mode) && use == USE_READ;
    /* A folder's time changes with its files, which a probe does not see. */
    bool sees_changes = !S_ISDIR(info.st_mode) || use == USE_LIST;
    AUTO_FREE char *stamp =
        xasprintf("%d %d %o %ju %ju %jd.%ld %s", use, is_link, info.st_mode, (uintmax_t)info.st_dev,
                  (uintmax_t)info.st_ino, sees_changes * (intmax_t)info.st_ctime,
                  sees_changes * info.st_ctim.tv_nsec, path);
    size_t place = index_get(&digests->places, stamp);
    if (place != NOT_INDEXED)
        return xstrdup(digests->found.items[place]);
    bool is_settled = !sees_changes || info.st_ctime + SETTLED_S < time(NULL);
    char *found = is_read ? digest_content(path, &info, workspace)
                          : digest_probe(path, &info, is_link, use, workspace);
    if (is_settled) {
        index_set(&digests->places, stamp, digests->found.count);
        strlist_add(&digests->found, found);
    }
    return found;
}

const char *footprint_input(const struct footprint *footprint, size_t index, enum file_use *use)
{
    const char *input = footprint->inputs.items[index];
    *use = *input == '0' + USE_READ ? USE_READ : *input == '0' + USE_LIST ? USE_LIST : USE_PROBE;
    return *input ? input + 1 : input;
}

static void move_paths(struct strlist *paths, const char *from, const char *to)
{
    for (size_t i = 0; i < paths->count; i++)
        if (strstr(paths->items[i], from))
            string_replace(&paths->items[i], text_replace(paths->items[i], from, to));
}

void footprint_move(struct footprint *footprint, const char *workspace)
{
    move_paths(&footprint->inputs, path_base(footprint->workspace), path_base(workspace));
    move_paths(&footprint->outputs, path_base(footprint->workspace), path_base(workspace));
    string_replace(&footprint->workspace, xstrdup(workspace));
}

bool footprint_is_current(const struct footprint *footprint, struct digests *digests)
{
    struct hash hash;
    hash_init(&hash);
    for (size_t i = 0; i < footprint->inputs.count; i++) {
        enum file_use use;
        const char *path = footprint_input(footprint, i, &use);
        AUTO_FREE char *found = digest_input(digests, path, use, footprint->workspace);
        hash_add_text(&hash, found);
    }
    AUTO_FREE char *digest = hash_finish(&hash);
    return text_equal(digest, footprint->digest);
}

static void note_input(struct recording *recording, struct digests *digests, const char *path,
                       enum file_use use)
{
    struct footprint *footprint = &recording->footprint;
    AUTO_FREE char *input = xasprintf("%c%s", '0' + use, path);
    if (index_set(&recording->seen, input, 0) != NOT_INDEXED)
        return;
    char *found = digest_input(digests, path, use, footprint->workspace);
    strlist_add(&footprint->inputs, input);
    strlist_take(&recording->found, found);
    recording->is_spoilt |= *found == UNREPEATABLE;
    footprint->saw_workspace |= *found == NAMES_WORKSPACE;
}

/* Only a name that was spelt out can reach the code, as through __FILE__. */
static bool spells_out_workspace(pid_t pid, const struct call *call, const char *workspace)
{
    AUTO_FREE char *name = tracee_text(pid, call->args[call->has_folder]);
    return !name || strstr(name, path_base(workspace));
}

static bool removes_file(const struct call *call)
{
#ifdef SYS_unlink
    if (call->number == SYS_unlink)
        return true;
#endif
    return call->number == SYS_unlinkat;
}

static void note_change(struct recording *recording, struct digests *digests, pid_t pid,
                        const struct call *call, const char *path, enum file_use use)
{
    uint64_t flags = call->kind == CALL_OPEN ? call->args[call->has_folder + 1] : 0;
    bool is_own = strlist_has(&recording->written, path);
    /* Anything else would depend on what the file held before. */
    recording->is_spoilt |= !is_own && !(use && flags & (O_TRUNC | O_EXCL)) && !removes_file(call);
    if (!is_own && !(flags & O_EXCL))
        note_input(recording, digests, path, USE_PROBE);
    strlist_add_unique(&recording->written, path);
    char *new_name = tracee_path(pid, call, 1);
    if (new_name)
        strlist_take(&recording->written, new_name);
}

/* Whether @path is one of the kernel's files that compilers look at for their own housekeeping. */
static bool is_harmless(const char *path, enum file_use use)
{
    return text_fits("/@(dev/null|proc/@(cpuinfo|meminfo|stat|filesystems|self/@(exe|maps|cgroup))|"
                     "sys/devices/system/cpu?(/*))",
                     path) ||
           (use == USE_PROBE && text_fits("/@(dev|proc|proc/self/fd?(/+([0-9])))", path));
}

void recording_note_call(struct recording *recording, struct digests *digests, pid_t pid,
                         const struct call *call, enum file_use use, const char *path)
{
    /* Of the calls of the kind CALL_READ, the others can write. */
    recording->is_spoilt |=
        call->is_32_bit || (call->kind == CALL_READ && call->number != SYS_execve);
    AUTO_FREE char *changed = call_changes(call) ? tracee_path(pid, call, 0) : NULL;
    path = changed ? changed : path;
    recording->is_spoilt |= call->kind == CALL_CONNECT;
    if (!path || recording->is_spoilt)
        return;
    struct footprint *footprint = &recording->footprint;
    if (path_within(path, "/proc") || path_within(path, "/sys") ||
        (path_within(path, "/dev") && !path_within(path, "/dev/shm"))) {
        recording->is_spoilt |= !is_harmless(path, use);
    } else if (strstr(path, "/zoneinfo/") || text_equal(path, "/etc/localtime")) {
        recording->is_spoilt = true; /* it wants the date, even if no input spells __DATE__ */
    } else if (!use || use >= USE_WRITE) {
        note_change(recording, digests, pid, call, path, use);
    } else if (!strlist_has(&recording->written, path)) {
        note_input(recording, digests, path, use);
        footprint->saw_workspace |= use == USE_READ && path_below(path, footprint->workspace) &&
                                    spells_out_workspace(pid, call, footprint->workspace) &&
                                    path_is_file(path);
    }
}

/* Returns false if an output is no plain file in the workspace. */
static bool find_outputs(struct recording *recording, struct strlist *real_paths)
{
    struct footprint *footprint = &recording->footprint;
    for (size_t i = 0; i < recording->written.count; i++) {
        const char *path = recording->written.items[i];
        struct stat info;
        if (lstat(path, &info) != 0)
            continue;
        AUTO_FREE char *real = realpath(path, NULL);
        if (!S_ISREG(info.st_mode) || !real || !path_below(real, footprint->workspace))
            return false;
        if (!strlist_has(real_paths, real))
            strlist_add(&footprint->outputs, path);
        strlist_add(real_paths, real);
    }
    return true;
}

/* Tools look at a file before they replace it, and under more than one name. */
static bool is_output(const char *path, const struct strlist *real_outputs)
{
    bool is_namesake = false;
    for (size_t i = 0; i < real_outputs->count; i++)
        is_namesake |= text_equal(path_base(path), path_base(real_outputs->items[i]));
    AUTO_FREE char *real = is_namesake ? realpath(path, NULL) : NULL;
    return real && strlist_has(real_outputs, real);
}

bool recording_finish(struct recording *recording, struct digests *digests)
{
    struct footprint *footprint = &recording->footprint;
    AUTO(strlist) real_outputs = {0};
    if (recording->is_spoilt || !find_outputs(recording, &real_outputs))
        return false;
    struct strlist inputs = {0};
    struct hash hash;
    hash_init(&hash);
    for (size_t i = 0; i < footprint->inputs.count; i++) {
        enum file_use use;
        const char *path = footprint_input(footprint, i, &use);
        if (use == USE_PROBE && is_output(path, &real_outputs))
            continue;
        strlist_add(&inputs, footprint->inputs.items[i]);
        hash_add_text(&hash, recording->found.items[i]);
    }
    strlist_release(&footprint->inputs);
    footprint->inputs = inputs;
    footprint->digest = hash_finish(&hash);
    return footprint_is_current(footprint, digests);
}

void footprint_release(struct footprint *footprint)
{
    record_release(&footprint_type, footprint);
}

void recording_release(struct recording *recording)
{
    footprint_release(&recording->footprint);
    strlist_release(&recording->found);
    index_release(&recording->seen);
    strlist_release(&recording->written);
}

void digests_release(struct digests *digests)
{
    index_release(&digests->places);
    strlist_release(&digests->found);
}
