#include "harness/profile/whereabouts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/process.h"

#define DELETED " (deleted)"

/* Compilers at run time also map their code from shared memory, which looks like a deleted file. */
static bool find_without_file(struct whereabouts *found, const char *mapped)
{
    if (text_equal(mapped, "[vdso]"))
        *found = (struct whereabouts){OBJECT_VDSO, .path = xstrdup(mapped)};
    else if (mapped[0] != '/' || text_fits("/@(/*|memfd:*|dev/zero*|SYSV*|anon_hugepage*)", mapped))
        *found = (struct whereabouts){OBJECT_GENERATED, .path = xstrdup("[generated code]")};
    else
        return false;
    return true;
}

struct whereabouts whereabouts_in_view(const struct perf_record *mapping, const struct view *view)
{
    struct whereabouts found = {.kind = OBJECT_FILE};
    if (!find_without_file(&found, mapping->path)) {
        found.path = view_locate(view, mapping->path);
        found.file = xstrdup(found.path);
    }
    return found;
}

/* For overlays and btrfs a mapping names another device than stat() does, and an overlay may put
 * its layer's number into the inode's high bits. */
static bool has_inode(const char *path, uint64_t inode)
{
    struct stat info;
    return stat(path, &info) == 0 && (uint32_t)info.st_ino == (uint32_t)inode;
}

/* False if either is out of reach. */
static bool are_different(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 &&
           (a.st_dev != b.st_dev || a.st_ino != b.st_ino);
}

/* Anyone may read their process's program that way. Libraries need CAP_CHECKPOINT_RESTORE. */
static char *find_open_file(const struct perf_record *mapping, pid_t thread)
{
    AUTO_FREE char *program = xasprintf("/proc/%d/exe", thread);
    if (has_inode(program, mapping->inode))
        return xstrdup(program);
    return xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, thread, mapping->start,
                     mapping->start + mapping->length);
}

static bool has_other_mounts(pid_t thread)
{
    AUTO_FREE char *mounts = xasprintf("/proc/%d/ns/mnt", thread);
    AUTO_FREE char *root = xasprintf("/proc/%d/root", thread);
    return are_different(mounts, "/proc/self/ns/mnt") || are_different(root, "/");
}

struct whereabouts whereabouts_anywhere(const struct perf_record *mapping)
{
    struct whereabouts found = {OBJECT_FILE, .inode = mapping->inode};
    if (find_without_file(&found, mapping->path))
        return found;
    bool deleted = text_ends_with(mapping->path, DELETED);
    found.path = xstrndup(mapping->path, strlen(mapping->path) - (deleted ? strlen(DELETED) : 0));
    pid_t thread = process_live_thread((pid_t)mapping->pid);
    AUTO_FREE char *theirs = xasprintf("/proc/%d/root%s", thread, found.path);
    /* An overlay's inodes may not agree at all, but a path that is not marked as deleted holds. */
    bool is_ours = has_inode(found.path, mapping->inode),
         is_theirs =
             has_inode(theirs, mapping->inode) || (!is_ours && !deleted && path_is_file(theirs));
    if (is_theirs ? path_is_file(found.path) && !are_different(theirs, found.path) : is_ours) {
        found.file = xstrdup(found.path);
        return found;
    }
    found.kind = is_theirs || has_other_mounts(thread) ? OBJECT_OTHER_NAMESPACE
                 : deleted                             ? OBJECT_DELETED
                                                       : OBJECT_UNREADABLE;
    found.file = is_theirs ? xstrdup(theirs) : find_open_file(mapping, thread);
    return found;
}

void whereabouts_release(struct whereabouts *whereabouts)
{
    free(whereabouts->path);
    free(whereabouts->file);
}
