#include "harness/sandbox/mounts.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "harness/sandbox/view_mounts.h"

static bool tell_kernel(const char *path, const char *text)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && fd_write_all(fd, text, strlen(text));
}

/* Unless @uid is 0, the process loses the namespace's privileges at the next exec. */
static bool unshare_as(uid_t uid, gid_t gid)
{
    AUTO_FREE char *users = xasprintf("%u %u 1", uid, geteuid());
    AUTO_FREE char *groups = xasprintf("%u %u 1", gid, getegid());
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
           tell_kernel("/proc/self/setgroups", "deny") &&
           tell_kernel("/proc/self/uid_map", users) && tell_kernel("/proc/self/gid_map", groups);
}

bool mounts_unshare(struct error *err)
{
    return ((unshare(CLONE_NEWNS) == 0 || unshare_as(geteuid(), getegid())) &&
            mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0) ||
           error_errno(err, "cannot get a mount namespace");
}

bool mounts_unshare_as_root(struct error *err)
{
    return (unshare_as(0, 0) && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0) ||
           error_errno(err, "cannot get a user namespace");
}

bool mounts_replace(char *const *folders, struct error *err)
{
    if (folders[0] && !mounts_unshare(err))
        return false;
    const char *outer = NULL;
    for (; folders[0] && folders[1]; folders += 2) {
        if (mount(folders[0], folders[1], NULL, MS_BIND, NULL) != 0)
            return error_errno(err, "cannot mount a folder on %s", folders[1]);
        if (!outer || !path_below(folders[1], outer))
            outer = folders[1];
        else if (!view_forbid_changes(folders[1], err))
            return false;
    }
    return true;
}

char *mounts_real_path(const struct strlist *folders, const char *path)
{
    for (size_t i = 0; i + 1 < folders->count; i += 2)
        if (path_below(path, folders->items[i + 1]))
            return path_join(folders->items[i], path_below(path, folders->items[i + 1]));
    return xstrdup(path);
}
