#include "harness/exec/refused_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/ptrace/footprint.h"

/* Python tries to write these wherever it may, and does the same work without them. */
#define OPTIONAL_FILES "*/__pycache__?(/*)"

/* All of fpab's own descriptors close at an exec. */
static void check_descriptor(struct refusals *refusals, pid_t pid, int number)
{
    AUTO_FREE char *theirs = xasprintf("/proc/%d/fd/%d", pid, number);
    if (number > STDERR_FILENO && fcntl(number, F_GETFD) == 0 && !path_exists(theirs))
        refusals_add(refusals, pid,
                     note_with(NOTE(CODE_SANDBOX_DESCRIPTOR), "number", "%d", number));
}

static void check_special_file(struct refusals *refusals, const struct view *view, pid_t pid,
                               const struct call *call)
{
    AUTO_FREE char *path = tracee_path(pid, call, 0);
    if (!path)
        return;
    if (text_fits("/@(dev|proc/self)/fd/+([0-9])", path)) {
        check_descriptor(refusals, pid, (int)strtol(path_base(path), NULL, 10));
        return;
    }
    struct stat info;
    if (text_fits("/@(proc|dev/std@(in|out|err))*", path) || stat(path, &info) != 0)
        return;
    AUTO_FREE char *real = realpath(path, NULL);
    AUTO_FREE char *shown = xasprintf("/proc/%d/root%s", pid, real ? real : path);
    if ((S_ISCHR(info.st_mode) || S_ISBLK(info.st_mode)) && !path_exists(shown))
        refusals_add(refusals, pid, NOTE(CODE_SANDBOX_DEVICE, "path", path));
    else if (S_ISFIFO(info.st_mode) && !view->network && call->kind <= CALL_READ_AT)
        refusals_add(refusals, pid, NOTE(CODE_SANDBOX_NETWORK, "address", path));
}

bool refused_files_before_call(struct refusals *refusals, const struct view *view, pid_t pid,
                               const struct call *call)
{
    if (call->kind <= CALL_PROBE_AT)
        check_special_file(refusals, view, pid, call);
    else if (call->kind == CALL_COPY_DESCRIPTOR)
        check_descriptor(refusals, pid, (int)call->args[0]);
    return call->kind <= CALL_MOVE_AT && call->kind != CALL_PROBE && call->kind != CALL_PROBE_AT;
}

/* The file itself if the system has it, or else the nearest folder above it that is there. */
static char *nearest_existing(const char *path)
{
    char *known = xstrdup(path);
    while (!path_exists(known) && !text_equal(known, "/"))
        string_replace(&known, path_dir(known));
    return known;
}

static bool system_allows_change(const char *path, const struct call *call)
{
    AUTO_FREE char *known = nearest_existing(path);
    AUTO_FREE char *parent = path_dir(known);
    return access(known, W_OK) == 0 ||
           (call->kind >= CALL_CHANGE && text_equal(known, path) && access(parent, W_OK) == 0);
}

/* A user namespace knows one user and one group, and an overlay must copy a file's folders too. */
static bool has_other_owner(const char *path)
{
    AUTO_FREE char *known = nearest_existing(path);
    struct stat info;
    return geteuid() != 0 && stat(known, &info) == 0 &&
           (info.st_uid != geteuid() || info.st_gid != getegid());
}

static bool share_a_device(const char *path, const char *other)
{
    AUTO_FREE char *first = nearest_existing(path);
    AUTO_FREE char *second = nearest_existing(other);
    struct stat one, two;
    return stat(first, &one) == 0 && stat(second, &two) == 0 && one.st_dev == two.st_dev;
}

/* NULL if the system would have given that @error too. */
static const char *explain(int error, pid_t pid, const struct call *call, const char *path,
                           const char *other)
{
    AUTO_FREE char *shown = xasprintf("/proc/%d/root%s", pid, path);
    if (!system_allows_change(path, call))
        return NULL;
    switch (error) {
    case EROFS:
        return CODE_SANDBOX_READ_ONLY;
    case EBUSY:
        return CODE_SANDBOX_MOUNTED;
    case EXDEV:
        return !other || !share_a_device(path, other) ? NULL
               : path_is_dir(shown)                   ? CODE_SANDBOX_RENAME
                                                      : CODE_SANDBOX_MOVE;
    case EIO:
        return path_is_dir(path) ? CODE_SANDBOX_REMOVE : NULL;
    case EOVERFLOW:
        return CODE_SANDBOX_OWNER;
    default:
        return has_other_owner(path) ? CODE_SANDBOX_OWNER : NULL;
    }
}

void refused_files_after_call(struct refusals *refusals, pid_t pid, const struct call *call)
{
    int error = call->kind <= CALL_MOVE_AT ? (int)-tracee_result(pid) : 0;
    if (error != EROFS && error != EBUSY && error != EXDEV && error != EIO && error != EOVERFLOW &&
        error != EACCES)
        return;
    AUTO_FREE char *path = NULL;
    if (call->kind >= CALL_CHANGE)
        path = tracee_path(pid, call, 0);
    else if (tracee_file_use(pid, call, &path) < USE_WRITE)
        return;
    AUTO_FREE char *other = tracee_path(pid, call, 1);
    AUTO_FREE char *real = path ? footprint_real_place(path) : NULL;
    const char *named = real ? real : path;
    /* A device has been noted before the call. */
    if (!named || text_fits(OPTIONAL_FILES, named) ||
        (!real && path_below(named, "/dev") && path_exists(named)))
        return;
    const char *code = explain(error, pid, call, named, other);
    if (code)
        refusals_add(refusals, pid, NOTE(code, "path", named, "to", other));
}
