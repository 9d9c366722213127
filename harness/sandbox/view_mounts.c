#include "harness/sandbox/view_mounts.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/process.h"

struct view_setup view_setup_for(const struct view *view)
{
    struct view_setup setup = {.view = view};
    FILE *table = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *entry; table && (entry = getmntent(table));) {
        strlist_add(&setup.mount_points, entry->mnt_dir);
        strlist_add(&setup.mount_types, entry->mnt_type);
    }
    if (table)
        endmntent(table);
    /* A client's view is made inside its server's network, and the session's leader is outside. */
    AUTO(strlist) names = {0};
    if (view->protects)
        sockets_list_unix(&names, view->has_joined ? getsid(0) : getpid());
    for (size_t i = 0; i < names.count; i++) {
        char *real = names.items[i][0] == '/' ? realpath(names.items[i], NULL) : NULL;
        if (real)
            strlist_take(&setup.sockets, real);
    }
    return setup;
}

/* Those in fpab's own folders are a lane's, and no obstacle. */
bool view_setup_holds_mounts(const struct view_setup *setup, const char *dir)
{
    for (size_t i = 0; i < setup->mount_points.count; i++) {
        const char *point = setup->mount_points.items[i];
        AUTO_FREE char *parent = path_dir(point);
        if (path_below(point, dir) && !view_shares(setup->view, parent))
            return true;
    }
    return text_equal(dir, "/");
}

const char *view_setup_mount_type(const struct view_setup *setup, const char *path)
{
    const char *type = "";
    for (size_t i = 0, longest = 0; i < setup->mount_points.count; i++) {
        const char *point = setup->mount_points.items[i];
        if ((text_equal(point, "/") || path_within(path, point)) && strlen(point) >= longest) {
            longest = strlen(point);
            type = setup->mount_types.items[i];
        }
    }
    return type;
}

/* The options of a mount have a page of room, and give commas and colons a meaning. */
void view_setup_add_lower(struct view_setup *setup, struct strlist *lowers, const char *tree,
                          const char *dir)
{
    AUTO_FREE char *source = xasprintf(VIEW_HOST "%s%s", tree, dir);
    AUTO_FREE char *name = xasprintf(VIEW_WORK "/%u", setup->names++);
    if (path_is_dir(source) && symlink(source, name) == 0)
        strlist_add(lowers, name);
}

void view_setup_release(struct view_setup *setup)
{
    strlist_release(&setup->mount_points);
    strlist_release(&setup->mount_types);
    strlist_release(&setup->scratch);
    strlist_release(&setup->sockets);
}

char *view_host_path(const char *path)
{
    return xasprintf(VIEW_HOST "%s", path);
}

enum { READ_ONLY = 1 /* MOUNT_ATTR_RDONLY */, NO_DEVICES = 4 /* MOUNT_ATTR_NODEV */ };

static bool restrict_mount(const char *path, int flags, uint64_t restrictions, struct error *err)
{
    const uint64_t attributes[4] = {restrictions};
    return syscall(SYS_mount_setattr, AT_FDCWD, path, flags, attributes, sizeof(attributes)) == 0 ||
           error_errno(err, "cannot make %s read-only", path);
}

bool view_forbid_changes(const char *path, struct error *err)
{
    return restrict_mount(path, 0, READ_ONLY, err);
}

bool view_bind(const char *tree, const char *path, bool read_only, struct error *err)
{
    AUTO_FREE char *source = xasprintf(VIEW_HOST "%s%s", tree, path);
    if (mount(source, path, NULL, MS_BIND | MS_REC, NULL) != 0)
        return error_errno(err, "cannot mount %s", path);
    return !read_only || restrict_mount(path, AT_RECURSIVE, READ_ONLY | NO_DEVICES, err);
}

bool view_mirror(const char *tree, const char *path, bool read_only, struct error *err)
{
    AUTO_FREE char *source = xasprintf(VIEW_HOST "%s%s", tree, path);
    AUTO_FREE char *link = path_link_target(source);
    if (link)
        return symlink(link, path) == 0 || error_errno(err, "cannot create the link %s", path);
    if (!path_exists(source))
        return true;
    return (path_is_dir(source) ? dir_create(path, err) : file_write(path, "", err)) &&
           view_bind(tree, path, read_only, err);
}

bool view_overlay(const char *dir, const struct strlist *lowers, const char *more,
                  struct error *err)
{
    AUTO_FREE char *list = strlist_join(lowers, ":");
    AUTO_FREE char *options = xasprintf("lowerdir=%s,userxattr%s", list, more);
    return mount("overlay", dir, "overlay", MS_NODEV, options) == 0 ||
           error_errno(err, "cannot mount an overlay on %s", dir);
}
