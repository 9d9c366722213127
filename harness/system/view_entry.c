/* The new root folder is one in memory, into which all is mounted from the old one, which lies at
 * VIEW_HOST meanwhile. */
#include "harness/system/view_entry.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/system/mounts.h"

struct assembly {
    const struct view *view;
    struct strlist mount_points; /* of the system */
    struct strlist overlays;     /* the scratch folders that get one */
    unsigned names;              /* taken in VIEW_WORK */
};

static void assembly_release(struct assembly *assembly)
{
    strlist_release(&assembly->mount_points);
    strlist_release(&assembly->overlays);
}

static void find_mount_points(struct assembly *assembly)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *entry; table && (entry = getmntent(table));)
        if (!view_shares(assembly->view, entry->mnt_dir))
            strlist_add(&assembly->mount_points, entry->mnt_dir);
    if (table)
        endmntent(table);
}

/* An overlay cannot show those. */
static bool holds_mounts(const struct assembly *assembly, const char *dir)
{
    for (size_t i = 0; i < assembly->mount_points.count; i++)
        if (path_below(assembly->mount_points.items[i], dir))
            return true;
    return text_equal(dir, "/");
}

static bool leave_old_root(struct error *err)
{
    return (mount("none", "/tmp", "tmpfs", 0, "mode=755") == 0 &&
            mkdir("/tmp" VIEW_HOST, 0755) == 0 && mkdir("/tmp" VIEW_WORK, 0700) == 0 &&
            mkdir("/tmp" VIEW_CHANGES, 0700) == 0 &&
            syscall(SYS_pivot_root, "/tmp", "/tmp" VIEW_HOST) == 0 && chdir("/") == 0) ||
           error_errno(err, "cannot change the root folder");
}

static bool make_read_only(const char *path, struct error *err)
{
    const uint64_t attributes[4] = {1 /* MOUNT_ATTR_RDONLY */};
    return syscall(SYS_mount_setattr, AT_FDCWD, path, AT_RECURSIVE, attributes,
                   sizeof(attributes)) == 0 ||
           error_errno(err, "cannot make %s read-only", path);
}

/* Shows at @path what the @tree has there. */
static bool bind_from(const char *tree, const char *path, bool read_only, struct error *err)
{
    AUTO_FREE char *source = xasprintf(VIEW_HOST "%s%s", tree, path);
    if (mount(source, path, NULL, MS_BIND | MS_REC, NULL) != 0)
        return error_errno(err, "cannot mount %s", path);
    return !read_only || make_read_only(path, err);
}

static bool mirror(const char *tree, const char *path, bool read_only, struct error *err)
{
    AUTO_FREE char *source = xasprintf(VIEW_HOST "%s%s", tree, path);
    AUTO_FREE char *link = path_link_target(source);
    if (link)
        return symlink(link, path) == 0 || error_errno(err, "cannot create the link %s", path);
    if (!path_exists(source))
        return true;
    return (path_is_dir(source) ? dir_create(path, err) : file_write(path, "", err)) &&
           bind_from(tree, path, read_only, err);
}

static bool mirror_top(const struct view *view, struct error *err)
{
    AUTO(strlist) names = {0};
    if (!dir_list(VIEW_HOST, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join("/", names.items[i]);
        if (path_exists(path) || (view->root && view_is_system_path(path)))
            continue;
        if (!mirror("", path, view->protects && !text_equal(path, "/proc"), err))
            return false;
    }
    for (const char *const *folder = view_system_folders; view->root && *folder; folder++)
        if (!mirror(view->root, *folder, true, err))
            return false;
    return true;
}

/* A root cannot be written to once it is in place. */
static bool add_mount_points(const char *root, const struct strlist *folders, struct error *err)
{
    for (size_t i = 0; root && i < folders->count; i++) {
        AUTO_FREE char *point = xasprintf("%s%s", root, folders->items[i]);
        if (view_is_system_path(folders->items[i]) && !dir_create(point, err))
            return false;
    }
    return true;
}

/* The options of a mount have a page of room, and give commas and colons a meaning. */
static void add_lower(struct assembly *assembly, struct strlist *lowers, const char *tree,
                      const char *dir)
{
    AUTO_FREE char *source = xasprintf(VIEW_HOST "%s%s", tree, dir);
    AUTO_FREE char *name = xasprintf(VIEW_WORK "/%u", assembly->names++);
    if (path_is_dir(source) && symlink(source, name) == 0)
        strlist_add(lowers, name);
}

static bool overlay(const char *dir, const struct strlist *lowers, const char *more,
                    struct error *err)
{
    AUTO_FREE char *list = strlist_join(lowers, ":");
    AUTO_FREE char *options = xasprintf("lowerdir=%s,userxattr%s", list, more);
    return mount("overlay", dir, "overlay", 0, options) == 0 ||
           error_errno(err, "cannot mount an overlay on %s", dir);
}

static bool show_layers(struct assembly *assembly, const char *dir, struct error *err);

static bool show_entries(struct assembly *assembly, const char *dir, struct error *err)
{
    AUTO(strlist) names = {0};
    if (!dir_list(dir, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(dir, names.items[i]);
        AUTO_FREE char *link = path_link_target(path);
        if (!link && path_is_dir(path) && !show_layers(assembly, path, err))
            return false;
        for (size_t layer = assembly->view->layers.count; layer-- > 0;) {
            const char *tree = assembly->view->layers.items[layer];
            AUTO_FREE char *own = xasprintf(VIEW_HOST "%s%s", tree, path);
            AUTO_FREE char *own_link = path_link_target(own);
            if (!own_link && path_is_file(own) && !bind_from(tree, path, true, err))
                return false;
        }
    }
    return true;
}

static bool show_layers(struct assembly *assembly, const char *dir, struct error *err)
{
    const struct view *view = assembly->view;
    AUTO(strlist) lowers = {0};
    for (size_t i = 0; i < view->layers.count; i++)
        add_lower(assembly, &lowers, view->layers.items[i], dir);
    if (!lowers.count)
        return true;
    if (!view->root && holds_mounts(assembly, dir))
        return show_entries(assembly, dir, err);
    add_lower(assembly, &lowers, view->root ? view->root : "", dir);
    return overlay(dir, &lowers, "", err);
}

static bool add_scratch(struct assembly *assembly, const char *dir, struct error *err)
{
    AUTO(strlist) lowers = {0};
    add_lower(assembly, &lowers, "", dir);
    AUTO_FREE char *own = xasprintf(VIEW_CHANGES "/%u", assembly->names);
    AUTO_FREE char *place = path_join(own, "place");
    AUTO_FREE char *upper = path_join(own, "upper");
    AUTO_FREE char *work = xasprintf(VIEW_WORK "/work-%u", assembly->names);
    AUTO_FREE char *options = xasprintf(",upperdir=%s,workdir=%s", upper, work);
    struct stat info;
    if (stat(dir, &info) != 0 || mkdir(own, 0700) != 0 || symlink(dir, place) != 0 ||
        mkdir(upper, 0) != 0 || chmod(upper, (info.st_mode & ALLPERMS) | S_IRWXU) != 0 ||
        mkdir(work, 0700) != 0)
        return error_errno(err, "cannot prepare an overlay on %s", dir);
    return overlay(dir, &lowers, options, err);
}

/* An overlay can change only what has this user's owner and group, as must all folders above it. */
static bool is_served(const char *dir, const struct strlist *overlays)
{
    AUTO_FREE char *parent = path_dir(dir);
    struct stat info;
    return strlist_has(overlays, dir) ||
           (path_within_any(parent, overlays) && stat(dir, &info) == 0 &&
            info.st_uid == geteuid() && info.st_gid == getegid() && is_served(parent, overlays));
}

/* One overlay serves those below it where it can, so that files can be moved between them. In a
 * user namespace, owners could no longer be told apart. */
static void choose_overlays(struct assembly *assembly)
{
    for (size_t i = 0; i < assembly->view->scratch.count; i++) {
        const char *dir = assembly->view->scratch.items[i];
        if (!is_served(dir, &assembly->overlays) && !holds_mounts(assembly, dir))
            strlist_add(&assembly->overlays, dir);
    }
}

bool view_enter(const struct view *view, struct error *err)
{
    if (view_is_plain(view))
        return true;
    AUTO(assembly) assembly = {.view = view};
    find_mount_points(&assembly);
    choose_overlays(&assembly);
    if (!add_mount_points(view->root, &view->shared, err) ||
        !add_mount_points(view->root, &view->scratch, err) || !mounts_unshare(err) ||
        !leave_old_root(err) || !mirror_top(view, err) || !show_layers(&assembly, "/usr", err))
        return false;
    struct error stays_read_only;
    for (size_t i = 0; i < assembly.overlays.count; i++)
        add_scratch(&assembly, assembly.overlays.items[i], &stays_read_only);
    for (size_t i = 0; i < view->copied.count; i++)
        fd_close_at(&(int){open(view->copied.items[i], O_WRONLY | O_CLOEXEC)});
    for (size_t i = 0; i < view->shared.count; i++)
        if (!bind_from("", view->shared.items[i], false, err))
            return false;
    if (view->hidden && path_is_dir(view->hidden) &&
        mount("none", view->hidden, "tmpfs", MS_RDONLY, "mode=755") != 0)
        return error_errno(err, "cannot hide %s", view->hidden);
    return view->shows_host || umount2(VIEW_HOST, MNT_DETACH) == 0 ||
           error_errno(err, "cannot leave the old root folder");
}
