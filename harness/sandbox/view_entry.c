/* The new root folder is one in memory, into which all is mounted from the old one, which lies at
 * VIEW_HOST meanwhile. */
#include "harness/sandbox/view_entry.h"

#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/sandbox/confine.h"
#include "harness/sandbox/mounts.h"
#include "harness/sandbox/view_closed.h"
#include "harness/sandbox/view_scratch.h"

static bool leave_old_root(struct error *err)
{
    return (mount("none", "/tmp", "tmpfs", 0, "mode=755") == 0 &&
            mkdir("/tmp" VIEW_HOST, 0755) == 0 && mkdir("/tmp" VIEW_WORK, 0700) == 0 &&
            mkdir("/tmp" VIEW_CHANGES, 0700) == 0 &&
            syscall(SYS_pivot_root, "/tmp", "/tmp" VIEW_HOST) == 0 && chdir("/") == 0) ||
           error_errno(err, "cannot change the root folder");
}

static bool mirror_top(struct assembly *assembly, struct error *err)
{
    const struct view *view = assembly->view;
    AUTO(strlist) names = {0};
    if (!dir_list(VIEW_HOST, &names, err) ||
        (view->protects && !view_closed_add_kernel_folders(err)))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join("/", names.items[i]);
        if (path_exists(path) || (view->root && view_is_system_path(path)))
            continue;
        if (!view_mirror("", path, view->protects, err))
            return false;
        if (view->protects && !strlist_has(&assembly->scratch, path))
            view_closed_cover(assembly, path);
    }
    for (const char *const *folder = view_system_folders; view->root && *folder; folder++)
        if (!view_mirror(view->root, *folder, true, err))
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
            if (!own_link && path_is_file(own) && !view_bind(tree, path, true, err))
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
        assembly_add_lower(assembly, &lowers, view->layers.items[i], dir);
    if (!lowers.count)
        return true;
    if (!view->root && assembly_holds_mounts(assembly, dir))
        return show_entries(assembly, dir, err);
    assembly_add_lower(assembly, &lowers, view->root ? view->root : "", dir);
    return view_overlay(dir, &lowers, "", err);
}

/* A folder that may be written to can lie in one that may not. */
static bool show_own_folders(const struct view *view, struct error *err)
{
    if (view->read_only && !view_bind("", view->read_only, true, err))
        return false;
    for (size_t i = 0; i < view->shared.count; i++)
        if (!view_bind("", view->shared.items[i], false, err))
            return false;
    return !view->hidden || !path_is_dir(view->hidden) ||
           mount("none", view->hidden, "tmpfs", MS_RDONLY, "mode=755") == 0 ||
           error_errno(err, "cannot hide %s", view->hidden);
}

bool view_enter(const struct view *view, struct error *err)
{
    if (view_is_plain(view))
        return true;
    AUTO(assembly) assembly = assembly_for(view);
    view_scratch_choose(&assembly);
    const struct strlist read_only = {(char *[]){view->read_only, NULL}, view->read_only != NULL};
    if (!add_mount_points(view->root, &view->shared, err) ||
        !add_mount_points(view->root, &read_only, err) ||
        !add_mount_points(view->root, &view->scratch, err) || !mounts_unshare(err) ||
        !confine_network(view, err) || !leave_old_root(err) || !mirror_top(&assembly, err) ||
        !show_layers(&assembly, "/usr", err))
        return false;
    view_scratch_mount(&assembly);
    if (!show_own_folders(view, err) ||
        (view->protects &&
         !(view_closed_settle_sockets(&assembly, err) && view_forbid_changes("/", err))))
        return false;
    return view->shows_host || umount2(VIEW_HOST, MNT_DETACH) == 0 ||
           error_errno(err, "cannot leave the old root folder");
}
