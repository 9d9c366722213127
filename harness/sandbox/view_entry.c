/* view_enter(), at the end of this file, builds a new root folder in memory and mounts all that the
 * view shows into it. Meanwhile the old root folder lies at VIEW_HOST.
 *
 * A read-only mount still lets a process connect to a socket and write to a named pipe. An overlay
 * does not, because it shows each of them as a new file with no process behind it. So a sandbox
 * covers its read-only folders with overlays. */
#include "harness/sandbox/view_entry.h"

#include <dirent.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/process.h"
#include "harness/sandbox/mounts.h"
#include "harness/sandbox/view_mounts.h"

#define DEAD_SOCKET VIEW_WORK "/socket"
#define EMPTY_FOLDER VIEW_WORK "/empty"

/* Each run pays for each overlay. In a larger folder, only the sockets that /proc lists close. */
enum { MAX_COVERED_ENTRIES = 256 };

/* Makes a sandbox's /dev, with harmless devices only, and the stand-ins that cover sockets. */
static bool add_devices(struct error *err)
{
    static const char *const links[][2] = {{"/proc/self/fd", "/dev/fd"},
                                           {"/proc/self/fd/0", "/dev/stdin"},
                                           {"/proc/self/fd/1", "/dev/stdout"},
                                           {"/proc/self/fd/2", "/dev/stderr"},
                                           {"pts/ptmx", "/dev/ptmx"}};
    if (mknod(DEAD_SOCKET, S_IFSOCK | DEFFILEMODE, 0) != 0 || mkdir(EMPTY_FOLDER, 0755) != 0)
        return error_errno(err, "cannot prepare a sandbox");
    if (!dir_create("/dev/pts", err) || !view_mirror("", "/dev/shm", true, err))
        return false;
    /* Read-only, so that root cannot change their modes. They still take what is written. */
    for (const char *const *device = view_devices; *device; device++)
        if (!view_mirror("", *device, false, err) ||
            (path_exists(*device) && !view_forbid_changes(*device, err)))
            return false;
    for (size_t i = 0; i < COUNT_OF(links); i++)
        if (symlink(links[i][0], links[i][1]) != 0)
            return error_errno(err, "cannot create the link %s", links[i][1]);
    return mount("devpts", "/dev/pts", "devpts", 0, "newinstance,ptmxmode=666") == 0 ||
           error_errno(err, "cannot mount /dev/pts");
}

/* Root may write to the kernel's settings without any capability. */
static bool add_proc(struct error *err)
{
    AUTO(strlist) names = {0};
    if (!view_mirror("", "/proc", false, err) ||
        (geteuid() == 0 && !dir_list("/proc", &names, err)))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join("/proc", names.items[i]);
        struct stat info;
        if (!text_fits("+([0-9])", names.items[i]) && lstat(path, &info) == 0 &&
            (S_ISDIR(info.st_mode) || (S_ISREG(info.st_mode) && (info.st_mode & S_IWUSR))) &&
            !view_bind("", path, true, err))
            return false;
    }
    return true;
}

static bool close_channel(const char *path, struct error *err)
{
    return mount(DEAD_SOCKET, path, NULL, MS_BIND, NULL) == 0 ||
           error_errno(err, "cannot close the socket %s", path);
}

/* Samplers name a file wrongly on some kernels if it lies in an overlay, so the system's programs
 * stay without one. Looking at a remote file system could hang. */
static bool needs_cover(const struct view_setup *setup, const char *path)
{
    const struct view *view = setup->view;
    return !view->network && !view_shares(view, path) &&
           !text_fits("/@(usr|etc|bin|sbin|lib|lib32|lib64|libx32|boot|snap|sys)", path) &&
           !text_fits("@(squashfs|erofs|iso9660|vfat|exfat|autofs|nsfs|nfs*|cifs|smb3|9p|ceph|"
                      "lustre|fuse*)",
                      view_setup_mount_type(setup, path));
}

/* Unless the view has the network, cuts the sockets and named pipes at and below the read-only
 * @path off from the processes behind them. */
static void cover_channels(struct view_setup *setup, const char *path)
{
    struct stat info;
    struct error stays_read_only; /* and settle_sockets() closes what /proc lists */
    if (!needs_cover(setup, path) || lstat(path, &info) != 0 || S_ISLNK(info.st_mode))
        return;
    if (path_is_channel(path))
        close_channel(path, &stays_read_only);
    if (!S_ISDIR(info.st_mode) || access(path, X_OK) != 0)
        return;
    AUTO(strlist) names = {0};
    if (!view_setup_holds_mounts(setup, path)) {
        /* An overlay that takes no changes must have two layers. */
        view_setup_add_lower(setup, &names, "", path);
        strlist_add(&names, EMPTY_FOLDER);
        view_overlay(path, &names, "", &stays_read_only);
        return;
    }
    dir_list(path, &names, &stays_read_only);
    for (size_t i = 0; names.count <= MAX_COVERED_ENTRIES && i < names.count; i++) {
        AUTO_FREE char *entry = path_join(path, names.items[i]);
        if (!strlist_has(&setup->scratch, entry))
            cover_channels(setup, entry);
    }
}

/* An overlay gives a socket another device number. */
static bool can_be_reached(const char *path)
{
    AUTO_FREE char *source = view_host_path(path);
    struct stat theirs, ours;
    return stat(source, &theirs) == 0 && stat(path, &ours) == 0 && theirs.st_dev == ours.st_dev &&
           theirs.st_ino == ours.st_ino;
}

/* /proc lists a socket by the name that it was bound to, which may be relative or gone. */
static void find_channels(struct strlist *paths, const char *dir)
{
    AUTO_FREE char *source = view_host_path(dir);
    DIR *folder = opendir(source);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_type == DT_SOCK || entry->d_type == DT_FIFO)
            strlist_take(paths, path_join(dir, entry->d_name));
    if (folder)
        closedir(folder);
}

static void open_channel(const char *path)
{
    AUTO_FREE char *source = view_host_path(path);
    AUTO_FREE char *parent = path_dir(path);
    struct error stays_closed;
    if (path_is_channel(source) && !can_be_reached(path) &&
        (path_exists(path) ||
         (dir_create(parent, &stays_closed) && file_write(path, "", &stays_closed))) &&
        !view_bind("", path, true, &stays_closed))
        umount2(path, MNT_DETACH);
}

/* Without the network, closes each server's socket that can still be reached. With the network,
 * opens the sockets that an overlay has cut off. */
static bool settle_sockets(const struct view_setup *setup, struct error *err)
{
    const struct view *view = setup->view;
    AUTO(strlist) paths = {0};
    strlist_extend(&paths, &setup->sockets);
    for (size_t i = 0; view->network && i < view->scratch.count; i++)
        find_channels(&paths, view->scratch.items[i]);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (view->network)
            open_channel(path);
        else if (!path_within_any(path, &view->shared) && path_is_channel(path) &&
                 can_be_reached(path) && !close_channel(path, err))
            return false;
    }
    return true;
}

/* Of the files that lie directly in a folder with mounts below it. Each run copies them anew. */
enum { MAX_COPIED_BYTES = 16 << 20 };

/* An overlay can change only what has this user's owner and group, as must all folders above it. */
static bool is_in_overlay(const char *dir, const struct strlist *overlays)
{
    AUTO_FREE char *parent = path_dir(dir);
    struct stat info;
    return strlist_has(overlays, dir) ||
           (path_within_any(parent, overlays) && stat(dir, &info) == 0 &&
            info.st_uid == geteuid() && info.st_gid == getegid() &&
            is_in_overlay(parent, overlays));
}

/* Decides which scratch folders need their own overlay. One overlay serves the folders below it
 * where it can, so that files can be moved between them. This must come before any namespace is
 * made, because owners cannot be told apart in a user namespace. */
static void choose_scratch(struct view_setup *setup)
{
    for (size_t i = 0; i < setup->view->scratch.count; i++) {
        const char *dir = setup->view->scratch.items[i];
        if (!text_equal(dir, "/") && !is_in_overlay(dir, &setup->scratch))
            strlist_add(&setup->scratch, dir);
    }
}

static bool add_overlay(struct view_setup *setup, const char *dir, mode_t mode, struct error *err)
{
    AUTO(strlist) lowers = {0};
    view_setup_add_lower(setup, &lowers, "", dir);
    AUTO_FREE char *own = xasprintf(VIEW_CHANGES "/%u", setup->names);
    AUTO_FREE char *place = path_join(own, "place");
    AUTO_FREE char *upper = path_join(own, "upper");
    AUTO_FREE char *work = xasprintf(VIEW_WORK "/work-%u", setup->names);
    AUTO_FREE char *options = xasprintf(",upperdir=%s,workdir=%s", upper, work);
    if (mkdir(own, 0700) != 0 || symlink(dir, place) != 0 || mkdir(upper, 0) != 0 ||
        chmod(upper, mode) != 0 || mkdir(work, 0700) != 0)
        return error_errno(err, "cannot prepare an overlay on %s", dir);
    return view_overlay(dir, &lowers, options, err);
}

static void add_scratch(struct view_setup *setup, const char *dir);

/* What cannot be copied or given an overlay is read-only. Sockets and devices are left out. */
static void add_entry(struct view_setup *setup, const char *path, off_t *room)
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
        add_scratch(setup, path);
    else if (S_ISDIR(info.st_mode))
        cover_channels(setup, path);
}

/* The kernel allows no overlay on a folder that has a mount below it. So a folder in memory takes
 * its place, and each of its entries is shown there by itself. */
static void add_piecewise(struct view_setup *setup, const char *dir, mode_t mode)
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
        add_entry(setup, path, &room);
    }
}

static void add_scratch(struct view_setup *setup, const char *dir)
{
    AUTO_FREE char *source = view_host_path(dir);
    struct stat info;
    struct error refusal;
    if (stat(source, &info) != 0 || view_shares(setup->view, dir))
        return;
    mode_t mode = (info.st_mode & ALLPERMS) | S_IRWXU;
    if (view_setup_holds_mounts(setup, dir))
        add_piecewise(setup, dir, mode);
    else if (!add_overlay(setup, dir, mode, &refusal))
        cover_channels(setup, dir);
}

/* A scratch folder whose file system allows no overlay stays read-only. Opening a file for writing
 * makes the overlay copy it. */
static void mount_scratch(struct view_setup *setup)
{
    for (size_t i = 0; i < setup->scratch.count; i++)
        add_scratch(setup, setup->scratch.items[i]);
    for (size_t i = 0; i < setup->view->copied.count; i++)
        fd_close_at(&(int){open(setup->view->copied.items[i], O_WRONLY | O_CLOEXEC)});
    /* So far, all that is not in an overlay is read-only. */
    for (size_t i = 0; setup->view->protects && i < setup->view->vacated.count; i++)
        unlink(setup->view->vacated.items[i]);
}

static bool isolate_network(const struct view *view, struct error *err)
{
    if (!view_has_own_network(view))
        return true;
    if (unshare(CLONE_NEWNET | CLONE_NEWIPC) != 0)
        return error_errno(
            err, "the sandbox cannot get a network of its own (see the sysctls "
                 "user.max_net_namespaces and user.max_ipc_namespaces, or add --network)");
    AUTO_CLOSE int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    return (control >= 0 && ioctl(control, SIOCSIFFLAGS, &loopback) == 0) ||
           error_errno(err, "cannot start a loopback interface");
}

static bool leave_old_root(struct error *err)
{
    return (mount("none", "/tmp", "tmpfs", 0, "mode=755") == 0 &&
            mkdir("/tmp" VIEW_HOST, 0755) == 0 && mkdir("/tmp" VIEW_WORK, 0700) == 0 &&
            mkdir("/tmp" VIEW_CHANGES, 0700) == 0 &&
            syscall(SYS_pivot_root, "/tmp", "/tmp" VIEW_HOST) == 0 && chdir("/") == 0) ||
           error_errno(err, "cannot change the root folder");
}

static bool mirror_top(struct view_setup *setup, struct error *err)
{
    const struct view *view = setup->view;
    AUTO(strlist) names = {0};
    if (!dir_list(VIEW_HOST, &names, err) ||
        (view->protects && !(add_devices(err) && add_proc(err))))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join("/", names.items[i]);
        if (path_exists(path) || (view->root && view_is_system_path(path)))
            continue;
        if (!view_mirror("", path, view->protects, err))
            return false;
        if (view->protects && !strlist_has(&setup->scratch, path))
            cover_channels(setup, path);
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

static bool show_layers(struct view_setup *setup, const char *dir, struct error *err);

static bool show_entries(struct view_setup *setup, const char *dir, struct error *err)
{
    AUTO(strlist) names = {0};
    if (!dir_list(dir, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(dir, names.items[i]);
        AUTO_FREE char *link = path_link_target(path);
        if (!link && path_is_dir(path) && !show_layers(setup, path, err))
            return false;
        for (size_t layer = setup->view->layers.count; layer-- > 0;) {
            const char *tree = setup->view->layers.items[layer];
            AUTO_FREE char *own = xasprintf(VIEW_HOST "%s%s", tree, path);
            AUTO_FREE char *own_link = path_link_target(own);
            if (!own_link && path_is_file(own) && !view_bind(tree, path, true, err))
                return false;
        }
    }
    return true;
}

static bool show_layers(struct view_setup *setup, const char *dir, struct error *err)
{
    const struct view *view = setup->view;
    AUTO(strlist) lowers = {0};
    for (size_t i = 0; i < view->layers.count; i++)
        view_setup_add_lower(setup, &lowers, view->layers.items[i], dir);
    if (!lowers.count)
        return true;
    if (!view->root && view_setup_holds_mounts(setup, dir))
        return show_entries(setup, dir, err);
    view_setup_add_lower(setup, &lowers, view->root ? view->root : "", dir);
    return view_overlay(dir, &lowers, "", err);
}

/* Outside a sandbox, @folder also shows under VIEW_HOST, and in any shared folder that holds it. */
static bool forbid_changes_at_source(const char *folder, struct error *err)
{
    AUTO_FREE char *source = view_host_path(folder);
    return (mount(source, source, NULL, MS_BIND | MS_REC, NULL) == 0 ||
            error_errno(err, "cannot mount %s", folder)) &&
           view_forbid_changes(source, err);
}

/* In a sandbox, a folder that may be written to can lie in one that may not. */
static bool show_own_folders(const struct view *view, struct error *err)
{
    if (view->read_only && !((view->protects || forbid_changes_at_source(view->read_only, err)) &&
                             view_bind("", view->read_only, true, err)))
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
    AUTO(view_setup) setup = view_setup_for(view);
    choose_scratch(&setup);
    const struct strlist read_only = {(char *[]){view->read_only, NULL}, view->read_only != NULL};
    if (!add_mount_points(view->root, &view->shared, err) ||
        !add_mount_points(view->root, &read_only, err) ||
        !add_mount_points(view->root, &view->scratch, err) || !mounts_unshare(err) ||
        !isolate_network(view, err) || !leave_old_root(err) || !mirror_top(&setup, err) ||
        !show_layers(&setup, "/usr", err))
        return false;
    mount_scratch(&setup);
    if (!show_own_folders(view, err) ||
        (view->protects && !(settle_sockets(&setup, err) && view_forbid_changes("/", err))))
        return false;
    return view->shows_host || umount2(VIEW_HOST, MNT_DETACH) == 0 ||
           error_errno(err, "cannot leave the old root folder");
}
