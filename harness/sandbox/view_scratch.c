#include "harness/sandbox/view_scratch.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/sandbox/view_closed.h"

/* Of the files that lie directly in a folder with mounts below it. Each run copies them anew. */
enum { MAX_COPIED_BYTES = 16 << 20 };

/* An overlay can change only what has this user's owner and group, as must all folders above it. */
static bool is_served(const char *dir, const struct strlist *overlays)
{
    AUTO_FREE char *parent = path_dir(dir);
    struct stat info;
    return strlist_has(overlays, dir) ||
           (path_within_any(parent, overlays) && stat(dir, &info) == 0 &&
            info.st_uid == geteuid() && info.st_gid == getegid() && is_served(parent, overlays));
}

/* One overlay serves those below it where it can, so that files can be moved between them. */
void view_scratch_choose(struct assembly *assembly)
{
    for (size_t i = 0; i < assembly->view->scratch.count; i++) {
        const char *dir = assembly->view->scratch.items[i];
        if (!text_equal(dir, "/") && !is_served(dir, &assembly->scratch))
            strlist_add(&assembly->scratch, dir);
    }
}

static bool add_overlay(struct assembly *assembly, const char *dir, mode_t mode, struct error *err)
{
    AUTO(strlist) lowers = {0};
    assembly_add_lower(assembly, &lowers, "", dir);
    AUTO_FREE char *own = xasprintf(VIEW_CHANGES "/%u", assembly->names);
    AUTO_FREE char *place = path_join(own, "place");
    AUTO_FREE char *upper = path_join(own, "upper");
    AUTO_FREE char *work = xasprintf(VIEW_WORK "/work-%u", assembly->names);
    AUTO_FREE char *options = xasprintf(",upperdir=%s,workdir=%s", upper, work);
    if (mkdir(own, 0700) != 0 || symlink(dir, place) != 0 || mkdir(upper, 0) != 0 ||
        chmod(upper, mode) != 0 || mkdir(work, 0700) != 0)
        return error_errno(err, "cannot prepare an overlay on %s", dir);
    return view_overlay(dir, &lowers, options, err);
}

static void add_scratch(struct assembly *assembly, const char *dir);

/* What cannot be copied or given an overlay is read-only. Sockets and devices are left out. */
static void add_entry(struct assembly *assembly, const char *path, off_t *room)
{
    AUTO_FREE char *source = view_host_path(path);
    struct stat info;
    struct error read_only;
    if (lstat(source, &info) != 0 ||
        !(S_ISREG(info.st_mode) || S_ISDIR(info.st_mode) || S_ISLNK(info.st_mode)))
        return;
    if (S_ISREG(info.st_mode) && info.st_size <= *room && file_copy(source, path, &read_only)) {
        *room -= info.st_size;
        chmod(path, info.st_mode & ACCESSPERMS);
        return;
    }
    if (!view_mirror("", path, true, &read_only))
        umount2(path, MNT_DETACH);
    else if (S_ISDIR(info.st_mode) && access(source, W_OK) == 0)
        add_scratch(assembly, path);
    else if (S_ISDIR(info.st_mode))
        view_closed_cover(assembly, path);
}

/* The kernel allows no overlay on a folder that has a mount below it. So a folder in memory takes
 * its place, and each of its entries is shown there by itself. */
static void add_piecewise(struct assembly *assembly, const char *dir, mode_t mode)
{
    AUTO_FREE char *source = view_host_path(dir);
    AUTO_FREE char *options = xasprintf("mode=%o", mode);
    AUTO(strlist) names = {0};
    struct error unlisted;
    if (!dir_list(source, &names, &unlisted) || mount("none", dir, "tmpfs", MS_NODEV, options) != 0)
        return;
    off_t room = MAX_COPIED_BYTES;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(dir, names.items[i]);
        add_entry(assembly, path, &room);
    }
}

static void add_scratch(struct assembly *assembly, const char *dir)
{
    AUTO_FREE char *source = view_host_path(dir);
    struct stat info;
    struct error refusal;
    if (stat(source, &info) != 0 || view_shares(assembly->view, dir))
        return;
    mode_t mode = (info.st_mode & ALLPERMS) | S_IRWXU;
    if (assembly_holds_mounts(assembly, dir))
        add_piecewise(assembly, dir, mode);
    else if (!add_overlay(assembly, dir, mode, &refusal))
        view_closed_cover(assembly, dir);
}

void view_scratch_mount(struct assembly *assembly)
{
    for (size_t i = 0; i < assembly->scratch.count; i++)
        add_scratch(assembly, assembly->scratch.items[i]);
    for (size_t i = 0; i < assembly->view->copied.count; i++)
        fd_close_at(&(int){open(assembly->view->copied.items[i], O_WRONLY | O_CLOEXEC)});
}
